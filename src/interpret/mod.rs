//! The reference interpreter: plain, slow, and the oracle for everything else.
//!
//! The interpreter shares the grid, the geometry, the dialect table, the limits and the random generator with the
//! compiler, but no instruction's code: an oracle could not catch a bug in code that it shared. Befunge-98's machine is
//! also the fallback of executables, so Mycology and cfunge check it instead. The tracer takes only the machine's
//! tables of fingerprints and numerals.

mod befunge93;
mod befunge98;
mod befungulator;
mod console;
mod effects;
mod outside;
mod playfield;
mod reflection;

pub use befunge98::Funge;
pub use befungulator::Calculator;
pub use console::{Console, Streams};
pub use effects::{Effect, Reply};
pub use playfield::Playfield;
pub use reflection::Reflection;

use crate::common::messages;
use crate::common::vector::Vector;
use crate::dialect::{Dialect, Rules};
use crate::error::Error;
use crate::geometry::{Address, Direction, Pos, Size, State};
use crate::source::Source;
use std::collections::TryReserveError;
use std::ffi::OsString;
use std::io;

/// Why a run ended.
#[derive(Debug)]
pub enum Stop {
    End,
    /// The program ran `q`, with this status.
    Quit(u8),
    StepLimit(u64),
    OutputLimit(u64),
    DivisionByZero(Pos),
    StackOverflow,
    OutOfMemory,
    /// The cells outside the torus have reached their memory limit.
    MemoryLimit,
    /// Befunge-98's space, stacks and pointers have reached their memory limit.
    SpaceLimit,
    Lost {
        cell: Address,
        delta: Vector,
    },
    /// Befungulator reached `X` after an expression that first went wrong at this cell.
    Malformed(Pos),
    Input(io::Error),
    Output(io::Error),
    /// The console gave up waiting for input, or performs no effects.
    Interrupted,
}

/// How an interpreted program ended, short of an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ending {
    /// The program ended by itself, or its output was closed.
    Finished,
    /// The program reached this limit on its steps.
    StepLimit(u64),
    /// The program reached this limit on its output.
    OutputLimit(u64),
    /// The program ended with Befunge-98's `q`, which chose this status.
    Quit(u8),
}

impl Ending {
    /// The exit status that an executable would have.
    pub fn status(self) -> u8 {
        if let Self::Quit(status) = self { status } else { 0 }
    }
}

impl From<TryReserveError> for Stop {
    fn from(_: TryReserveError) -> Self {
        Self::OutOfMemory
    }
}

impl Stop {
    pub fn into_ending(self) -> Result<Ending, Error> {
        match self {
            Self::End => Ok(Ending::Finished),
            Self::Quit(status) => Ok(Ending::Quit(status)),
            Self::Output(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(Ending::Finished),
            Self::StepLimit(limit) => Ok(Ending::StepLimit(limit)),
            Self::OutputLimit(limit) => Ok(Ending::OutputLimit(limit)),
            Self::DivisionByZero(pos) => Err(Error::Run(format!("{}{pos}", messages::ZERO_DIVISOR_ERROR))),
            Self::StackOverflow => Err(Error::Run(messages::STACK_OVERFLOW_ERROR.into())),
            Self::OutOfMemory => Err(Error::Run(messages::OUT_OF_MEMORY_ERROR.into())),
            Self::MemoryLimit => Err(Error::Run(messages::MEMORY_LIMIT_ERROR.into())),
            Self::SpaceLimit => Err(Error::Run(messages::SPACE_LIMIT_ERROR.into())),
            Self::Lost { cell, delta } => {
                let [a, b, c, d, e] = messages::LOST_POINTER_ERROR;
                Err(Error::Run(format!("{a}{}{b}{}{c}{}{d}{}{e}", cell.x, cell.y, delta.x, delta.y)))
            }
            Self::Malformed(pos) => Err(Error::Run(format!("malformed expression at cell {pos}"))),
            Self::Input(error) => Err(Error::io("read the input")(error)),
            Self::Output(error) => Err(Error::io("write the output")(error)),
            Self::Interrupted => Err(Error::Interrupted),
        }
    }
}

/// A value other than 0 that the `p` at `put` wrote outside the torus, where there are no cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LostWrite {
    pub put: Pos,
    pub address: Address,
}

/// A problem that a run reports once, without stopping.
#[derive(Clone, Copy, PartialEq)]
pub enum Warning {
    LostWrite(LostWrite),
    /// An instruction that is not allowed, and its cell.
    Refused(u8, Address),
    /// Befunge-98's `&` has skipped the sign of a number. The machine reports each time, and a console shows the first.
    SkippedMinus,
}

impl Warning {
    /// The warning on one line, without its `warning:` label.
    pub fn message(self) -> String {
        self.to_string().trim_start_matches("warning: ").lines().map(str::trim).collect::<Vec<_>>().join("; ")
    }
}

/// The text is the same as an executable prints.
impl std::fmt::Display for Warning {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match *self {
            Self::LostWrite(LostWrite { put, address }) => {
                let [a, b, c, d, e] = messages::LOST_WRITE;
                write!(f, "{a}{}{b}{}{c}{}{d}{}{e}", put.x, put.y, address.x, address.y)
            }
            Self::SkippedMinus => f.write_str(messages::MINUS_WARNING),
            Self::Refused(instruction, cell) => {
                let [a, b, c] = messages::refusal(instruction);
                write!(f, "{a}{}{b}{}{c}", cell.x, cell.y)
            }
        }
    }
}

/// The cell that the next step runs, in any language.
#[derive(Clone, Copy)]
pub struct Upcoming {
    pub cell: Address,
    pub delta: Vector,
    pub quoted: bool,
    pub value: i64,
}

impl Upcoming {
    /// The state on the torus. `None` if the pointer flies, or is outside the torus.
    #[inline]
    pub fn state(self, torus: Size) -> Option<State> {
        let state = State::new(torus.locate(self.cell.x, self.cell.y)?, Direction::of(self.delta)?);
        Some(State { quoted: self.quoted, ..state })
    }

    /// A direction's name, or else the delta.
    pub fn heading(self) -> String {
        Direction::of(self.delta).map_or_else(|| self.delta.to_string(), |direction| direction.name().into())
    }
}

/// Checks that `bytes` can be allocated, with room to spare for reporting an error. Call this before `clone` or
/// `Rc::new`, which abort if memory runs out.
pub fn ensure_room(bytes: usize) -> Result<(), Stop> {
    const FOR_AN_ERROR: usize = 64 << 10;
    Ok(std::hint::black_box(&mut Vec::<u8>::new()).try_reserve(bytes + FOR_AN_ERROR)?)
}

/// The whole state of a run, apart from its console. Befunge-98 keeps its cells, stacks and pointers in `funge`, so
/// code that serves every language must use the methods, not the fields.
#[derive(Clone, PartialEq)]
pub struct Machine<'a> {
    pub field: Playfield<'a>,
    pub stack: Vec<i64>,
    pub state: State,
    pub steps: u64,
    pub printed: u64,
    /// The address that the last step wrote to. If it wrote several cells, this is the last.
    pub written: Option<Address>,
    /// The first write that was lost, unless `--memory torus` says to lose writes silently.
    pub lost_write: Option<LostWrite>,
    /// The next byte of input, while `&` has met it and cannot get past it.
    pub stuck_at: Option<u8>,
    pub calculator: Calculator,
    pub funge: Option<Box<Funge<'a>>>,
    random: u64,
}

impl<'a> Machine<'a> {
    /// `random` is the generator's first state.
    pub fn new(source: &'a Source, random: u64) -> Self {
        Self {
            field: Playfield::new(source),
            stack: Vec::new(),
            state: State::default(),
            steps: 0,
            printed: 0,
            written: None,
            lost_write: None,
            stuck_at: None,
            calculator: Calculator::default(),
            funge: source.rules.is_befunge98().then(|| Funge::new(source, random).into()),
            random,
        }
    }

    /// Gives `y` these arguments, and the environment if that is allowed, as a real run needs.
    pub fn invoked_with(mut self, arguments: &[OsString]) -> Self {
        if let Some(funge) = &mut self.funge {
            funge.arguments = funge
                .arguments
                .iter()
                .cloned()
                .chain(arguments.iter().map(|word| word.as_encoded_bytes().into()))
                .collect();
            let variables = std::env::vars_os().filter(|_| funge.machine.globals.settings.allows_environment);
            funge.variables = variables
                .map(|(name, value)| [name.as_encoded_bytes(), b"=", value.as_encoded_bytes()].concat())
                .collect();
        }
        self
    }

    /// The cell that the next step runs. Once the run has ended, this is the cell that ran last. For a lost pointer, it
    /// is the blank straight ahead.
    #[inline(always)]
    pub fn upcoming(&self) -> Upcoming {
        let Some(funge) = &self.funge else {
            let State { pos, direction, quoted, .. } = self.state;
            return Upcoming { cell: pos.into(), delta: direction.delta(), quoted, value: self.field.get(pos) };
        };
        let pointer = funge.machine.pointer();
        let (cell, value) = match funge.has_ended {
            true => (pointer.at, funge.machine.space.get(pointer.at)),
            false => funge.machine.upcoming().unwrap_or_else(|| (pointer.ahead(), b' '.into())),
        };
        Upcoming { cell, delta: pointer.delta, quoted: pointer.quoted, value }
    }

    #[inline]
    pub fn read(&self, address: Address) -> i64 {
        self.funge.as_ref().map_or_else(|| self.field.read(address), |funge| funge.machine.space.get(address))
    }

    /// Whether `p` can keep a value there.
    #[inline]
    pub fn has_cell(&self, address: Address) -> bool {
        self.funge.is_some() || self.field.has_cell(address)
    }

    /// The most memory that a clone can take, once it shares no pages with this machine.
    pub fn bytes_used(&self) -> usize {
        let of_funge = |funge: &Funge| funge.machine.globals.memory.used() + funge.machine.space.cells.bytes_used();
        let cells = self.funge.as_deref().map_or(0, of_funge) + self.field.bytes_used();
        8 * self.stack().len() + cells + self.calculator.bytes_used()
    }

    /// The top stack of the pointer that runs next.
    #[inline]
    pub fn stack(&self) -> &[i64] {
        self.funge.as_ref().map_or(&self.stack, |funge| funge.machine.pointer().stacks.values())
    }

    #[inline]
    pub fn peek(&self, depth: usize) -> i64 {
        self.stack().iter().nth_back(depth).copied().unwrap_or(0)
    }

    /// The address that a `g` or `p` would use now.
    pub fn address_on_top(&self) -> Address {
        let offset = self.funge.as_ref().map_or(Vector::ZERO, |funge| funge.machine.pointer().offset);
        Address::new(self.peek(1), self.peek(0)) + offset
    }

    pub fn rules(&self) -> &'a Rules {
        &self.field.source.rules
    }

    /// The limit that keeps the next step from being taken, if one does.
    pub fn reached_limit(&self) -> Option<Stop> {
        match (self.rules().max_output, self.rules().max_steps) {
            (Some(limit), _) if self.printed >= limit => Some(Stop::OutputLimit(limit)),
            (_, Some(limit)) if self.steps >= limit => Some(Stop::StepLimit(limit)),
            _ => None,
        }
    }

    /// Executes one cell. After an `Err` the machine must not be stepped again.
    #[inline(always)]
    pub fn step(&mut self, console: &mut impl Console) -> Result<(), Stop> {
        self.step_with(console, |_, _| Ok(()))
    }

    /// Like `step`, but lets `look` see the cell and the machine before the cell runs, unless a limit refuses the step.
    /// Asking for `upcoming` first would search for the cell twice.
    #[inline(always)]
    pub fn step_with<T>(
        &mut self,
        console: &mut impl Console,
        look: impl FnOnce(&Self, Upcoming) -> Result<T, Stop>,
    ) -> Result<T, Stop> {
        if let Some(stop) = self.reached_limit() {
            return Err(stop);
        }
        self.steps += 1;
        self.written = None;
        if self.funge.is_some() {
            return self.step_befunge98(console, look);
        }
        let next = self.upcoming();
        let seen = look(self, next)?;
        match self.rules().dialect {
            Dialect::Befungulator => self.step_befungulator(console)?,
            _ => self.step_befunge93(next.value, console)?,
        }
        Ok(seen)
    }

    pub fn run(&mut self, console: &mut impl Console) -> Stop {
        loop {
            if let Err(stop) = self.step(console) {
                return stop;
            }
        }
    }

    fn print(&mut self, bytes: &[u8], console: &mut impl Console) -> Result<(), Stop> {
        let max_output = self.rules().max_output;
        print(bytes, &mut self.printed, max_output, console)
    }
}

fn print(bytes: &[u8], printed: &mut u64, max_output: Option<u64>, console: &mut impl Console) -> Result<(), Stop> {
    let limit = max_output.unwrap_or(u64::MAX);
    let allowed = (limit - *printed).min(bytes.len() as u64);
    console.write(&bytes[..allowed as usize])?;
    *printed += allowed;
    if *printed == limit { Err(Stop::OutputLimit(limit)) } else { Ok(()) }
}

impl std::fmt::Display for Ending {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let [stopped, limit_of, reached] = messages::LIMIT_REACHED;
        match self {
            Self::Finished => f.write_str("the program has ended"),
            Self::Quit(status) => write!(f, "the program has quit, with status {status}"),
            Self::StepLimit(limit) => write!(f, "{stopped}step{limit_of}{limit}{reached}"),
            Self::OutputLimit(limit) => write!(f, "{stopped}output{limit_of}{limit}{reached}"),
        }
    }
}
