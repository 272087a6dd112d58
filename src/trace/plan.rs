//! Which value, or values, each cell is traced as.
//!
//! A *fixed* cell has one value, the source's. A *patched* cell has one too: what the warm-up saw the program write
//! there. The runtime watches both. A *volatile* cell is loaded and tested where it runs, and needs no watch.

use super::fields::Fields;
use crate::budgets::MAX_CASES;
use crate::geometry::{Direction, Pos};
use crate::instruction::Instruction;
use crate::ir::is_inert;
use crate::machine::BLANK;
use crate::profile::Profile;
use crate::source::Source;
use rustc_hash::{FxHashMap, FxHashSet};

/// A cell's flag: the cell is patched or volatile.
const CHANGED: u8 = 1;
/// The pointer passes the cell along its row, or along its column.
const WALKED: [u8; 2] = [2, 4];
/// Code that surely runs passes the cell.
const SURE: u8 = 8;
/// The pointer runs the cell as code, or in a string.
const RUN: [u8; 2] = [16, 32];

/// How the pointer meets each cell.
pub struct Reach(Vec<u8>);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Met {
    Never,
    AsCode,
    InAString,
}

impl Reach {
    pub fn of(cells: usize, runs: impl IntoIterator<Item = usize>) -> Self {
        let mut flags = vec![0; cells];
        runs.into_iter().for_each(|cell| flags[cell] = RUN[0]);
        Self(flags)
    }

    /// `cell` is an index into the torus.
    pub fn at(&self, cell: usize) -> Met {
        match RUN.map(|flag| self.0[cell] & flag != 0) {
            [_, true] => Met::InAString,
            [true, _] => Met::AsCode,
            _ => Met::Never,
        }
    }
}

pub struct Plan<'a> {
    pub source: &'a Source,
    /// Whether the plan is for a general version, which guesses neither the storage offset nor the bindings.
    pub is_general: bool,
    /// Whether the paths now being traced are only guesses. Those must not make cells volatile in code that surely
    /// runs.
    pub is_guessing: bool,
    /// The cells that are traced as a single byte that differs from the source's.
    pub patched: FxHashMap<Pos, u8>,
    /// The cells whose blocks are out of date, and must be traced again.
    pub outdated: Vec<Pos>,
    /// The cases that are merely possible, each as a cell and its value.
    pub doubtful: FxHashSet<(Pos, i64)>,
    pub fields: Fields,
    /// For each volatile cell, the values that it is known to take, likeliest first.
    volatile: FxHashMap<Pos, Vec<i64>>,
    /// The volatile cells that have a case for each of [`Self::instructions`].
    wildcards: FxHashSet<Pos>,
    flags: Vec<u8>,
}

pub enum TracedAs {
    Value(i64),
    /// The cell is volatile, with one case for each exact value, then one for a whole class.
    Cases(Vec<i64>, Option<Class>),
}

/// Values that one piece of code can serve.
#[derive(Clone, Copy, PartialEq)]
pub enum Class {
    /// In a string, every value but the quote, and in Befunge-98 the space.
    Text,
    Digit,
    /// Every value that is no instruction of Befunge-93.
    Inert,
}

impl<'a> Plan<'a> {
    /// `wildcards` is `Some` exactly for a general version.
    pub fn new(source: &'a Source, profile: &Profile, wildcards: Option<&[Pos]>) -> Self {
        let is_general = wildcards.is_some();
        let mut plan = Self {
            source,
            is_general,
            is_guessing: false,
            patched: FxHashMap::default(),
            outdated: Vec::new(),
            doubtful: FxHashSet::default(),
            fields: Fields::default(),
            volatile: FxHashMap::default(),
            wildcards: wildcards.unwrap_or_default().iter().copied().collect(),
            flags: vec![0; source.grid.size.cells()],
        };
        // After training, the general version patches nothing, since another input may leave those cells unwritten.
        let may_patch = !(is_general && profile.is_trained);
        for (&pos, seen) in &profile.changed_code {
            plan.flags[source.grid.size.index(pos)] |= CHANGED;
            let is_settled = may_patch && profile.counts(pos).is_none_or(|counts| !counts.needs_source_value);
            match seen[..] {
                [(value, _)] if is_settled && source.rules.cells.narrow((value as u8).into()) == value => {
                    plan.patched.insert(pos, value as u8);
                }
                _ => {
                    let mut seen = seen.clone();
                    seen.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
                    plan.add_cases(pos, seen.into_iter().map(|(value, _)| value).chain([source.initial(pos)]));
                }
            }
        }
        plan.wildcards.clone().into_iter().for_each(|pos| plan.make_volatile(pos, []));
        plan
    }

    /// Makes a cell volatile, with a case for each of these values.
    pub fn make_volatile(&mut self, pos: Pos, values: impl IntoIterator<Item = i64>) {
        if self.is_guessing && self.has(pos, SURE) {
            return;
        }
        self.flags[self.source.grid.size.index(pos)] |= CHANGED;
        let patched = self.patched.remove(&pos).map(|byte| self.source.rules.cells.narrow(byte.into()));
        let is_news = self.add_cases(pos, patched.into_iter().chain([self.source.initial(pos)]).chain(values));
        self.outdated.extend((is_news && self.has(pos, WALKED[0] | WALKED[1])).then_some(pos));
    }

    /// Returns whether any of the values was new.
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

    #[inline]
    pub fn note_walk(&mut self, pos: Pos, direction: Direction) {
        let sure = if self.is_guessing { 0 } else { SURE };
        self.flags[self.source.grid.size.index(pos)] |= sure | WALKED[usize::from(!direction.is_horizontal())];
    }

    #[inline]
    pub fn note_run(&mut self, pos: Pos, quoted: bool) {
        self.flags[self.source.grid.size.index(pos)] |= RUN[usize::from(quoted)];
    }

    pub fn into_reach(mut self) -> Reach {
        self.fields.cells().for_each(|cell| self.flags[cell] |= RUN[0]);
        Reach(self.flags)
    }

    /// Whether the pointer passes a cell along its column, or else along its row.
    pub fn is_walked(&self, pos: Pos, is_vertical: bool) -> bool {
        self.has(pos, WALKED[usize::from(is_vertical)])
    }

    #[inline]
    fn has(&self, pos: Pos, flags: u8) -> bool {
        self.flags[self.source.grid.size.index(pos)] & flags != 0
    }

    /// Whether a value is an instruction that may take the pointer off its line.
    pub fn turns(&self, value: i64) -> bool {
        let turning: &[u8] = if self.source.rules.has_inert_cells { b"<>^v_|?@" } else { b"<>^v_|?@[]w" };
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

    /// A cell in a string needs no wildcard, since one class serves all its values but the quote.
    pub fn is_wildcard(&self, pos: Pos, quoted: bool) -> bool {
        !quoted && self.wildcards.contains(&pos)
    }

    /// The values for which a wildcard has a case: every instruction of Befunge-93, and Befunge-98's simplest.
    pub fn instructions(&self) -> Vec<i64> {
        let more: &[u8] = if self.source.rules.has_inert_cells { b"" } else { b"abcdefnz" };
        (32..127).filter(|&value| !is_inert(value)).chain(more.iter().map(|&byte| byte.into())).collect()
    }

    /// The values that a volatile cell has a case for. Other cells have none.
    pub fn cases_of(&self, pos: Pos) -> &[i64] {
        self.volatile.get(&pos).map_or(&[], Vec::as_slice)
    }

    #[inline]
    pub fn traced_as(&self, pos: Pos, quoted: bool) -> TracedAs {
        if !self.has(pos, CHANGED) {
            return TracedAs::Value(self.source.initial(pos));
        }
        match self.patched.get(&pos) {
            Some(&byte) => TracedAs::Value(self.source.rules.cells.narrow(byte.into())),
            None => self.cases(&self.volatile[&pos], quoted),
        }
    }

    fn cases(&self, values: &[i64], quoted: bool) -> TracedAs {
        let class_of = |value: i64| match Instruction::decode(value, quoted, &self.source.rules) {
            Instruction::Push(BLANK) | Instruction::Nothing if !self.source.rules.has_inert_cells => None,
            Instruction::Push(_) if quoted => Some(Class::Text),
            Instruction::Push(_) => Some(Class::Digit),
            Instruction::Nothing => Some(Class::Inert),
            _ => None,
        };
        let classes = [Class::Text, Class::Digit, Class::Inert];
        let class = classes.into_iter().find(|&class| values.iter().any(|&value| class_of(value) == Some(class)));
        let exact = values.iter().filter(|&&value| class.is_none() || class_of(value) != class);
        let mut exact: Vec<i64> = exact.copied().collect();
        // A program that writes some of Befunge-98's digits `a` to `f` is likely to write them all.
        let high_digits = i64::from(b'a')..=i64::from(b'f');
        if exact.iter().filter(|value| high_digits.contains(value)).count() > 1 && !self.source.rules.has_inert_cells {
            exact.extend(high_digits.filter(|digit| !values.contains(digit)));
        }
        TracedAs::Cases(exact, class)
    }
}

#[test]
fn each_value_gets_one_case_and_the_likeliest_come_first() {
    let source = crate::testing::source("+@", &Default::default());
    let mut profile = Profile::new(source.grid.size);
    let seen = [(b'-', 1), (b'*', 9), (b'-', 2)].map(|(byte, count)| (byte.into(), count));
    profile.changed_code.insert(Pos::default(), seen.to_vec());
    let mut plan = Plan::new(&source, &profile, None);
    assert_eq!(plan.volatile[&Pos::default()], b"*-+".map(i64::from));

    plan.note_walk(Pos::default(), Direction::Right);
    plan.make_volatile(Pos::default(), 1000..2000);
    assert_eq!((plan.volatile[&Pos::default()].len(), plan.outdated.len()), (MAX_CASES, 1));
    plan.make_volatile(Pos::default(), [7]);
    assert_eq!(plan.outdated.len(), 1);
}
