//! An instruction that the fallback runs for native code: what it may change, and where it is likely to lead.
//!
//! The runtime checks both, so a wrong guess here costs only an exit.

use super::stacks::OFFSET_BITS;
use crate::common::abi::{MAY_WRITE_CELLS, Register};
use crate::common::funge98::fingerprints::Fingerprint::{self, Indv, Jstr, Null, Orth, Strn, Subr, Toys};
use crate::common::funge98::fingerprints::{self, Letters};
use crate::common::vector::Vector;
use crate::geometry::{Address, Direction, State};
use crate::ir::{Builder, End};
use crate::trace::blocks::{Given, Next, Site, Tracer, Ways};
use crate::trace::{Finding, Instruction};

const STACK_BITS: u64 = OFFSET_BITS | Register::Level.bit();
const LETTER_BITS: u64 = Register::Letters0.bit() | Register::Letters1.bit() | Register::Letters2.bit();
/// The most values in a fingerprint's name that are looked at.
const MAX_NAME: i64 = 8;

impl Tracer<'_, '_> {
    pub(super) fn call(&mut self, builder: &mut Builder, site: Site, byte: u8) -> Next {
        let mut ways = self.ways_after(builder, site, byte);
        let repeated = if byte == b'k' { self.repeated(builder, site) } else { None };
        ways.extend(repeated.map(|(pos, _)| State { pos, ..site.state }));
        let may = self.effects(repeated.map_or(byte, |(_, byte)| byte));
        ways.sort_unstable();
        ways.dedup();

        let registers = may & !MAY_WRITE_CELLS;
        let mut cases = Vec::new();
        for state in ways {
            let target = match registers {
                1.. if state == site.onwards() => self.block_given(state, vec![Given::Changed(registers)]),
                _ if state == site.reflected() => self.block_given(state, vec![Given::Reflected]),
                _ => self.block_at(state),
            };
            cases.push((self.graph.number(state).into(), target));
        }
        builder.count_steps(0, &[self.graph.grid.byte(site.pos)]);
        Next::End(End::Call { at: site.onwards(), instruction: byte, may, cases })
    }

    fn effects(&self, byte: u8) -> u64 {
        let writes = match byte {
            b'{' | b'}' => return STACK_BITS,
            b'(' | b')' => return LETTER_BITS,
            b'A'..=b'Z' => match (self.guess.letters.get(byte), byte) {
                (Some(Subr), b'A' | b'O') => return LETTER_BITS,
                (Some(Strn | Jstr | Orth), b'P') | (Some(Indv), b'P' | b'W') => true,
                (Some(Toys), _) => b"CFJKMOQSUV".contains(&byte),
                _ => false,
            },
            _ => b"pis".contains(&byte),
        };
        if writes { MAY_WRITE_CELLS } else { 0 }
    }

    /// It also updates the guess. Most programs do not expect to reflect, and tracing that way would only run backwards
    /// through their code. Those that do have a bridge before the instruction.
    fn ways_after(&mut self, builder: &mut Builder, site: Site, byte: u8) -> Vec<State> {
        let delta = site.state.direction.delta();
        let bridge =
            self.graph.on_torus(Address::from(site.state.pos) - delta).filter(|&pos| self.graph.grid.byte(pos) == b'#');
        let usual = [site.onwards()].into_iter().chain(bridge.map(|_| site.reflected())).collect();
        let allow = self.graph.rules.allow;
        match byte {
            b'q' | b'j' | b's' => Vec::new(),
            b't' => vec![site.onwards(), site.reflected()],
            b'x' => self.landings(builder, site),
            b'i' | b'o' if !allow.files => self.refused(site, byte),
            b'=' if !allow.commands => self.refused(site, byte),
            b'(' | b')' => self.load(builder, site, byte == b'(').map_or(usual, |way| vec![way]),
            b'{' => {
                self.guess_after_begin(site);
                vec![site.onwards()]
            }
            b'}' | b'u' if !matches!(&self.ways, Ways::Followed(course) if course.has_blocks) => vec![site.reflected()],
            b'}' => {
                self.guess_after_end(site);
                usual
            }
            b'k' => match self.repeated(builder, site).map(|(_, byte)| byte) {
                Some(b'>' | b'<' | b'^' | b'v' | b'[' | b']' | b'r' | b'w' | b'_' | b'|' | b'?') => {
                    Direction::ALL.map(|way| site.heading(way)).into()
                }
                _ => usual,
            },
            b'A'..=b'Z' => self.ways_after_letter(site, byte).unwrap_or(usual),
            _ => usual,
        }
    }

    fn refused(&mut self, site: Site, byte: u8) -> Vec<State> {
        self.findings.push((site.pos, Finding::Refused(byte)));
        vec![site.reflected()]
    }

    /// `None` for one that does not move the pointer.
    fn ways_after_letter(&mut self, site: Site, letter: u8) -> Option<Vec<State>> {
        let moved =
            |by: Vector| self.graph.on_torus(Address::from(site.pos) + by).map(|pos| State { pos, ..site.onwards() });
        Some(match (self.guess.letters.get(letter), letter) {
            (None, _) => {
                self.findings.push((site.pos, Finding::Unbound(letter)));
                let may_be_bound = matches!(&self.ways, Ways::Followed(course) if course.may_bind(letter));
                [site.reflected()].into_iter().chain(may_be_bound.then(|| site.onwards())).collect()
            }
            (Some(Null), _) | (Some(Toys), b'Z') => vec![site.reflected()],
            (Some(Toys), b'T' | b'U') | (Some(Orth), b'V' | b'W') => Direction::ALL.map(|way| site.heading(way)).into(),
            (Some(Toys), b'X' | b'Y') => Vec::from_iter(moved(Vector::CARDINAL[usize::from(letter - b'X')])),
            (Some(Orth), b'Z') => [site.onwards()].into_iter().chain(moved(site.state.direction.delta())).collect(),
            (Some(Orth), b'X' | b'Y') | (Some(Subr), b'J') => Vec::new(),
            (Some(Subr), b'R') => self.returns(),
            (Some(Subr), b'C') => {
                self.note_return(site);
                // Native code cannot come back here by itself, but the fallback can come back after it.
                vec![site.onwards()]
            }
            (Some(Subr), _) => {
                self.guess.letters.set(Letters::RELATIVE, (letter == b'O').then_some(Subr));
                return None;
            }
            _ => return None,
        })
    }

    /// The way after `(` or `)`, if the name is a constant.
    fn load(&mut self, builder: &mut Builder, site: Site, is_load: bool) -> Option<State> {
        let id = self.constant_name(builder);
        let known = id.and_then(Fingerprint::with_id);
        let letters = known.map_or(&b""[..], Fingerprint::letters);
        letters.iter().for_each(|&letter| self.guess.letters.set(letter, known.filter(|_| is_load)));
        if let Some(&(_, seen)) = self.profile.contexts.get(&site.pos) {
            self.guess.letters = seen;
        }
        if let (true, Ways::Followed(course)) = (is_load, &mut self.ways) {
            course.note_bound(if id.is_some() { letters } else { Null.letters() });
        }

        if known.is_none() && is_load {
            self.findings.extend(self.failed_load(builder).map(|finding| (site.pos, finding)));
        }
        id?;
        Some(if known.is_some() { site.onwards() } else { site.reflected() })
    }

    /// Only four letters or digits count as a name, since a way that runs backwards makes one of anything.
    fn failed_load(&self, builder: &mut Builder) -> Option<Finding> {
        let count = Some(self.constant(builder, 0)?).filter(|&count| count < b'0'.into());
        let mut name = [0; 4];
        for (letter, depth) in name.iter_mut().zip(count.iter().len()..) {
            *letter = u8::try_from(self.constant(builder, depth)?).ok().filter(u8::is_ascii_alphanumeric)?;
        }
        Some(Finding::FailedLoad { name, count })
    }

    fn constant_name(&self, builder: &mut Builder) -> Option<i64> {
        let count = self.constant(builder, 0).filter(|count| (0..=MAX_NAME).contains(count))?;
        let name: Option<Vec<i64>> = (1..=count as usize).map(|depth| self.constant(builder, depth)).collect();
        Some(fingerprints::id(name?.into_iter()))
    }

    /// Where a pointer that flies will have a state again. The fallback can come back after that.
    fn landings(&mut self, builder: &mut Builder, site: Site) -> Vec<State> {
        let (Some(y), Some(x)) = (self.constant(builder, 0), self.constant(builder, 1)) else { return Vec::new() };
        for (pos, value) in self.flight(site.pos, Vector::new(x, y)) {
            let ways = match Instruction::decode(value, false, &self.graph.rules) {
                Instruction::Turn(way) => vec![way],
                Instruction::Branch(ways) => ways.into(),
                _ => continue,
            };
            return ways.into_iter().map(|direction| State { pos, direction, quoted: false }).collect();
        }
        Vec::new()
    }
}
