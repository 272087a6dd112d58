//! What both benchmarks need: a folder's cases, and summaries of ratios.
#![allow(dead_code, reason = "each benchmark uses a part")]

use serde_json::Value;
use sha2::{Digest, Sha256};
use std::fs;
use std::path::{Path, PathBuf};

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

pub const BEFC: &str = env!("CARGO_BIN_EXE_befc");
pub const OWN_PROGRAMS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/programs");

/// A line of `cases.jsonl`. Its strings stand for bytes, one a character.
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
    pub fn load(folder: &Path) -> Result<Vec<Self>> {
        let parse = |line: &str| {
            let json: Value = serde_json::from_str(line)?;
            let [Some(name), Some(file)] = ["name", "file"].map(|key| json[key].as_str()) else {
                return Err("each case needs a `name` and a `file`".into());
            };
            Ok(Self { name: name.into(), file: folder.join(file), is_benchmark: json["benchmark"] == true, json })
        };
        fs::read_to_string(folder.join("cases.jsonl"))?.lines().map(parse).collect()
    }

    pub fn flags(&self) -> impl Iterator<Item = &str> {
        self.json["flags"].as_array().into_iter().flatten().filter_map(Value::as_str)
    }

    pub fn stdin(&self) -> Vec<u8> {
        bytes(&self.json["stdin"]).unwrap_or_default().repeat(self.json["stdin_repeat"].as_u64().unwrap_or(1) as usize)
    }

    pub fn accepts(&self, output: &[u8]) -> bool {
        match bytes(&self.json["stdout"]) {
            Some(expected) => output == expected,
            None => self.json["sha256"] == format!("{:x}", Sha256::digest(output)),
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
