//! Any bytes are a program or an error, and no diagnostic shows a control character.
#![no_main]

use befc::{Dialect, Error, Options, Program};

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    for dialect in [None, Some(Dialect::Bef), Some(Dialect::Befungulator)] {
        let mut options = Options::default();
        options.dialect = dialect;
        let diagnostics = match Program::read(file, &options) {
            Ok(program) => program.warnings().to_vec(),
            Err(Error::Source(diagnostic)) => vec![*diagnostic],
            Err(error) => panic!("{error}"),
        };
        for diagnostic in diagnostics {
            assert!(!diagnostic.render("fuzz.bf", false).contains(|c: char| c.is_control() && c != '\n'));
        }
    }
});
