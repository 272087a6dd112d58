//! Builds the runtimes for befc's own target, and lists their sources so that befc can build them for others.
//!
//! `runtime/` has no manifest because `cargo package` would drop the folder if it had one.

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

#[path = "src/link/recipe.rs"]
mod recipe;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=runtime");
    let (rustc, target) = (env::var("RUSTC")?, env::var("TARGET")?);
    if !is_supported(&target) {
        println!("cargo::error=befc runs only on 64-bit Linux (x86-64, AArch64 or RISC-V), and {target} is not that.");
        return Ok(());
    }
    println!("cargo::rustc-env=BEFC_HOST={target}");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let runtime = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?).join("runtime");

    let builds = recipe::RUNTIMES.map(|name| recipe::command(rustc.as_ref(), &target, name, &runtime, &out).spawn());
    for build in builds {
        if !build?.wait()?.success() {
            return Err("the runtime did not compile".into());
        }
    }

    let mut list = String::from("&[\n");
    for file in sources(&runtime)? {
        writeln!(list, "({:?}, include_str!({file:?})),", file.strip_prefix(&runtime)?)?;
    }
    fs::write(out.join("runtime_sources.rs"), list + "]")?;
    Ok(())
}

/// The triples that `Target` can stand for.
fn is_supported(triple: &str) -> bool {
    let parts: Vec<&str> = triple.split('-').collect();
    let [processor, _vendor, "linux", "gnu" | "musl"] = parts[..] else { return false };
    matches!(processor, "x86_64" | "aarch64") || processor.starts_with("riscv64")
}

fn sources(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            files.extend(sources(&path)?);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            files.push(path);
        }
    }
    files.sort();
    Ok(files)
}
