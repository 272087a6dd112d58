//! Which value, or values, each cell is traced as.
//!
//! A *fixed* cell has one: the source's, or what the warm-up saw the program write there. The runtime
//! watches it. A *volatile* cell is loaded and tested where it is executed, and needs no watch.

use super::Instruction;
use crate::geometry::{Pos, State};
use crate::profile::Profile;
use crate::source::Source;
use rustc_hash::FxHashMap;

/// The most values that a volatile cell is switched over.
const MAX_CASES: usize = 32;

pub struct Plan<'a> {
    pub source: &'a Source,
    generated: FxHashMap<Pos, i64>,
    /// With the values that each is known to take, likeliest first.
    volatile: FxHashMap<Pos, Vec<i64>>,
}

pub enum Reading {
    Fixed(i64),
    /// One case for each exact value, then one for a whole class.
    Volatile(Vec<i64>, Option<Class>),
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
        Self { source, generated: FxHashMap::default(), volatile: FxHashMap::default() }
    }

    pub fn from_hints(source: &'a Source, hints: &Profile) -> Self {
        let mut plan = Self::literal(source);
        for (&pos, seen) in &hints.changed_code {
            if let ([(value, _)], false) = (&seen[..], hints.counts(pos).is_some_and(|counts| counts.ran_unchanged)) {
                plan.generated.insert(pos, *value);
            } else {
                let mut seen = seen.clone();
                seen.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
                plan.volatile.insert(pos, seen.iter().map(|&(value, _)| value).chain([source.initial(pos)]).collect());
            }
        }
        plan
    }

    /// Makes a cell volatile, with these values among its own. Returns whether that is news.
    pub fn make_volatile(&mut self, pos: Pos, values: impl IntoIterator<Item = i64>) -> bool {
        let known = self.volatile.entry(pos).or_default();
        let before = known.len();
        for value in self.generated.remove(&pos).into_iter().chain([self.source.initial(pos)]).chain(values) {
            if known.len() < MAX_CASES && !known.contains(&value) {
                known.push(value);
            }
        }
        known.len() > before
    }

    pub fn reading(&self, state: State) -> Reading {
        let Some(values) = self.volatile.get(&state.pos) else {
            return Reading::Fixed(
                self.generated.get(&state.pos).copied().unwrap_or_else(|| self.source.initial(state.pos)),
            );
        };
        let class_of = |value: i64| match Instruction::decode(value, state.quoted, &self.source.rules) {
            Instruction::Push(_) if state.quoted => Some(Class::Text),
            Instruction::Push(_) => Some(Class::Digit),
            Instruction::Nothing => Some(Class::Inert),
            _ => None,
        };
        let classes = [Class::Text, Class::Digit, Class::Inert];
        let class = classes.into_iter().find(|&class| values.iter().any(|&value| class_of(value) == Some(class)));
        let exact = values.iter().filter(|&&value| class.is_none() || class_of(value) != class);
        Reading::Volatile(exact.copied().take(MAX_CASES).collect(), class)
    }

    /// Calls `visit` with an instruction for each way in which a cell is traced.
    pub fn for_each_instruction(&self, state: State, mut visit: impl FnMut(Instruction)) {
        let decode = |value: i64| Instruction::decode(value, state.quoted, &self.source.rules);
        match self.reading(state) {
            Reading::Fixed(value) => visit(decode(value)),
            // Every class goes straight on.
            Reading::Volatile(exact, class) => {
                exact.into_iter().map(decode).chain(class.map(|_| Instruction::Nothing)).for_each(visit)
            }
        }
    }
}
