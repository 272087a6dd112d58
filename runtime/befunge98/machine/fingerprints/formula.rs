//! Formulas: letters that are written once, as arithmetic on [`Term`]s, and are both run and compiled from that.
//!
//! For the machine a term is a number, and each operation is done at once. For the tracer it names a value of the IR,
//! and each operation adds an instruction.

use super::{Cells, Outcome, Stack, Workspace};
use crate::common::vector::Vector;
use crate::machine::Function;
use crate::machine::operators::{Operator, Unary};
use core::cell::{Cell, RefCell};
use core::ops;

/// What gives a formula its meaning. Each `i64` here, but that of `constant`, stands for a value as the backend likes.
pub trait Backend {
    fn pop(&self) -> i64;
    fn push(&self, value: i64);
    fn constant(&self, n: i64) -> i64;
    fn binary(&self, operator: Operator, left: i64, right: i64) -> i64;
    fn unary(&self, operator: Unary, value: i64) -> i64;
    /// `then` if the test is not 0.
    fn select(&self, test: i64, then: i64, otherwise: i64) -> i64;
    fn get(&self, at: [i64; 2]) -> i64;
    /// A formula reads all its cells before it writes any.
    fn put(&self, at: [i64; 2], value: i64);
    fn offset(&self) -> [i64; 2];
    fn depth(&self) -> i64;
}

/// What a formula is given beside its operands.
#[derive(Clone, Copy)]
pub struct Calculator<'a>(&'a dyn Backend);

/// A value in a formula. Its operators wrap, and divide as `/` and `%` do.
#[derive(Clone, Copy)]
pub struct Term<'a> {
    id: i64,
    of: Calculator<'a>,
}

/// Pops a formula's operands, which it takes with the deepest first, and pushes its results.
#[inline(always)]
pub fn apply<'a, const N: usize, const M: usize>(
    backend: &'a dyn Backend,
    formula: impl FnOnce(Calculator<'a>, [Term<'a>; N]) -> [Term<'a>; M],
) {
    let calculator = Calculator(backend);
    let mut operands = [calculator.term(0); N];
    for operand in operands.iter_mut().rev() {
        operand.id = backend.pop();
    }
    for result in formula(calculator, operands) {
        backend.push(result.id);
    }
}

impl<'a> Calculator<'a> {
    #[inline(always)]
    fn term(self, id: i64) -> Term<'a> {
        Term { id, of: self }
    }

    #[inline(always)]
    pub fn constant(self, n: i64) -> Term<'a> {
        self.term(self.0.constant(n))
    }

    #[inline(always)]
    pub fn get(self, [x, y]: [Term; 2]) -> Term<'a> {
        self.term(self.0.get([x.id, y.id]))
    }

    #[inline(always)]
    pub fn put(self, [x, y]: [Term; 2], value: Term) {
        self.0.put([x.id, y.id], value.id);
    }

    /// A vector plus the storage offset.
    #[inline(always)]
    pub fn address(self, [x, y]: [Term<'a>; 2]) -> [Term<'a>; 2] {
        let offset = self.0.offset();
        [x + self.term(offset[0]), y + self.term(offset[1])]
    }

    /// How many values are on the stack.
    #[inline(always)]
    pub fn depth(self) -> Term<'a> {
        self.term(self.0.depth())
    }
}

/// A term, or a number that stands for a constant one.
pub trait Operand {
    fn id(self, of: Calculator) -> i64;
}

impl Operand for Term<'_> {
    #[inline(always)]
    fn id(self, _: Calculator) -> i64 {
        self.id
    }
}

impl Operand for i64 {
    #[inline(always)]
    fn id(self, of: Calculator) -> i64 {
        of.0.constant(self)
    }
}

impl Term<'_> {
    #[inline(always)]
    pub fn with(self, operator: Operator, right: impl Operand) -> Self {
        self.of.term(self.of.0.binary(operator, self.id, right.id(self.of)))
    }

    #[inline(always)]
    pub fn unary(self, operator: Unary) -> Self {
        self.of.term(self.of.0.unary(operator, self.id))
    }

    /// `then` if this term is not 0.
    #[inline(always)]
    pub fn select(self, then: impl Operand, otherwise: impl Operand) -> Self {
        self.of.term(self.of.0.select(self.id, then.id(self.of), otherwise.id(self.of)))
    }

    #[inline(always)]
    pub fn is_negative(self) -> Self {
        self.of.constant(0).with(Operator::Greater, self)
    }

    #[inline(always)]
    pub fn abs(self) -> Self {
        self.is_negative().select(self * -1, self)
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $operator:ident),*) => {$(
        impl<R: Operand> ops::$trait<R> for Term<'_> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, right: R) -> Self {
                self.with(Operator::$operator, right)
            }
        }
    )*};
}
operators!(Add add Add, Sub sub Sub, Mul mul Mul, Div div Div, Rem rem Rem);
operators!(BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor, Shl shl ShiftLeft, Shr shr ShiftRight);

/// The machine's backend. It keeps the first failure, which can only be a lack of memory.
pub struct Direct<'w, 'a, S, C: Cells> {
    work: RefCell<&'w mut Workspace<'a, S, C>>,
    pub outcome: Cell<Outcome>,
}

impl<'w, 'a, S, C: Cells> Direct<'w, 'a, S, C> {
    #[inline(always)]
    pub fn new(work: &'w mut Workspace<'a, S, C>) -> Self {
        Self { work: RefCell::new(work), outcome: Cell::new(Ok(())) }
    }
}

impl<S: Stack, C: Cells> Backend for Direct<'_, '_, S, C> {
    #[inline(always)]
    fn pop(&self) -> i64 {
        self.work.borrow_mut().pop()
    }

    #[inline(always)]
    fn push(&self, value: i64) {
        self.outcome.set(self.outcome.get().and(self.work.borrow_mut().push(value)));
    }

    #[inline(always)]
    fn constant(&self, n: i64) -> i64 {
        n
    }

    #[inline(always)]
    fn binary(&self, operator: Operator, left: i64, right: i64) -> i64 {
        operator.apply(left, right)
    }

    #[inline(always)]
    fn unary(&self, operator: Unary, value: i64) -> i64 {
        operator.apply(value, |x| self.work.borrow().world.apply(Function::Sqrt, x, 0.0))
    }

    #[inline(always)]
    fn select(&self, test: i64, then: i64, otherwise: i64) -> i64 {
        if test != 0 { then } else { otherwise }
    }

    #[inline(always)]
    fn get(&self, [x, y]: [i64; 2]) -> i64 {
        self.work.borrow().space.get(Vector::new(x, y))
    }

    #[inline(always)]
    fn put(&self, [x, y]: [i64; 2], value: i64) {
        self.outcome.set(self.outcome.get().and(self.work.borrow_mut().put(Vector::new(x, y), value)));
    }

    #[inline(always)]
    fn offset(&self) -> [i64; 2] {
        let Vector { x, y } = self.work.borrow().offset;
        [x, y]
    }

    #[inline(always)]
    fn depth(&self) -> i64 {
        self.work.borrow().values().len() as i64
    }
}
