//! `befc check`.

mod common;

use common::Folder;

fn check(program: &str) -> String {
    Folder::with(program).sh("befc check p.bf").prints("").stderr.clone()
}

#[test]
fn an_unclosed_string_is_noted() {
    for (program, place) in
        [("\"olleH,,,,,@", "p.bf:1:1"), ("v\n>\"a\",\"b,@\"!\",@", "p.bf:2:12"), ("v\n\"\na\n,\n@", "p.bf:2:1")]
    {
        let said = check(program);
        assert!(said.contains("probably unclosed") && said.contains(place), "{said}");
    }
    for program in ["\"a,@\",@", "\"a\",#@<\"b", "@\n\"olleH,,,,,@"] {
        assert!(!check(program).contains("unclosed"), "{program}");
    }
}

#[test]
fn a_p_or_g_in_a_comment_is_noted() {
    assert!(check("1 2+ sum it up .@").contains("the `p` of `up` is executed"));
    assert!(check("   v\n(big)\n   .\n   @").contains("the `g` of `big` is executed"));
    for program in ["1 2+ SUM IT UP .@", "000 gg .@", "\" up \",@", "x00g.@", "@ sum it up"] {
        assert_eq!(check(program), "", "{program}");
    }
}
