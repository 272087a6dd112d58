//! What a tool built on the library needs.

mod common;

use befc::{Build, Dialect, Options, Program, Severity};
use common::Folder;

fn read(text: &str) -> Program {
    Program::read(text.as_bytes(), &Options::default()).unwrap()
}

#[test]
fn diagnostics_have_a_severity_and_a_place() {
    let [finding] = &read("v\n>10/.@").findings().unwrap()[..] else { panic!("one finding is expected") };
    assert_eq!((finding.severity(), finding.line(), finding.column()), (Severity::Warning, Some(2), Some(4)));
    assert_eq!(finding.message(), "division by zero");
}

#[test]
fn the_chosen_dialect_is_known() {
    let dialects = ["@", "[\"@\"]", "1 2\n1X"].map(|text| read(text).dialect());
    assert_eq!(dialects, [Dialect::Befunge93, Dialect::Codesignal, Dialect::Befungulator]);
}

#[test]
fn an_object_with_line_tables_links_with_the_runtime() {
    let (folder, mut build) = (Folder::with(""), Build::default());
    build.line_tables = Some("square.bf".into());
    std::fs::write(folder.path("p.o"), read("&:*.@").object(&build).unwrap()).unwrap();
    std::fs::write(folder.path("runtime.o"), read("&:*.@").runtime_object(&build).unwrap()).unwrap();
    folder.sh("cc p.o runtime.o && echo 7 | ./a.out").prints("49 ");
    assert!(folder.sh("readelf --debug-dump=decodedline a.out").text().contains("square.bf"));
}
