//! The man page: one page for every command, since `befc man` prints only one.

use super::args::Cli;
use clap::CommandFactory;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};
use std::io;

pub fn page() -> io::Result<Vec<u8>> {
    let (befc, mut page) = (Cli::command(), Vec::new());
    let man = Man::new(befc.clone());
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    man.render_synopsis_section(&mut page)?;
    man.render_description_section(&mut page)?;
    man.render_options_section(&mut page)?;

    Roff::new().control("SH", ["COMMANDS"]).to_writer(&mut page)?;
    for command in befc.get_subcommands() {
        let name = format!("befc {}", command.get_name());
        let about = command.get_about().map(ToString::to_string).unwrap_or_default();
        Roff::new().control("SS", [name.as_str()]).text([roman(about)]).to_writer(&mut page)?;
        let mut options = Vec::new();
        Man::new(command.clone().disable_help_flag(true)).render_options_section(&mut options)?;
        // The options belong under the command's heading, not under one of their own.
        page.extend(String::from_utf8_lossy(&options).replace(".SH OPTIONS\n", "").bytes());
    }

    let notes = befc.get_after_help().map(ToString::to_string).unwrap_or_default();
    Roff::new()
        .control("SH", ["NOTES"])
        .control("nf", [])
        .text([roman(notes)])
        .control("fi", [])
        .to_writer(&mut page)?;
    man.render_version_section(&mut page)?;
    Ok(page)
}
