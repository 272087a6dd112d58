//! Each letter of each fingerprint.

mod common;

use common::befunge98::{each_prints, each_reflects, run};
use common::everywhere;

fn load(name: &str) -> String {
    format!("\"{}\"4($$", name.chars().rev().collect::<String>())
}

#[test]
fn a_letter_means_what_was_loaded_last() {
    let (roma, modu) = (load("ROMA"), load("MODU"));
    run(&format!("{roma}M.{modu}73M.\"UDOM\"4)M.@"), "").prints("1000 1 1000 ");
    // Unloading takes the latest meanings, whichever fingerprint gave them.
    run(&format!("{roma}{modu}\"AMOR\"4)M.@"), "").prints("1000 ");
    run("\"AMOR\"4(..@", "").prints("1 1380928833 ");
}

#[test]
fn base() {
    each_prints(&load("BASE"), &[("aB", "1010 "), ("ff*H", "e1 "), ("aO", "12 "), ("f3N", "120 "), ("82*I.", "127 ")]);
    each_reflects(&load("BASE"), &["11f3*N", "2I"]);
    run(&format!("{}1I.@", load("BASE")), "700").prints("0 ");
}

#[test]
fn bool() {
    each_prints(&load("BOOL"), &[("caA.", "8 "), ("caO.", "14 "), ("caX.", "6 "), ("5N.", "-6 ")]);
}

#[test]
fn cpli() {
    let arithmetic = [("1234AO", "4+6i "), ("1234SO", "-2-2i "), ("1234MO", "-5+10i "), ("05-a34DO", "1+2i ")];
    each_prints(&load("CPLI"), &[&arithmetic[..], &[("34V.", "5 ")]].concat());
}

#[test]
fn date() {
    let leap_day = "f5+aa**2f2*1-";
    let with_leap_day = |code: &str| format!("{leap_day}{code}");
    let snippets = [
        (with_leap_day("W."), "1 "),
        (with_leap_day("Y."), "59 "),
        (with_leap_day("J:.C..."), "2451604 29 2 2000 "),
        (with_leap_day("1A..."), "1 3 2000 "),
        (with_leap_day("f5+aa**11D."), "59 "),
        ("11101-A...".into(), "31 12 -1 "),
        ("3f4*1-T...".into(), "1 3 3 "),
    ];
    each_prints(&load("DATE"), &snippets.each_ref().map(|(code, output)| (code.as_str(), *output)));
    each_reflects(&load("DATE"), &["32f2*1-W", "011J", "1d1Y", "110Y", "3'I5*T"]);
}

#[test]
fn time_is_local_until_it_is_told_otherwise() {
    let folder = common::Folder::with(format!("{}GY.O.D.F.W.H.M.LH.M.S$@", load("TIME")));
    for engine in common::ENGINES {
        let date = || folder.sh("export TZ=X-5:30; date -u '+%Y %-m %-d %-j %w %-H %-M'; date '+%-H %-M'").text();
        let numbers = |text: String| text.split_whitespace().map(|word| word.parse().unwrap()).collect::<Vec<i64>>();
        // The run counts only if the minute did not change during it.
        let (mut expected, printed) = std::iter::repeat_with(|| {
            (date(), folder.sh(&format!("TZ=X-5:30 {engine} --dialect befunge98")).text(), date())
        })
        .find_map(|(before, printed, after)| (before == after).then(|| (numbers(before), numbers(printed))))
        .unwrap();
        (expected[3], expected[4]) = (expected[3] - 1, expected[4] + 1);
        assert_eq!(printed, expected);
    }
}

#[test]
fn fixp() {
    each_prints(
        &load("FIXP"),
        &[
            ("caA.caO.caX.", "8 14 6 "),
            ("aa*:*3a**I.aa*:*6a**C.aa*:*3f**T.", "5000 5000 10000 "),
            ("aa*:*2/J.aa*:*2/B.aa*:*U.", "300000 600000 450000 "),
            ("1D.", "0 "),
            ("5N.5NV.5NS.", "-5 5 -1 "),
            ("aa*P.ff*Q.2aR.", "314 15 1024 "),
        ],
    );
}

#[test]
fn fpdp_and_fpsp() {
    for name in ["FPDP", "FPSP"] {
        each_prints(
            &load(name),
            &[
                ("7F2FAP7F2FSP7F2FMP7F2FDP", "9.000000 5.000000 14.000000 3.500000 "),
                ("1FBP1FCP1FTP", "0.841471 0.540302 1.557408 "),
                ("1FEP0FHP1FGP", "1.570796 1.570796 0.785398 "),
                ("2FKPaFLP1FXP", "0.693147 1.000000 2.718282 "),
                ("2FQP2FaFYP", "1.414214 1024.000000 "),
                ("2FNP2FNVP", "-2.000000 2.000000 "),
                ("0\"57.2\"RP0\"57.2-\"RI.", "2.750000 -2 "),
            ],
        );
    }
}

#[test]
fn frth() {
    each_prints(
        &load("FRTH"),
        &[
            ("D.78D.", "0 2 "),
            ("12O...", "1 2 1 "),
            ("123R...", "1 3 2 "),
            ("1232P.", "1 "),
            ("12343L....", "1 4 3 2 "),
            ("123402-L....", "3 2 4 1 "),
        ],
    );
    each_reflects(&load("FRTH"), &["01-P"]);
    everywhere(format!("{}101-#@L.@", load("FRTH")), "--dialect cfunge", "").prints("");
}

#[test]
fn hrti() {
    each_prints(&load("HRTI"), &[("G.", "1 "), ("M0T`.", "0 "), ("Sa:*:*a:**/.", "0 ")]);
    each_reflects(&load("HRTI"), &["T", "MET"]);
}

#[test]
fn indv() {
    // The cells from (0, 3) on point to (5, 4).
    let start = load("INDV") + "403p513p";
    each_prints(&start, &[("703P54g.", "7 "), ("954p03G.", "9 "), ("1203W54g.64g.", "2 1 "), ("03V..", "2 1 ")]);
}

#[test]
fn jstr() {
    each_prints(&load("JSTR"), &[("\"cba\"01523P52g,53g,54g,", "abc"), ("01523G,,,.", "cba0 ")]);
    each_reflects(&load("JSTR"), &["10000G"]);
}

#[test]
fn modu() {
    each_prints(&load("MODU"), &[("07-3M.", "2 "), ("07-3R.", "-1 "), ("07-3U.", "1 "), ("70M.", "0 ")]);
}

#[test]
fn null() {
    let letters: Vec<String> = ('A'..='Z').map(String::from).collect();
    each_reflects(&(load("ROMA") + &load("NULL")), &letters.iter().map(String::as_str).collect::<Vec<_>>());
}

#[test]
fn orth() {
    let start = load("ORTH");
    each_prints(
        &start,
        &[("caA.caO.caE.", "8 14 6 "), ("753P35g.53G.", "7 7 "), ("0\"ih\"S", "hi"), ("0Z1.1Z1.", "0 1 ")],
    );
    // It takes ten cells to load.
    run(&format!("{start}fX@@@@1.1Y\n{:20}2.2V 3 . 1 W\n{:33}@", "", ""), "").prints("1 2 3 ");
}

#[test]
fn refc() {
    each_prints(&load("REFC"), &[("12R34R\\D..D..", "2 1 4 3 ")]);
    each_reflects(&load("REFC"), &["9D"]);
}

#[test]
fn roma() {
    each_prints(&load("ROMA"), &[("IVXLCDM.......", "1000 500 100 50 10 5 1 ")]);
}

#[test]
fn strn() {
    each_prints(
        &load("STRN"),
        &[
            (r#"0"dc"0"ba"AD"#, "abcd"),
            (r#"0"d"0"a"C.0"a"0"a"C."#, "-1 0 "),
            (r#"70"cba"0"a"C..70"a"0"cba"C.."#, "-1 7 1 7 "),
            (r#"n"ba"0"ba"C.."a"C.C."#, "0 0 1 0 "),
            (r#"0"b"0"cba"FD"#, "bc"),
            (r#"0"cba"02P12GD"#, "bc"),
            (r#"0"c "" b a "03P03GD"#, " a b  c"),
            (r#"0"dc "" b a "03P03GD"#, " a b  cd"),
            (r#""ba"04P04GDD"#, "ab"),
            ("IDID", "7fline"),
            (r#"0"cba"2LD0"cba"2RD0"cba"11MD"#, "abbcb"),
            (r#"0"cba"N.D"#, "3 abc"),
            (r#"0f-SD0"x21"V."#, "-1512 "),
        ],
    );
    each_reflects(&load("STRN"), &["I", "001-L", "09G"]);
    everywhere(load("STRN") + r#"0"d"0"a"C.@"#, "--dialect cfunge", "").prints("-3 ");
}

#[test]
fn subr() {
    let start = load("SUBR");
    run(&format!("{start}7011C.@\n:*1R"), "").prints("49 ");
    run(&format!("{start}01J\n@5.@"), "").prints("5 ");
    // The storage offset is (12, 0).
    run(&format!("{start}0{{O010CA020C@\n{:12}1.0R\n2.0R", ""), "").prints("1 2 ");
}

#[test]
fn toys() {
    let start = load("TOYS");
    each_prints(
        &start,
        &[
            ("72A...", "7 7 0 "),
            ("72B..", "5 9 "),
            ("5D.5I.5N.", "4 6 -5 "),
            ("32H.c01-H.", "12 6 "),
            ("234E.234P.", "9 24 "),
            ("\"ba\"2102F2102G,,", "ab"),
            ("022103C03g,13g,", "ab"),
            ("032113K23g,", "b"),
            ("022104M02g.14g,", "32 b"),
            ("042114V04g.24g,", "32 b"),
            ("'x2205S16g,", "x"),
            ("L.R.", "32 32 "),
            ("00T1.", "1 "),
            ("'x05W1X2..", "1 0 "),
            ("0{705p705W1.", "1 "),
        ],
    );
    each_reflects(&start, &["Z", "2T", "000W"]);
    run(&format!("{start}'aQb0g,@"), "").prints("a");
    run(&format!("{start}Y\n{:11}1.@", ""), "").prints("1 ");
    run(&format!("{start}1Jb1g,@"), "").prints("J");
    run(&format!("{start}01-Oz90g,@"), "").prints("0");
    // `U` becomes an arrow, and the next step of either thread shows which.
    let arrow = everywhere(format!("{start}#vtU\n{:11}>d0g,@", ""), "--dialect befunge98 --max-output 1", "").text();
    assert!(">v<^".contains(&arrow) && arrow.len() == 1, "{arrow}");
}
