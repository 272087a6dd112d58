//! BOOL: bitwise logic.

letters! {
    A: Formula(|_, [a, b]| [a & b]),
    N: Formula(|_, [a]| [a ^ -1]),
    O: Formula(|_, [a, b]| [a | b]),
    X: Formula(|_, [a, b]| [a ^ b]),
}
