//! The language options, which every command takes.

use crate::{Allow, Cells, Dialect, GridSize, Limit, Memory, Options};
use clap::{Args, Parser, ValueEnum};
use std::ffi::OsString;

#[derive(Args, Clone)]
#[command(next_help_heading = "Language options")]
pub struct Language {
    /// The language [default: befunge98 for a .b98 file, else by the file's form, else befunge93]
    #[arg(long, global = true)]
    dialect: Option<Dialect>,
    /// Stop after this many steps
    #[arg(long, global = true, value_name = "N|none", value_parser = limit)]
    max_steps: Option<Limit>,
    /// Stop after this many bytes of output
    #[arg(long, global = true, value_name = "N|none", value_parser = limit)]
    max_output: Option<Limit>,
    /// The torus: pads or crops the source
    #[arg(long, global = true, value_name = "WxH|source", value_parser = grid)]
    grid: Option<GridSize>,
    /// What a cell keeps of a value
    #[arg(long, global = true)]
    cells: Option<Cells>,
    /// Whether addresses outside the torus are cells too [default: torus, with a warning at the first lost write]
    #[arg(long, global = true)]
    memory: Option<Memory>,
    /// What a Befunge-98 program may touch beside its input and output, with commas between
    #[arg(long, global = true, value_name = "LIST", value_delimiter = ',')]
    allow: Vec<Permission>,
    /// Print no warnings, notes or progress
    #[arg(short, long, global = true)]
    pub quiet: bool,
}

/// What a `.flags` file holds.
#[derive(Parser)]
#[command(no_binary_name = true, args_override_self = true, disable_help_flag = true)]
struct Flags {
    #[command(flatten)]
    language: Language,
    #[arg(last = true)]
    arguments: Vec<OsString>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Permission {
    /// `i` and `o`
    Files,
    /// `=`
    Commands,
    /// The variables in `y`
    Environment,
    /// The three
    All,
}

fn limit(text: &str) -> Result<Limit, &'static str> {
    if text == "none" {
        Ok(Limit::None)
    } else {
        text.parse().map(Limit::At).map_err(|_| "expected a number, or `none`")
    }
}

fn grid(text: &str) -> Result<GridSize, &'static str> {
    let fixed = || {
        let (width, height) = text.split_once(['x', 'X', '×'])?;
        Some(GridSize::Fixed(width.parse().ok()?, height.parse().ok()?))
    };
    if text == "source" {
        Ok(GridSize::Source)
    } else {
        fixed().ok_or("expected `source`, or a size such as `80x25`, at least `1x1`")
    }
}

impl Language {
    pub fn options(&self) -> Options {
        let Self { dialect, max_steps, max_output, grid, cells, memory, .. } = *self;
        let has = |wanted| self.allow.contains(&wanted) || self.allow.contains(&Permission::All);
        let [files, commands, environment] =
            [Permission::Files, Permission::Commands, Permission::Environment].map(has);
        Options { dialect, max_steps, max_output, grid, cells, memory, allow: Allow { files, commands, environment } }
    }

    /// These options, and where they are silent, those typed in `text`, with the arguments that follow its `--`.
    /// The error says what is wrong with the text.
    pub fn over(&self, text: &str) -> Result<(Self, Vec<OsString>), String> {
        let words = shlex::split(&text.replace('\r', "\n")).ok_or("a quote is not closed")?;
        let first_line =
            |error: clap::Error| error.to_string().lines().take(1).collect::<String>().replace("error: ", "");
        let Flags { language: typed, arguments } = Flags::try_parse_from(words).map_err(first_line)?;
        if !typed.allow.is_empty() {
            return Err("only the command line can `--allow`".into());
        }
        let language = Self {
            dialect: self.dialect.or(typed.dialect),
            max_steps: self.max_steps.or(typed.max_steps),
            max_output: self.max_output.or(typed.max_output),
            grid: self.grid.or(typed.grid),
            cells: self.cells.or(typed.cells),
            memory: self.memory.or(typed.memory),
            allow: self.allow.clone(),
            quiet: self.quiet || typed.quiet,
        };
        Ok((language, arguments))
    }

    /// The options as they would be typed, each after a space.
    pub fn flags(&self) -> String {
        fn name(value: impl ValueEnum) -> Option<String> {
            Some(value.to_possible_value()?.get_name().into())
        }
        let limit = |limit| match limit {
            Limit::None => "none".into(),
            Limit::At(n) => n.to_string(),
        };
        let grid = |grid| match grid {
            GridSize::Source => "source".into(),
            GridSize::Fixed(width, height) => format!("{width}x{height}"),
        };
        let values = [
            ("dialect", self.dialect.and_then(name)),
            ("max-steps", self.max_steps.map(limit)),
            ("max-output", self.max_output.map(limit)),
            ("grid", self.grid.map(grid)),
            ("cells", self.cells.and_then(name)),
            ("memory", self.memory.and_then(name)),
            (
                "allow",
                self.allow.iter().filter_map(|&permission| name(permission)).reduce(|list, name| list + "," + &name),
            ),
        ];
        values.into_iter().filter_map(|(flag, value)| Some(format!(" --{flag} {}", value?))).collect()
    }
}
