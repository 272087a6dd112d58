//! What both benchmarks need: a folder's cases, and summaries of ratios.
#![allow(dead_code, reason = "each benchmark uses a part")]

use serde_json::Value;
use sha2::{Digest, Sha256};
use std::fs;
use std::path::{Path, PathBuf};

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

pub const BEFC: &str = env!("CARGO_BIN_EXE_befc");
pub const OWN_PROGRAMS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/programs");

/// A line of `cases.jsonl`. Its strings stand for bytes, with one character for each byte.
///
/// It has a `name`, a `file`, the expected `stdout` or its `sha256`, and `"benchmark": true`. It may have `flags`,
/// `stdin`, `stdin_repeat`, `easy_stdin`, `grid`, and the `files` that the program reads.
pub struct Case {
    pub name: String,
    pub file: PathBuf,
    pub is_benchmark: bool,
    json: Value,
}

fn bytes(text: &Value) -> Option<Vec<u8>> {
    Some(text.as_str()?.chars().map(|c| c as u8).collect())
}

impl Case {
    /// A case's program is in the folder, or if it is `outside`, under `BEFC_REFS`. A `source` is saved in `scratch`.
    pub fn load(folder: &Path, scratch: &Path) -> Result<Vec<Self>> {
        let mut cases = Vec::new();
        for line in fs::read_to_string(folder.join("cases.jsonl"))?.lines() {
            let json: Value = serde_json::from_str(line)?;
            let file = match (json["file"].as_str(), json["outside"].as_str()) {
                (Some(file), _) => folder.join(file),
                (None, Some(file)) => Path::new(&std::env::var_os("BEFC_REFS").ok_or("set BEFC_REFS")?).join(file),
                (None, None) => {
                    let file =
                        scratch.join(format!("case-{}{}", cases.len(), json["suffix"].as_str().unwrap_or(".bf")));
                    fs::write(&file, bytes(&json["source"]).ok_or("a case has no program")?)?;
                    file
                }
            };
            let name = json["name"].as_str().ok_or("each case needs a `name`")?.into();
            cases.push(Self { name, file, is_benchmark: json["benchmark"] == true, json });
        }
        Ok(cases)
    }

    /// An input for the same work, on which every guess is right.
    pub fn easy_stdin(&self) -> Option<Vec<u8>> {
        bytes(&self.json["easy_stdin"])
    }

    /// What `{grid}` stands for: the size of a torus that holds all the program's data.
    pub fn grid(&self) -> &str {
        self.json["grid"].as_str().unwrap_or("source")
    }

    pub fn flags(&self) -> impl Iterator<Item = &str> {
        self.json["flags"].as_array().into_iter().flatten().filter_map(Value::as_str)
    }

    pub fn stdin(&self) -> Vec<u8> {
        bytes(&self.json["stdin"]).unwrap_or_default().repeat(self.json["stdin_repeat"].as_u64().unwrap_or(1) as usize)
    }

    /// Writes the files that the program expects in its working folder.
    pub fn write_files(&self, folder: &Path) -> Result<()> {
        for (name, text) in self.json["files"].as_object().into_iter().flatten() {
            let path = folder.join(name);
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            fs::write(path, bytes(text).unwrap_or_default())?;
        }
        Ok(())
    }

    pub fn accepts(&self, output: &[u8]) -> bool {
        match bytes(&self.json["stdout"]) {
            Some(expected) => output == expected,
            None => self.json["sha256"].as_str().is_none_or(|hash| hash == format!("{:x}", Sha256::digest(output))),
        }
    }
}

pub fn geometric_mean(ratios: &[f64]) -> f64 {
    (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp()
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied().unwrap_or(f64::NAN)
}
