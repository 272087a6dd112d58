//! Builds the runtimes for befc's own target, and lists their sources so that befc can build them for others.
//!
//! `runtime/` has no manifest because `cargo package` would drop the folder if it had one.

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

#[path = "src/link/recipe.rs"]
mod recipe;

const MERGING_SCRIPT: &str = "src/link/merged.ld";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=runtime");
    println!("cargo::rerun-if-changed={MERGING_SCRIPT}");
    let (rustc, target) = (env::var("RUSTC")?, env::var("TARGET")?);
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let runtime = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?).join("runtime");
    let parts: Vec<&str> = target.split('-').collect();
    match parts[..] {
        [processor, _, "linux", "gnu" | "musl"]
            if matches!(processor, "x86_64" | "aarch64") || processor.starts_with("riscv64") =>
        {
            build_runtimes(&rustc, &target, &runtime, &out)?;
            for (name, _) in recipe::RUNTIMES {
                merge_sections(&out.join(name))?;
            }
        }
        ["x86_64", _, "windows", _] => build_runtimes(&rustc, recipe::WINDOWS, &runtime, &out)?,
        // befc compiles nothing for macOS, so it carries empty runtimes there.
        ["x86_64" | "aarch64", "apple", "darwin"] => {
            recipe::RUNTIMES.iter().try_for_each(|(name, _)| fs::write(out.join(name), ""))?
        }
        _ => println!(
            "cargo::error=befc runs on x86-64, AArch64 and RISC-V 64 Linux, x86-64 Windows and macOS, and not on {target}."
        ),
    }
    println!("cargo::rustc-env=BEFC_HOST={target}");

    let mut list = String::from("&[\n");
    for file in sources(&runtime)? {
        writeln!(list, "({:?}, include_str!({file:?})),", file.strip_prefix(&runtime)?)?;
    }
    fs::write(out.join("runtime_sources.rs"), list + "]")?;
    Ok(())
}

/// Leaves each runtime in `out`, under its bare name.
fn build_runtimes(rustc: &str, target: &str, sources: &Path, out: &Path) -> Result<(), Box<dyn Error>> {
    let builds =
        recipe::RUNTIMES.map(|row| (row.0, recipe::command(rustc.as_ref(), target, row, sources, out).spawn()));
    for (name, build) in builds {
        if !build?.wait()?.success() {
            return Err(format!("the runtime did not compile; it needs `rustup target add {target}`").into());
        }
        fs::rename(out.join(recipe::product(target, name)), out.join(name))?;
    }
    Ok(())
}

/// Every link pays for each section of the runtime, and Befunge-98's has over a thousand. The object is just as right
/// unmerged, so a linker that cannot read the script, such as mold, does not fail the build.
fn merge_sections(object: &Path) -> std::io::Result<()> {
    let merged = object.with_extension("merged");
    let mut linker = Command::new(env::var_os("RUSTC_LINKER").unwrap_or("cc".into()));
    linker.args(["-r", "-nostdlib", "-T", MERGING_SCRIPT]).arg(object).arg("-o").arg(&merged);
    if linker.status().is_ok_and(|status| status.success()) {
        fs::rename(merged, object)?;
    }
    Ok(())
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
