//! Finds programs, and the `.in`, `.out` and `.flags` files beside them. An extension may be in capitals.

use crate::cli::files;
use crate::{Error, os};
use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

const PROGRAM_EXTENSIONS: [&str; 5] = ["bf", "b93", "bef", "befunge", "b98"];

pub struct Found {
    pub program: PathBuf,
    pub flags: Option<PathBuf>,
    /// A program has at least one case.
    pub cases: Vec<Case>,
}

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

pub fn find(paths: &[PathBuf]) -> Result<Vec<Found>, Error> {
    let (mut found, mut listings) = (Vec::new(), HashMap::new());
    for program in programs(paths)? {
        let folder = files::folder_of(&program);
        if !listings.contains_key(folder) {
            listings.insert(folder.to_owned(), list(folder).map_err(files::cannot_read(folder))?);
        }
        let cases = cases_of(&program, &listings[folder]);
        // Many `.b98` files are only loaded by other programs, so one is tested only if it is named or has a case.
        let is_wanted = !has_extension(&program, "b98") || paths.contains(&program);
        if is_wanted || cases.iter().any(|case| case.has_expected || case.input.is_some()) {
            let stem = program.file_stem().unwrap_or_default().as_encoded_bytes();
            let flags = listed(&listings[folder], stem, "flags").map(|name| beside(&program, name));
            found.push(Found { program, flags, cases });
        }
    }
    Ok(found)
}

fn programs(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
    let is_wanted = |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
    let mut programs = Vec::new();
    for path in paths {
        if !fs::metadata(path).map_err(files::cannot_read(path))?.is_dir() {
            programs.push(path.clone());
            continue;
        }
        for entry in WalkDir::new(path).sort_by_file_name().into_iter().filter_entry(is_wanted) {
            let file = entry.map_err(|error| files::cannot_read(path)(error.into()))?.into_path();
            if PROGRAM_EXTENSIONS.iter().any(|known| has_extension(&file, known)) && !file.is_dir() {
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

fn has_extension(file: &Path, extension: &str) -> bool {
    file.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
}

/// The file with this stem and this extension. If there are several spellings, lower case wins.
fn listed<'l>(listing: &'l Listing, stem: &[u8], extension: &str) -> Option<&'l Vec<u8>> {
    let spellings = listing.range(dotted(stem, &extension.to_ascii_uppercase())..=dotted(stem, extension));
    spellings.rev().find(|name| name[stem.len() + 1..].eq_ignore_ascii_case(extension.as_bytes()))
}

fn beside(program: &Path, name: &[u8]) -> PathBuf {
    program.with_file_name(os::name_from(name))
}

fn cases_of(program: &Path, listing: &Listing) -> Vec<Case> {
    let own = program.file_stem().unwrap_or_default().as_encoded_bytes();
    let is_program = |stem: &[u8]| PROGRAM_EXTENSIONS.iter().any(|known| listed(listing, stem, known).is_some());
    let prefix = dotted(own, "");

    let mut stems = BTreeSet::new();
    for file in listing.range(prefix.clone()..).take_while(|file| file.starts_with(&prefix)) {
        let name = os::name_from(file);
        let path = Path::new(&name);
        if !has_extension(path, "in") && !has_extension(path, "out") {
            continue;
        }
        // `prog.fast.1.out` belongs to `prog.fast.bf`, if there is one.
        let mut longer_stems = (prefix.len()..file.len()).filter(|&dot| file[dot] == b'.').map(|dot| &file[..dot]);
        if !longer_stems.any(is_program) {
            stems.insert(&file[..file.len() - path.extension().unwrap_or_default().len() - 1]);
        }
    }
    if stems.is_empty() {
        stems.insert(own);
    }

    let case = |stem: &[u8]| {
        let expected = listed(listing, stem, "out");
        Case {
            name: stem.get(prefix.len()..).map(|name| String::from_utf8_lossy(name).into()),
            input: listed(listing, stem, "in").map(|name| beside(program, name)),
            has_expected: expected.is_some(),
            expected: beside(program, expected.unwrap_or(&dotted(stem, "out"))),
        }
    };
    stems.into_iter().map(case).collect()
}
