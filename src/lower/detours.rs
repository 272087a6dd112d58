//! Control flow within one block of the graph: tests, and the slow paths that they lead to.

use super::emitter::Emitter;
use super::frames::Word;
use cranelift_codegen::ir::condcodes::{CondCode, IntCC};
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self as clif, BlockArg, InstBuilder};

/// A comparison that is not yet emitted, so that it can be negated and placed beside its branch.
#[derive(Clone, Copy)]
pub struct Test(pub IntCC, pub clif::Value, pub clif::Value);

impl Test {
    pub fn negated(self) -> Self {
        Self(self.0.complement(), self.1, self.2)
    }
}

pub fn arguments(values: &[clif::Value]) -> Vec<BlockArg> {
    values.iter().copied().map(BlockArg::from).collect()
}

impl Emitter<'_> {
    pub fn compare(&mut self, condition: IntCC, value: clif::Value, n: i64) -> Test {
        Test(condition, value, self.constant(n))
    }

    pub fn flag(&mut self, Test(condition, left, right): Test) -> clif::Value {
        self.b.ins().icmp(condition, left, right)
    }

    pub fn label(&mut self) -> clif::Block {
        let block = self.b.create_block();
        if self.cold {
            self.b.set_cold_block(block);
        }
        block
    }

    /// Lowers a side path at `label`. Its values do not dominate what follows, so the cached registers are restored
    /// afterwards.
    pub fn aside(&mut self, label: clif::Block, cold: bool, lower: impl FnOnce(&mut Self)) {
        let outside = (self.registers.clone(), self.cold);
        self.cold |= cold;
        if cold {
            self.b.set_cold_block(label);
        }
        self.b.switch_to_block(label);
        lower(self);
        (self.registers, self.cold) = outside;
    }

    /// Goes on if the test holds, and otherwise to `label`.
    fn require(&mut self, test: Test, label: clif::Block) -> clif::Block {
        let (flag, next) = (self.flag(test), self.label());
        self.b.ins().brif(flag, next, &[], label, &[]);
        next
    }

    /// Goes on if the test holds. Otherwise, rarely, runs what `cold` lowers, which must not come back.
    pub fn unless(&mut self, test: Test, cold: impl FnOnce(&mut Self)) {
        let rare = self.label();
        let next = self.require(test, rare);
        self.aside(rare, true, cold);
        self.b.switch_to_block(next);
    }

    /// If all the tests hold, rarely, runs what `cold` lowers, which must not come back. Otherwise goes on.
    pub fn when(&mut self, tests: &[Test], cold: impl FnOnce(&mut Self)) {
        let (otherwise, mut next) = (self.label(), self.label());
        self.b.ins().jump(next, &[]);
        for &test in tests {
            self.b.switch_to_block(next);
            next = self.require(test, otherwise);
        }
        self.aside(next, true, cold);
        self.b.switch_to_block(otherwise);
    }

    /// The results of `usual` if all the tests hold, and otherwise, rarely, of `rare`.
    pub fn either<const N: usize>(
        &mut self,
        tests: &[Test],
        usual: impl FnOnce(&mut Self) -> [clif::Value; N],
        rare: impl FnOnce(&mut Self) -> [clif::Value; N],
    ) -> [clif::Value; N] {
        self.choose(tests, true, usual, rare)
    }

    /// Like `choose`, for paths that have no results.
    pub fn fork(
        &mut self,
        tests: &[Test],
        second_is_rare: bool,
        first: impl FnOnce(&mut Self),
        second: impl FnOnce(&mut Self),
    ) {
        fn no_results<E>(way: impl FnOnce(&mut E)) -> impl FnOnce(&mut E) -> [clif::Value; 0] {
            |this| {
                way(this);
                []
            }
        }
        self.choose(tests, second_is_rare, no_results(first), no_results(second));
    }

    /// The results of `first` if all the tests hold, and otherwise of `second`.
    pub fn choose<const N: usize>(
        &mut self,
        tests: &[Test],
        second_is_rare: bool,
        first: impl FnOnce(&mut Self) -> [clif::Value; N],
        second: impl FnOnce(&mut Self) -> [clif::Value; N],
    ) -> [clif::Value; N] {
        if tests.is_empty() {
            return first(self);
        }
        let tested = |this: &mut Self, require: &mut dyn FnMut(&mut Self, Test)| {
            tests.iter().for_each(|&test| require(this, test));
            first(this)
        };
        self.attempt(second_is_rare, tested, second)
    }

    /// The results of `first`, unless a test that it requires on its way fails, and then those of `second`.
    pub fn attempt<const N: usize>(
        &mut self,
        second_is_rare: bool,
        first: impl FnOnce(&mut Self, &mut dyn FnMut(&mut Self, Test)) -> [clif::Value; N],
        second: impl FnOnce(&mut Self) -> [clif::Value; N],
    ) -> [clif::Value; N] {
        let (before, otherwise, join) = (self.registers.clone(), self.label(), self.label());
        let joined = [(); N].map(|()| self.b.append_block_param(join, I64));
        // A miss on either path may change any cache, so the words of caches are joined too.
        let of_caches: Vec<Word> =
            before.words.iter().map(|&(word, _)| word).filter(|word| word.is_of_a_cache()).collect();
        let go_to_the_join = |this: &mut Self, results: [clif::Value; N]| {
            let values: Vec<_> = results.into_iter().chain(of_caches.iter().map(|&word| this.read(word))).collect();
            this.b.ins().jump(join, &arguments(&values));
        };
        let results = first(self, &mut |this, test| {
            let next = this.require(test, otherwise);
            this.b.switch_to_block(next);
        });
        go_to_the_join(self, results);
        self.registers = before;
        self.aside(otherwise, second_is_rare, |this| {
            let results = second(this);
            go_to_the_join(this, results);
        });
        self.b.switch_to_block(join);
        for (_, value) in self.registers.words.iter_mut().filter(|(word, _)| word.is_of_a_cache()) {
            *value = self.b.append_block_param(join, I64);
        }
        joined
    }
}
