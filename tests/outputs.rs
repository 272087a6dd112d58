//! No output replaces a file that its command reads.

mod common;

use common::Folder;

#[test]
fn each_output_is_refused_on_each_input_by_any_name() {
    let inputs = [("p.b98", ""), ("in", "--train in"), ("in", "--input in"), ("in", "< in"), ("data", "--allow files")];
    let outputs = ["-o", "--emit ir -o", "profile --html", "profile --json"];
    for (output, (file, option)) in outputs.iter().flat_map(|output| inputs.map(|input| (output, input))) {
        if !option.is_empty() && option.contains("train") == output.contains("profile") {
            continue;
        }
        for (name, link) in [(file, ":"), ("other", "ln"), ("other", "ln -s")] {
            let folder = Folder::with("");
            [("p.b98", "0900\"atad\"i@"), ("in", "12"), ("data", "34")]
                .iter()
                .for_each(|(name, text)| folder.write(name, text));
            let before = std::fs::read(folder.path(file)).unwrap();
            folder
                .sh(&format!("{link} {file} other; befc {output} {name} p.b98 {option}"))
                .fails(1, "name another file");
            assert_eq!(std::fs::read(folder.path(file)).unwrap(), before, "{output} {option}");
        }
    }
}

#[test]
fn blessing_replaces_nothing_that_a_test_reads() {
    for file in ["p.bf", "p.in", "p.flags", "q.bf", "training"] {
        for link in ["ln", "ln -s"] {
            let folder = Folder::with("1.@");
            [("p.in", "2"), ("p.flags", "-q"), ("q.bf", "@"), ("training", "3")]
                .iter()
                .for_each(|(name, text)| folder.write(name, text));
            let before = std::fs::read(folder.path(file)).unwrap();
            let ran = folder.sh(&format!("{link} {file} p.out; befc test --bless --train training ."));
            assert!(ran.text().contains("name another file"), "{file}: {}", ran.text());
            assert_eq!(std::fs::read(folder.path(file)).unwrap(), before);
        }
    }
}

#[test]
fn two_reports_may_not_share_a_file() {
    Folder::with("1.@").sh("befc profile p.bf --json o --html ./o").fails(1, "it is named for two outputs");
}
