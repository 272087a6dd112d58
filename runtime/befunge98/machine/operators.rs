//! The operations on values that take a processor one or two instructions. The compiler's IR has each of them, and the
//! fingerprints' formulas are made of them.
//!
//! A float is carried as the bits of a double. Processors disagree on the bits of a NaN, so every result that is one
//! gets x86-64's.

pub const NAN: i64 = (-f64::NAN).to_bits() as i64;
pub const SINGLE_NAN: i64 = (-f32::NAN).to_bits() as i32 as i64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    Add,
    Sub,
    Mul,
    /// Truncates, and gives 0 for a divisor of 0, as does `Rem`.
    Div,
    Rem,
    Greater,
    /// Less than, with both taken as unsigned.
    Below,
    Equal,
    And,
    Or,
    Xor,
    /// The two shifts count modulo 64, and the one to the right keeps the sign.
    ShiftLeft,
    ShiftRight,
    FloatAdd,
    FloatSub,
    FloatMul,
    FloatDiv,
}

/// An operation with one operand, of which that or the result is a float.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    FromInteger,
    /// Truncates towards zero. A value that does not fit becomes `i64::MIN`, as in C on x86-64.
    ToInteger,
    /// From the bits of a single, in the low half.
    FromSingle,
    /// To the bits of a single, sign-extended.
    ToSingle,
    SquareRoot,
}

#[inline(always)]
pub fn float(bits: i64) -> f64 {
    f64::from_bits(bits as u64)
}

#[inline(always)]
pub fn bits(float: f64) -> i64 {
    if float.is_nan() { NAN } else { float.to_bits() as i64 }
}

#[inline(always)]
pub fn to_integer(float: f64) -> i64 {
    if float.abs() < -(i64::MIN as f64) { float as i64 } else { i64::MIN }
}

#[inline(always)]
pub fn to_single(float: f64) -> i64 {
    if float.is_nan() { SINGLE_NAN } else { ((float as f32).to_bits() as i32).into() }
}

impl Operator {
    #[inline(always)]
    pub fn apply(self, left: i64, right: i64) -> i64 {
        match self {
            Self::Add => left.wrapping_add(right),
            Self::Sub => left.wrapping_sub(right),
            Self::Mul => left.wrapping_mul(right),
            Self::Div | Self::Rem if right == 0 => 0,
            Self::Div => left.wrapping_div(right),
            Self::Rem => left.wrapping_rem(right),
            Self::Greater => (left > right).into(),
            Self::Below => ((left as u64) < right as u64).into(),
            Self::Equal => (left == right).into(),
            Self::And => left & right,
            Self::Or => left | right,
            Self::Xor => left ^ right,
            Self::ShiftLeft => left.wrapping_shl(right as u32),
            Self::ShiftRight => left.wrapping_shr(right as u32),
            Self::FloatAdd => bits(float(left) + float(right)),
            Self::FloatSub => bits(float(left) - float(right)),
            Self::FloatMul => bits(float(left) * float(right)),
            Self::FloatDiv => bits(float(left) / float(right)),
        }
    }

    pub fn is_of_floats(self) -> bool {
        matches!(self, Self::FloatAdd | Self::FloatSub | Self::FloatMul | Self::FloatDiv)
    }
}

impl Unary {
    /// The caller brings the square root, which `core` lacks.
    #[inline(always)]
    pub fn apply(self, value: i64, square_root: impl FnOnce(f64) -> f64) -> i64 {
        match self {
            Self::FromInteger => bits(value as f64),
            Self::ToInteger => to_integer(float(value)),
            Self::FromSingle => bits(f32::from_bits(value as u32).into()),
            Self::ToSingle => to_single(float(value)),
            Self::SquareRoot => bits(square_root(float(value))),
        }
    }
}
