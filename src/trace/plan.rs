//! Which value, or values, each cell is traced as.
//!
//! A *fixed* cell has one, the source's, and so has a *patched* cell: what the warm-up saw the program write
//! there. The runtime watches both. A *volatile* cell is loaded and tested where it runs, and needs no watch.

use super::Instruction;
use crate::budgets::{Budgets, MAX_CASES};
use crate::common::funge98::BLANK;
use crate::geometry::{Pos, State};
use crate::ir::is_inert;
use crate::profile::Profile;
use crate::source::Source;
use rustc_hash::{FxHashMap, FxHashSet};

pub struct Plan<'a> {
    pub source: &'a Source,
    pub max_states: usize,
    /// The cells that are traced as one other byte than the source's.
    pub patched: FxHashMap<Pos, u8>,
    /// With the values that each is known to take, likeliest first.
    volatile: FxHashMap<Pos, Vec<i64>>,
    /// The volatile cells that have a case for every instruction.
    wildcards: FxHashSet<Pos>,
    /// Whether Befunge-98's storage offset is guessed, and not loaded where it is used.
    pub guesses_offset: bool,
    /// For each cell, whether it is patched or volatile.
    is_changed: Vec<bool>,
}

pub enum TracedAs {
    Value(i64),
    /// One case for each exact value, then one for a whole class.
    Cases(Vec<i64>, Option<Class>),
}

/// Values that one piece of code can serve.
#[derive(Clone, Copy, PartialEq)]
pub enum Class {
    /// In a string, all but the quote.
    Text,
    Digit,
    /// No instruction.
    Inert,
}

impl<'a> Plan<'a> {
    /// Every cell as the source has it.
    pub fn literal(source: &'a Source) -> Self {
        Self {
            source,
            max_states: Budgets::default().states,
            patched: FxHashMap::default(),
            volatile: FxHashMap::default(),
            wildcards: FxHashSet::default(),
            guesses_offset: true,
            is_changed: vec![false; source.grid.size.cells()],
        }
    }

    pub fn from_profile(source: &'a Source, profile: &Profile, max_states: usize) -> Self {
        let mut plan = Self { max_states, ..Self::literal(source) };
        for (&pos, seen) in &profile.changed_code {
            plan.is_changed[source.grid.size.index(pos)] = true;
            let ran_unchanged = profile.counts(pos).is_some_and(|counts| counts.ran_unchanged);
            match seen[..] {
                [(value, _)] if !ran_unchanged && source.rules.cells.narrow((value as u8).into()) == value => {
                    plan.patched.insert(pos, value as u8);
                }
                _ => {
                    let mut seen = seen.clone();
                    seen.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
                    plan.add_cases(pos, seen.into_iter().map(|(value, _)| value));
                    plan.make_volatile(pos, []);
                }
            }
        }
        plan
    }

    /// Makes a cell volatile, with these values among its own. Returns whether that is news.
    pub fn make_volatile(&mut self, pos: Pos, values: impl IntoIterator<Item = i64>) -> bool {
        self.is_changed[self.source.grid.size.index(pos)] = true;
        let patched = self.patched.remove(&pos).map(|byte| self.source.rules.cells.narrow(byte.into()));
        self.add_cases(pos, patched.into_iter().chain([self.source.initial(pos)]).chain(values))
    }

    /// Returns whether any was new.
    fn add_cases(&mut self, pos: Pos, values: impl Iterator<Item = i64>) -> bool {
        let known = self.volatile.entry(pos).or_default();
        let before = known.len();
        for value in values {
            if known.len() < MAX_CASES && !known.contains(&value) {
                known.push(value);
            }
        }
        known.len() > before
    }

    pub fn make_wildcard(&mut self, pos: Pos) {
        self.make_volatile(pos, []);
        self.wildcards.insert(pos);
    }

    /// Whether a value is an instruction that may take the pointer off its line.
    pub fn turns(&self, value: i64) -> bool {
        let turning: &[u8] = if self.source.rules.is_funge98() { b"<>^v_|?@[]w" } else { b"<>^v_|?@" };
        u8::try_from(value).is_ok_and(|byte| turning.contains(&byte))
    }

    /// Whether a cell is a blank of the source that has a case that turns.
    pub fn is_landing(&self, pos: Pos) -> bool {
        let Some(values) = self.volatile.get(&pos).filter(|_| self.source.grid.byte(pos) == b' ') else { return false };
        values.iter().any(|&value| self.turns(value)) && !self.wildcards.contains(&pos)
    }

    /// Each landing, with each of its values that turns.
    pub fn written_arrows(&self) -> impl Iterator<Item = (Pos, i64)> {
        let landings = self.volatile.iter().filter(|&(&pos, _)| self.is_landing(pos));
        let values = landings.flat_map(|(&pos, values)| values.iter().map(move |&value| (pos, value)));
        values.filter(|&(_, value)| self.turns(value))
    }

    /// In a string, one class serves all but the quote.
    pub fn is_wildcard(&self, state: State) -> bool {
        !state.quoted && self.wildcards.contains(&state.pos)
    }

    /// The values for which a wildcard has a case.
    pub fn instructions(&self) -> Vec<i64> {
        (32..127).filter(|&value| !is_inert(value)).collect()
    }

    pub fn is_volatile(&self, pos: Pos) -> bool {
        self.volatile.contains_key(&pos)
    }

    /// Whether a cell is a space, and fixed: the quick way over most of a large torus.
    #[inline]
    pub fn is_blank(&self, pos: Pos) -> bool {
        let index = self.source.grid.size.index(pos);
        self.source.grid.bytes[index] == b' ' && !self.is_changed[index]
    }

    #[inline]
    pub fn traced_as(&self, pos: Pos, quoted: bool) -> TracedAs {
        if !self.is_changed[self.source.grid.size.index(pos)] {
            return TracedAs::Value(self.source.initial(pos));
        }
        match self.patched.get(&pos) {
            Some(&byte) => TracedAs::Value(self.source.rules.cells.narrow(byte.into())),
            None => self.cases(&self.volatile[&pos], quoted),
        }
    }

    fn cases(&self, values: &[i64], quoted: bool) -> TracedAs {
        let class_of = |value: i64| match Instruction::decode(value, quoted, &self.source.rules) {
            Instruction::Push(BLANK) | Instruction::Nothing if self.source.rules.is_funge98() => None,
            Instruction::Push(_) if quoted => Some(Class::Text),
            Instruction::Push(_) => Some(Class::Digit),
            Instruction::Nothing => Some(Class::Inert),
            _ => None,
        };
        let classes = [Class::Text, Class::Digit, Class::Inert];
        let class = classes.into_iter().find(|&class| values.iter().any(|&value| class_of(value) == Some(class)));
        let exact = values.iter().filter(|&&value| class.is_none() || class_of(value) != class);
        TracedAs::Cases(exact.copied().collect(), class)
    }

    /// Calls `visit` with an instruction for each way in which a cell is traced, with or without a wildcard's.
    #[inline]
    pub fn for_each_instruction(&self, state: State, with_wildcards: bool, mut visit: impl FnMut(Instruction)) {
        let decode = |value: i64| Instruction::decode(value, state.quoted, &self.source.rules);
        match self.traced_as(state.pos, state.quoted) {
            _ if with_wildcards && self.is_wildcard(state) => {
                self.instructions().into_iter().map(decode).chain([Instruction::Nothing]).for_each(visit)
            }
            TracedAs::Value(value) => visit(decode(value)),
            // Every class goes straight on.
            TracedAs::Cases(exact, class) => {
                exact.into_iter().map(decode).chain(class.map(|_| Instruction::Nothing)).for_each(visit)
            }
        }
    }
}

#[test]
fn each_value_gets_one_case_and_the_likeliest_come_first() {
    let source = crate::testing::source("+@", &Default::default());
    let mut profile = Profile::new(source.grid.size);
    let seen = [(b'-', 1), (b'*', 9), (b'-', 2)].map(|(byte, count)| (byte.into(), count));
    profile.changed_code.insert(Pos::default(), seen.to_vec());
    let mut plan = Plan::from_profile(&source, &profile, 100);
    assert_eq!(plan.volatile[&Pos::default()], b"*-+".map(i64::from));

    assert!(plan.make_volatile(Pos::default(), 1000..2000));
    assert_eq!(plan.volatile[&Pos::default()].len(), MAX_CASES);
    assert!(!plan.make_volatile(Pos::default(), [7]));
}
