//! The reference interpreter: plain, slow, and the oracle for everything else.
//!
//! It shares the grid, the geometry, the dialect table, the limits and the random generator with the compiler,
//! and no instruction's meaning: an oracle that shared that could not catch its bugs.

mod befunge;
mod befungulator;
mod console;
mod outside;
mod playfield;

pub use befungulator::Calculator;
pub use console::{Console, Streams};
pub use playfield::Playfield;

use crate::common::messages;
use crate::dialect::Rules;
use crate::error::Error;
use crate::geometry::{Address, Pos, State};
use crate::source::Source;
use std::collections::TryReserveError;
use std::io;

/// Why a run ended.
#[derive(Debug)]
pub enum Stop {
    End,
    StepLimit(u64),
    OutputLimit(u64),
    DivisionByZero(Pos),
    StackOverflow,
    OutOfMemory,
    /// The cells outside the torus have taken all that they may.
    MemoryLimit,
    /// Befungulator reached `X` after an expression that first went wrong at this cell.
    Malformed(Pos),
    Input(io::Error),
    Output(io::Error),
    /// The console gave up waiting for input.
    Interrupted,
}

/// How an interpreted program ended, short of an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ending {
    /// It ended by itself, or its output was closed.
    Finished,
    /// It reached this limit on its steps.
    StepLimit(u64),
    /// It reached this limit on its output.
    OutputLimit(u64),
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
            Self::Output(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(Ending::Finished),
            Self::StepLimit(limit) => Ok(Ending::StepLimit(limit)),
            Self::OutputLimit(limit) => Ok(Ending::OutputLimit(limit)),
            Self::DivisionByZero(pos) => Err(Error::Run(format!("{}{pos}", messages::ZERO_DIVISOR_ERROR))),
            Self::StackOverflow => Err(Error::Run(messages::STACK_OVERFLOW_ERROR.into())),
            Self::OutOfMemory => Err(Error::Run(messages::OUT_OF_MEMORY_ERROR.into())),
            Self::MemoryLimit => Err(Error::Run(messages::MEMORY_LIMIT_ERROR.into())),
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

/// The warning, in the words of executables.
impl std::fmt::Display for LostWrite {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let ([a, b, c, d, e], Self { put, address }) = (messages::LOST_WRITE, self);
        write!(f, "{a}{}{b}{}{c}{}{d}{}{e}", put.x, put.y, address.x, address.y)
    }
}

/// The whole state of a run, apart from its console.
#[derive(Clone, PartialEq)]
pub struct Machine<'a> {
    pub field: Playfield<'a>,
    pub stack: Vec<i64>,
    pub state: State,
    pub steps: u64,
    pub printed: u64,
    /// The address that the last step used, if it was a `g` or a `p`.
    pub accessed: Option<Address>,
    /// The first write that was lost, unless `--memory torus` asked for that.
    pub lost_write: Option<LostWrite>,
    /// The next byte of input, while `&` has met it and cannot get past it.
    pub stuck_at: Option<u8>,
    pub calculator: Calculator,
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
            accessed: None,
            lost_write: None,
            stuck_at: None,
            calculator: Calculator::default(),
            random,
        }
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
    #[inline]
    pub fn step(&mut self, console: &mut impl Console) -> Result<(), Stop> {
        if let Some(stop) = self.reached_limit() {
            return Err(stop);
        }
        self.steps += 1;
        self.accessed = None;
        if self.rules().is_befungulator() { self.step_befungulator(console) } else { self.step_befunge(console) }
    }

    pub fn run(&mut self, console: &mut impl Console) -> Stop {
        loop {
            if let Err(stop) = self.step(console) {
                return stop;
            }
        }
    }

    fn print(&mut self, bytes: &[u8], console: &mut impl Console) -> Result<(), Stop> {
        let limit = self.rules().max_output.unwrap_or(u64::MAX);
        let allowed = (limit - self.printed).min(bytes.len() as u64);
        console.write(&bytes[..allowed as usize])?;
        self.printed += allowed;
        if self.printed == limit { Err(Stop::OutputLimit(limit)) } else { Ok(()) }
    }
}

impl std::fmt::Display for Ending {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let [stopped, limit_of, reached] = messages::LIMIT_REACHED;
        match self {
            Self::Finished => f.write_str("the program has ended"),
            Self::StepLimit(limit) => write!(f, "{stopped}step{limit_of}{limit}{reached}"),
            Self::OutputLimit(limit) => write!(f, "{stopped}output{limit_of}{limit}{reached}"),
        }
    }
}
