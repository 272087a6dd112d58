//! Finds programs, and the `.in` and `.out` files beside them.

use crate::Error;
use crate::cli::files;
use std::collections::{BTreeSet, HashMap};
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

const PROGRAM_EXTENSIONS: [&str; 4] = ["bf", "b93", "bef", "b98"];

pub struct Case {
    /// `NAME` of `prog.NAME.out`.
    pub name: Option<String>,
    pub input: Option<PathBuf>,
    /// Where the expected output is, or would be.
    pub expected: PathBuf,
    pub has_expected: bool,
}

/// The names in a folder.
type Listing = BTreeSet<Vec<u8>>;

/// Each program with its cases, of which it has at least one.
pub fn find(paths: &[PathBuf]) -> Result<Vec<(PathBuf, Vec<Case>)>, Error> {
    let (mut found, mut listings) = (Vec::new(), HashMap::new());
    for program in programs(paths)? {
        let folder = files::folder_of(&program);
        if !listings.contains_key(folder) {
            listings.insert(folder.to_owned(), list(folder).map_err(files::cannot_read(folder))?);
        }
        let cases = cases_of(&program, &listings[folder]);
        // Many a `.b98` file is one that another program loads.
        let is_wanted = program.extension() != Some("b98".as_ref()) || paths.contains(&program);
        if is_wanted || cases.iter().any(|case| case.has_expected || case.input.is_some()) {
            found.push((program, cases));
        }
    }
    Ok(found)
}

fn programs(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
    let is_wanted = |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().as_bytes().starts_with(b".");
    let mut programs = Vec::new();
    for path in paths {
        if !fs::metadata(path).map_err(files::cannot_read(path))?.is_dir() {
            programs.push(path.clone());
            continue;
        }
        for entry in WalkDir::new(path).sort_by_file_name().into_iter().filter_entry(is_wanted) {
            let file = entry.map_err(|error| files::cannot_read(path)(error.into()))?.into_path();
            if file.extension().is_some_and(|own| PROGRAM_EXTENSIONS.iter().any(|known| own == *known))
                && !file.is_dir()
            {
                programs.push(file);
            }
        }
    }
    Ok(programs)
}

fn list(folder: &Path) -> std::io::Result<Listing> {
    fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name().into_encoded_bytes())).collect()
}

fn dotted(stem: &[u8], extension: &str) -> Vec<u8> {
    [stem, b".", extension.as_bytes()].concat()
}

fn cases_of(program: &Path, listing: &Listing) -> Vec<Case> {
    let own = program.file_stem().unwrap_or_default().as_bytes();
    let is_program = |stem: &[u8]| PROGRAM_EXTENSIONS.iter().any(|known| listing.contains(&dotted(stem, known)));
    let prefix = dotted(own, "");

    let mut stems = BTreeSet::new();
    for file in listing.range(prefix.clone()..).take_while(|file| file.starts_with(&prefix)) {
        let Some(stem) = file.strip_suffix(b".in").or(file.strip_suffix(b".out")) else { continue };
        // `prog.fast.1.out` belongs to `prog.fast.bf`, if there is one.
        let mut longer_stems = (prefix.len()..file.len()).filter(|&dot| file[dot] == b'.').map(|dot| &file[..dot]);
        if !longer_stems.any(is_program) {
            stems.insert(stem);
        }
    }
    if stems.is_empty() {
        stems.insert(own);
    }

    let case = |stem: &[u8]| {
        let (input, expected) = (dotted(stem, "in"), dotted(stem, "out"));
        let beside = |name: &[u8]| program.with_file_name(OsStr::from_bytes(name));
        Case {
            name: stem.get(prefix.len()..).map(|name| String::from_utf8_lossy(name).into()),
            input: listing.contains(&input).then(|| beside(&input)),
            has_expected: listing.contains(&expected),
            expected: beside(&expected),
        }
    };
    stems.into_iter().map(case).collect()
}
