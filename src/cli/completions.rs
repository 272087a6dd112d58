//! Completion scripts. Those that clap generates do not know that a program may stand in a command's place.

use super::args::Cli;
use clap::CommandFactory;
use clap_complete::Shell;

/// Wraps clap's bash function, to offer files where that would offer options for a word without a dash.
const BASH_FILES: &str = r#"
_befc_or_files() {
    _befc "$1" "" "$3"
    local words=" ${COMPREPLY[*]} "
    _befc "$@"
    if [[ $2 != -* && $words == *" --help "* ]]; then
        mapfile -t COMPREPLY < <(printf '%s\n' "${COMPREPLY[@]}" | grep '^[a-z]'; compgen -f -- "$2")
        compopt -o filenames 2>/dev/null
    fi
    return 0
}
complete -F _befc_or_files -o bashdefault -o default befc
"#;

pub fn script(shell: Shell) -> String {
    let (mut command, mut bytes) = (Cli::command(), Vec::new());
    clap_complete::generate(shell, &mut command, "befc", &mut bytes);
    let mut script = String::from_utf8_lossy(&bytes).into_owned();
    match shell {
        Shell::Bash => script += BASH_FILES,
        // The options of compiling apply wherever there is no command, and so after the program too.
        Shell::Fish => {
            let commands: Vec<&str> = command.get_subcommands().map(|command| command.get_name()).collect();
            let is_compiling = format!("not __fish_befc_using_subcommand {}", commands.join(" "));
            for option in ["-s", "-l"] {
                let of_clap = format!("\"__fish_befc_needs_command\" {option} ");
                script = script.replace(&of_clap, &format!("\"{is_compiling}\" {option} "));
            }
        }
        _ => {}
    }
    script
}
