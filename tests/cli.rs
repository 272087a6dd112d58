//! The command line.

mod common;

use common::terminal::Terminal;
use common::{ENGINES, Folder};

const SQUARE: &str = "&:*.@";

#[test]
fn outputs_are_named_after_the_source() {
    let folder = Folder::with(SQUARE);
    folder.sh("mkdir in && cp p.bf in/run.b93 && befc in/run.b93 && echo 4 | ./run && rm -r in").prints("16 ");
    folder.sh("befc - <p.bf && echo 5 | ./a.out").prints("25 ");
    folder.sh("for kind in obj ir clif asm dot; do befc p.bf --emit $kind; done").prints("");
    assert_eq!(folder.files(), ["a.out", "p.clif", "p.dot", "p.ir", "p.o", "p.s", "run"]);
}

#[test]
fn run_and_interpret_leave_no_file() {
    let folder = Folder::with(SQUARE);
    folder.feed("befc run p.bf", "3").prints("9 ");
    folder.feed("PATH=$(dirname $(command -v befc)) befc interpret p.bf", "3").prints("9 ");
    folder.feed("befc run -", "&.@").prints("-1 ");
    folder.feed("befc --max-output 1 interpret -", "&.@").prints("-");
    assert_eq!(folder.files(), [""; 0]);
}

#[test]
fn input_may_come_from_a_file() {
    let folder = Folder::with(SQUARE);
    folder.write("in", "6");
    for command in ["run", "interpret", "profile"] {
        folder.sh(&format!("befc {command} - --input in <p.bf")).prints("36 ");
        folder.feed(&format!("befc {command} p.bf --input -"), "3").prints("9 ");
        folder.sh(&format!("befc {command} p.bf --input missing")).fails(1, "cannot read `missing`");
    }
}

#[test]
fn an_object_links_with_the_runtime() {
    let script = "befc p.bf --emit obj && befc p.bf --emit runtime && cc p.o p.runtime.o && echo 7 | ./a.out";
    Folder::with(SQUARE).sh(script).prints("49 ");
}

#[test]
fn objects_for_other_targets_need_no_tools() {
    let folder = Folder::with(std::fs::read("examples/alternate.bf").unwrap());
    for (target, machine) in [("x86_64-unknown-linux-gnu", 62), ("aarch64-linux-gnu", 183), ("riscv64", 243)] {
        let befc = format!("PATH=$(dirname $(command -v befc)) befc p.bf -g --target {target} -o -");
        assert_eq!(folder.sh(&format!("{befc} --emit obj")).stdout[18], machine);
        assert!(folder.sh(&format!("{befc} --emit asm")).text().contains("; befc_print_number"));
    }
}

#[test]
fn an_object_for_windows_is_coff_and_macos_is_refused() {
    let folder = Folder::with(SQUARE);
    let object = folder.sh("befc p.bf -g --target x86_64-pc-windows-msvc --emit obj; cat p.obj").stdout;
    assert!(object.starts_with(&0x8664_u16.to_le_bytes()));
    folder.sh("befc p.bf --target aarch64-apple-darwin").fails(1, "macOS is not supported yet");
    let without_rust = folder.sh("RUSTC=no-such-rustc befc p.bf --target x86_64-pc-windows-msvc");
    without_rust.fails(1, "rustup target add x86_64-pc-windows-msvc");
}

#[test]
fn risc_v_code_needs_no_vector_unit() {
    const VSETIVLI: [u8; 4] = 0xcc08_7057_u32.to_le_bytes();
    let object = Folder::with(" p~<\n").sh("befc p.bf --memory unbounded --target riscv64 --emit obj -o -").stdout;
    assert!(object.starts_with(b"\x7fELF") && !object.windows(4).any(|word| word == VSETIVLI));
}

#[test]
fn missing_tools_are_named() {
    let folder = Folder::with(SQUARE);
    folder.sh("PATH=$(dirname $(command -v befc)) befc p.bf").fails(1, "cannot find `cc`").says("install a C compiler");
    let musl = "befc p.bf --target riscv64gc-unknown-linux-musl";
    folder.sh(&format!("RUSTC=no-such-rustc {musl}")).fails(1, "rustup target add riscv64gc-unknown-linux-musl");
    folder.sh("befc p.bf --linker false").fails(1, "`false` failed");
    folder.sh("befc missing.bf").fails(1, "cannot read `missing.bf`");
    assert_eq!(folder.files(), [""; 0]);
}

#[test]
fn cc_names_the_linker_with_its_arguments() {
    let folder = Folder::with(SQUARE);
    folder.sh("CC='cc \"-Wl,-Map,the map\"' befc p.bf && echo 2 | ./p").prints("4 ");
    assert_eq!(folder.files(), ["p", "the map"]);
    folder.sh("CC= befc p.bf && CC=' ' befc p.bf && CC=false befc p.bf --linker cc").prints("");
    folder.sh("CC='cc \"' befc p.bf").fails(1, "`cc \"` failed");

    let cross = "PATH=$(dirname $(command -v befc)) befc p.bf --target riscv64gc-unknown-linux-musl";
    folder.sh(&format!("RUSTC= {cross}")).fails(1, "cannot find `rustc`");
    // This `rustc` makes an empty object in the folder that it is given last.
    folder.write("rustc", "#!/bin/sh\nfor last; do :; done; : >$last/befunge93.o");
    folder
        .sh(&format!("chmod +x rustc; CC=false RUSTC=./rustc {cross}"))
        .fails(1, "cannot find `riscv64-linux-musl-gcc`");
}

#[test]
fn compiling_works_with_sigchld_ignored() {
    Folder::with(SQUARE).feed("env --ignore-signal=CHLD befc run p.bf", "3").prints("9 ");
}

#[test]
fn colour_follows_the_usual_variables() {
    let folder = Folder::with("\t1.@");
    for command in ["check p.bf", "missing.bf", "profile -q p.bf"] {
        let is_coloured = |variables: &str| folder.sh(&format!("{variables} befc {command}")).stderr.contains('\x1b');
        assert_eq!(["", "CLICOLOR_FORCE=1", "CLICOLOR_FORCE=1 NO_COLOR=1"].map(is_coloured), [false, true, false]);
    }
    for (variables, is_coloured) in [("", true), ("CLICOLOR=0", false)] {
        let mut terminal = Terminal::run(&folder, &format!("TERM=xterm {variables} befc check p.bf"));
        terminal.wait_for("warning");
        terminal.wait_for_screen(|screen| screen.cell(0, 0).is_some_and(|cell| cell.bold() == is_coloured));
    }
}

#[test]
fn on_a_terminal_a_message_starts_a_line() {
    for (program, limit) in [("7.", 1), ("7\"0\"+,55+,", 2)] {
        let folder = Folder::with(program);
        for engine in ENGINES {
            let command = format!("{engine} --max-output {limit}");
            Terminal::run(&folder, &command).wait_for("7\nstopped: ");
            assert!(folder.sh(&command).stderr.starts_with("stopped: "));
        }
    }
}

#[test]
fn a_message_starts_a_line_after_ctrl_c() {
    let folder = Folder::with("&$&$55+\"!\",,>v\n            ^<");
    folder.write("in", "5,3");
    for engine in ENGINES {
        let mut terminal = Terminal::run(&folder, &format!("exec setsid -w -c {engine} --input in"));
        terminal.wait_for("!").press("\x03").wait_for("^C\nwarning: `&` is stuck");
    }
}

#[test]
fn a_profiles_progress_makes_way_for_output_and_warnings() {
    // It loops until it reads a byte other than 0, then does one or the other, and waits for more.
    for (then, shown) in [("7.", "7"), ("1\"d\"0p", "warning: `p`")] {
        let folder = Folder::with(format!(">~#v_\n   >{then}~~@"));
        folder.write("zeros", "");
        let input = "{ while [ -e zeros ]; do head -c 50000 /dev/zero; done; echo; exec cat $TTY; }";
        let mut terminal = Terminal::run(&folder, &format!("{input} | TERM=xterm befc profile p.bf"));
        terminal.wait_for("steps so far");
        folder.sh("rm zeros");
        terminal.wait_for_screen(|screen| screen.contents().starts_with(shown));
    }
}

#[test]
fn a_warning_stands_after_the_output_before_it() {
    for (cause, warning) in [("1\"d\"0p", "`p`"), ("~", "the input has CRLF")] {
        let folder = Folder::with(format!("~,{cause}\"B\",@"));
        folder.write("in", "A\r\n");
        for engine in ENGINES {
            let mut terminal = Terminal::run(&folder, &format!("{engine} <in"));
            terminal.wait_for(&format!("A\nwarning: {warning}")).wait_for("\nB");
        }
    }
}

#[test]
fn wrong_usage_is_status_2() {
    let folder = Folder::with(SQUARE);
    for arguments in [
        "",
        "run",
        "p.bf --grid 0x5",
        "p.bf --max-steps many",
        "p.bf --target wasm32",
        "p.bf --dialect 97",
        "-o x run p.bf",
    ] {
        assert_eq!(folder.sh(&format!("befc {arguments}")).status, Some(2), "{arguments}");
    }
}

#[test]
fn builds_repeat() {
    let [first, second] = [(); 2].map(|()| Folder::with(std::fs::read("benches/programs/gosub-2.bf").unwrap()));
    let built = first.sh("befc -g p.bf -o -").stdout;
    assert!(built.starts_with(b"\x7fELF"));
    assert!(built == second.sh("BEFC_SEED=9 befc -g p.bf -o other && cat other").stdout);
}

#[test]
fn executables_are_small_and_may_be_static() {
    let folder = Folder::with(SQUARE);
    let has_loader = |name: &str| folder.read(name).windows(8).any(|bytes| bytes == b"ld-linux");
    folder.sh("befc p.bf && befc p.bf --static -o alone && echo 2 | ./alone").prints("4 ");
    assert!(has_loader("p") && !folder.read("alone")[..1024].windows(3).any(|bytes| bytes == b"ld-"));
    // Other processors pad an executable to their larger pages.
    assert!(!cfg!(target_arch = "x86_64") || folder.read("p").len() <= 64 << 10);
}

#[test]
fn help_comes_in_every_form() {
    let folder = Folder::with("");
    folder.sh("befc --version").prints(concat!("befc ", env!("CARGO_PKG_VERSION"), "\n"));
    for (arguments, words) in [("--help", "Examples:"), ("completions bash", "--dialect"), ("man", ".TH befc")] {
        assert!(folder.sh(&format!("befc {arguments}")).text().contains(words));
    }
}

#[test]
fn the_man_page_has_every_flag_and_cites_no_other_page() {
    let folder = Folder::with("");
    let page = folder.sh("befc man").text().replace("\\-", "-");
    let help =
        folder.sh("for command in '' run interpret check test profile debug; do befc $command --help; done").text();
    let flags: Vec<&str> = help.split_whitespace().filter(|word| word.starts_with("--")).collect();
    assert!(flags.contains(&"--html") && !page.contains("(1)"));
    for flag in flags {
        assert!(page.contains(flag), "{flag}");
    }
}

#[test]
fn code_can_be_given_on_the_command_line() {
    let folder = Folder::with("");
    for command in ["run", "interpret", "profile"] {
        folder.feed(&format!("befc {command} -e '-&+.@'"), "4").prints("4 ");
    }
    folder.sh("befc -e '7.@' && ./a.out").prints("7 ");
    folder.sh("befc check -e '10/.@'").says("division by zero").says("-e:1:3");
    folder.sh("befc run --dialect befunge98 -e '0yf7+k$>:#,_$>:#,_@' -- word").prints("-eword");
    folder.sh("befc -e @ p.bf").fails(2, "in place of PROG");
    folder.sh("befc run -e @ p.bf").fails(2, "unexpected argument");
}

#[test]
fn cc_is_a_shell_command() {
    let folder = Folder::with("1.@");
    folder.write("mine", "#!/bin/sh\n[ \"$X\" = 1 ] && exec cc \"$@\"");
    folder.sh("chmod +x mine; HOME=$PWD CC='X=1 ~/mine' befc run p.bf").prints("1 ");
    folder.sh("CC='missing -O' befc p.bf").fails(1, "cannot find `missing -O`").says("`befc interpret`");
}

#[test]
fn a_triple_may_have_no_vendor() {
    Folder::with("@").sh("befc p.bf --target aarch64-none-linux-gnu --emit obj").prints("");
}

#[test]
fn completions_offer_files_for_the_program_and_flags_after_it() {
    let folder = Folder::with("");
    let bash = |words: &str| {
        let script = r#"COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); source <(befc completions bash)
            _befc_or_files befc "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}""#;
        folder.write("tmp/complete", script);
        folder.sh(&format!("bash tmp/complete befc {words}"))
    };
    bash("p").prints("profile p.bf\n");
    bash("run p").prints("p.bf\n");
    assert!(bash("run ''").text().contains("p.bf"));
    bash("p.bf --stat").prints("--static\n");
    bash("p.bf --emit a").prints("asm\n");
    let fish = folder.sh("befc completions fish").text();
    assert!(fish.lines().any(|line| line.contains("-l static") && line.contains("\"not __fish_befc_using_subcommand")));
}
