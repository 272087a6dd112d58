//! Random programs in a small structured language, compiled to Befunge as a compiler from C would do it.
//!
//! The tests and the benchmarks share this, so it depends on nothing else.

mod blocks;
pub mod costly;
pub mod flat;
mod lanes;
mod language;
mod layout;

pub use lanes::Lanes;
pub use language::Recipe;

/// How control passes from one block to another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Wiring {
    /// Blocks are joined by arrows, with a column for each block. There are no calls.
    Direct,
    /// A ladder counts a block's number down to 0.
    CountDown,
    /// A ladder counts a negative number up to 0.
    CountUp,
    /// A ladder compares a block's number with each label in turn. The labels are not sorted.
    Compare,
    /// A jump carries the distance to its block, which one ladder counts downwards and another upwards.
    Relative,
}

pub const LADDERS: [Wiring; 4] = [Wiring::CountDown, Wiring::CountUp, Wiring::Compare, Wiring::Relative];

pub fn program(recipe: &Recipe, wiring: Wiring) -> String {
    let functions = recipe.functions(wiring != Wiring::Direct);
    // Half of all seeds choose between two targets by arithmetic, and not by a branch.
    layout::lay_out(&blocks::compile(&functions), wiring, recipe.seed % 2 == 1)
}

pub fn with_written_arrows(recipe: &Recipe, lanes: Lanes) -> String {
    lanes.lay_out(&blocks::compile(&recipe.functions(true)))
}

/// SplitMix64.
pub struct Dice(pub u64);

impl Dice {
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let n = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let n = (n ^ n >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        n ^ n >> 31
    }

    pub fn below(&mut self, count: usize) -> usize {
        (self.bits() % count as u64) as usize
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }
}

/// Code that pushes a number, as atoms that may be put on different rows.
fn number(n: i64) -> Vec<String> {
    let (mut atoms, rest) = match n {
        0..=9 => return vec![n.to_string()],
        -9..0 => return vec![format!("0{}-", -n)],
        _ => (number(n / 9), n % 9),
    };
    atoms.push(if rest == 0 { "9*".into() } else { format!("9*{}{}", rest.abs(), if rest < 0 { '-' } else { '+' }) });
    atoms
}
