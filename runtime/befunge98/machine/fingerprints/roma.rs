//! ROMA: Roman numerals.

letters! {
    C: Formula(|calculator, []| [calculator.constant(100)]),
    D: Formula(|calculator, []| [calculator.constant(500)]),
    I: Formula(|calculator, []| [calculator.constant(1)]),
    L: Formula(|calculator, []| [calculator.constant(50)]),
    M: Formula(|calculator, []| [calculator.constant(1000)]),
    V: Formula(|calculator, []| [calculator.constant(5)]),
    X: Formula(|calculator, []| [calculator.constant(10)]),
}
