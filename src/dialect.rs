//! Each dialect as one row of rules, and the options that override them.

use crate::error::Error;
use crate::machine::{BLANK, Settings};
use std::num::NonZeroU32;

/// A language that befc compiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Dialect {
    /// Befunge-93 as real programs need it: 64-bit cells, on a torus that grows to fit
    #[cfg_attr(feature = "cli", value(alias = "93"))]
    Befunge93,
    /// The original interpreter, bef 2.25: byte cells, 80x25
    Bef,
    /// CodeSignal's "befunge93" task: at most 100,000 steps and 100 bytes of output
    Codesignal,
    /// The grid calculator of PEG Judge's "Befungulator"
    Befungulator,
    /// Befunge-98, as its specification has it
    #[cfg_attr(feature = "cli", value(aliases = ["98", "funge98"]))]
    Befunge98,
    /// Befunge-98 as cfunge runs it, and so code.golf
    Cfunge,
}

impl Dialect {
    pub(crate) fn is_befunge98(self) -> bool {
        matches!(self, Self::Befunge98 | Self::Cfunge)
    }
}

/// What a Befunge-98 program may touch beside its input and output. By default, nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Allow {
    /// `i` and `o` read and write files.
    pub files: bool,
    /// `=` runs commands.
    pub commands: bool,
    /// `y` lists the environment's variables.
    pub environment: bool,
}

/// What a cell keeps of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Cells {
    /// All of it
    I64,
    /// The low byte, signed
    I8,
    /// The low byte, unsigned
    U8,
}

impl Cells {
    /// A cell keeps `((value + bias) & mask) - bias`.
    pub(crate) fn bias_and_mask(self) -> (i64, i64) {
        match self {
            Self::I64 => (0, -1),
            Self::I8 => (128, 255),
            Self::U8 => (0, 255),
        }
    }

    pub(crate) fn narrow(self, value: i64) -> i64 {
        match self {
            Self::I64 => value,
            Self::I8 => (value as i8).into(),
            Self::U8 => (value as u8).into(),
        }
    }
}

/// What lies outside the torus.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Memory {
    /// Nothing: `g` reads 0, and `p` stores nothing
    Torus,
    /// A cell for every address. They start as 0, and are never executed
    Unbounded,
}

/// A bound on steps or on output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    /// No bound.
    None,
    /// This many steps, or bytes.
    At(u64),
}

/// The size of the torus.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum GridSize {
    /// The source's own size.
    Source,
    /// This width and height: the source is padded or cropped.
    Fixed(NonZeroU32, NonZeroU32),
}

/// The language options. Whatever is `None` comes from the dialect, and that from the file's form.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// `--dialect`
    pub dialect: Option<Dialect>,
    /// `--max-steps`
    pub max_steps: Option<Limit>,
    /// `--max-output`
    pub max_output: Option<Limit>,
    /// `--grid`
    pub grid: Option<GridSize>,
    /// `--cells`
    pub cells: Option<Cells>,
    /// `--memory`. `None` is the torus too, but executables then report the first write that they lose.
    pub memory: Option<Memory>,
    /// `--allow`
    pub allow: Allow,
}

impl Options {
    /// The name of the first given option that applies only to a torus.
    pub(crate) fn about_the_torus(&self) -> Option<&'static str> {
        let given =
            [("--grid", self.grid.is_some()), ("--cells", self.cells.is_some()), ("--memory", self.memory.is_some())];
        given.into_iter().find_map(|(option, is_given)| is_given.then_some(option))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Torus {
    /// 80x25, each side grown to fit the source.
    Grown,
    /// 80x25, the rest cropped.
    Classic,
    Given(GridSize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ZeroDivisor {
    PushesZero,
    /// `/` asks the user; `%` pushes zero.
    Asks,
    Fails,
}

/// What becomes of a write outside the torus.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outside {
    Kept,
    /// The write is kept, and the cell can be executed, as in Befunge-98. Cells start as blanks.
    Space,
    Lost,
    /// The write is lost, and the first such write causes a warning.
    LostWithAWarning,
}

impl Outside {
    pub fn has_cells(self) -> bool {
        matches!(self, Self::Kept | Self::Space)
    }

    /// What `g` finds where nothing was written.
    pub fn blank(self) -> i64 {
        if self == Self::Space { BLANK } else { 0 }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Rules {
    pub dialect: Dialect,
    pub torus: Torus,
    pub cells: Cells,
    /// Whether `g p ? & ~` are instructions.
    pub full_instruction_set: bool,
    pub zero_divisor: ZeroDivisor,
    /// What `~` keeps of a byte.
    pub input: Cells,
    pub max_steps: Option<u64>,
    pub max_output: Option<u64>,
    pub outside: Outside,
    pub allow: Allow,
    /// Whether a program can ask how deep its stack is. If not, code may leave zeros under it that were never pushed.
    pub has_exact_depth: bool,
    /// Whether there is a stack of stacks, and the registers that go with it: the storage offset and the bindings.
    pub has_stack_of_stacks: bool,
    /// Whether a read at the end of the input reflects, and does not push -1.
    pub reads_reflect: bool,
    /// Whether a blank, and any other value that is no instruction, takes a step that does nothing.
    /// Otherwise a blank takes no step, and the others reflect.
    pub has_inert_cells: bool,
}

impl Rules {
    #[rustfmt::skip]
    fn of(dialect: Dialect) -> Self {
        use {Cells::*, ZeroDivisor::*};
        let source = Torus::Given(GridSize::Source);
        let (torus, cells, full_instruction_set, zero_divisor, input, max_steps, max_output) = match dialect {
            Dialect::Befunge93 =>    (Torus::Grown,   I64, true,  PushesZero, I64, None,          None),
            Dialect::Bef =>          (Torus::Classic, I8,  true,  Asks,       I8,  None,          None),
            Dialect::Codesignal =>   (source,         I64, false, Fails,      I64, Some(100_000), Some(100)),
            Dialect::Befungulator => (source,         I64, false, Fails,      I64, None,          None),
            Dialect::Befunge98 =>    (source,         I64, true,  PushesZero, I64, None,          None),
            Dialect::Cfunge =>       (source,         I64, true,  PushesZero, I64, None,          None),
        };
        let is_befunge98 = dialect.is_befunge98();
        Self {
            dialect, torus, cells, full_instruction_set, zero_divisor, input, max_steps, max_output,
            outside: if is_befunge98 { Outside::Space } else { Outside::LostWithAWarning },
            allow: Allow::default(),
            has_exact_depth: is_befunge98,
            has_stack_of_stacks: is_befunge98,
            reads_reflect: is_befunge98,
            has_inert_cells: !is_befunge98,
        }
    }

    pub fn new(dialect: Dialect, options: &Options) -> Result<Self, Error> {
        let limits = [("--max-steps", options.max_steps.is_some()), ("--max-output", options.max_output.is_some())];
        let limit = limits.into_iter().find_map(|(option, is_given)| is_given.then_some(option));
        match (limit.or(options.about_the_torus()), options.about_the_torus()) {
            (Some(option), _) if dialect == Dialect::Befungulator => return Err(Error::UnsupportedOption(option)),
            (_, Some(option)) if dialect.is_befunge98() => return Err(Error::NoTorus(option)),
            _ => {}
        }
        let limit = |given: Option<Limit>, default: Option<u64>| match given {
            None => default,
            Some(Limit::None) => None,
            Some(Limit::At(n)) => Some(n),
        };
        let rules = Self::of(dialect);
        Ok(Self {
            torus: options.grid.map_or(rules.torus, Torus::Given),
            cells: options.cells.unwrap_or(rules.cells),
            max_steps: limit(options.max_steps, rules.max_steps),
            max_output: limit(options.max_output, rules.max_output),
            outside: match options.memory {
                None => rules.outside,
                Some(Memory::Torus) => Outside::Lost,
                Some(Memory::Unbounded) => Outside::Kept,
            },
            allow: if dialect.is_befunge98() { options.allow } else { rules.allow },
            ..rules
        })
    }

    pub fn is_unbounded(&self) -> bool {
        self.outside.has_cells()
    }

    pub fn is_befunge98(&self) -> bool {
        self.dialect.is_befunge98()
    }

    pub fn settings(&self) -> Settings {
        let Allow { files: allows_files, commands: allows_commands, environment: allows_environment } = self.allow;
        Settings { allows_files, allows_commands, allows_environment, follows_cfunge: self.dialect == Dialect::Cfunge }
    }

    pub fn is_befungulator(&self) -> bool {
        self.dialect == Dialect::Befungulator
    }
}
