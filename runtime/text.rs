//! Decimal numbers, without `core::fmt` and its size.

/// The longest decimal: a sign and 19 digits.
pub const MAX_LEN: usize = 20;

const PAIRS: [[u8; 2]; 100] = {
    let mut pairs = [[0; 2]; 100];
    let mut n = 0;
    while n < 100 {
        pairs[n] = [b'0' + n as u8 / 10, b'0' + n as u8 % 10];
        n += 1;
    }
    pairs
};

/// Writes `value` at the start of `out` and returns its length.
#[inline]
pub fn write_decimal(value: i64, out: &mut [u8; MAX_LEN]) -> usize {
    let mut rest = value.unsigned_abs();
    let len = usize::from(value < 0) + rest.max(1).ilog10() as usize + 1;
    out[0] = b'-';
    let mut end = len;
    while rest >= 10 {
        end -= 2;
        out[end..end + 2].copy_from_slice(&PAIRS[(rest % 100) as usize]);
        rest /= 100;
    }
    if end > usize::from(value < 0) {
        out[end - 1] = b'0' + rest as u8;
    }
    len
}

pub struct Decimal([u8; MAX_LEN], usize);

impl Decimal {
    #[inline(never)]
    pub fn new(value: i64) -> Self {
        let mut digits = [0; MAX_LEN];
        let len = write_decimal(value, &mut digits);
        Self(digits, len)
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0[..self.1]
    }
}

#[test]
fn decimals_match_the_standard_library() {
    let near_powers = (0..19).flat_map(|n| [-1, 0, 1].map(|d| 10i64.pow(n) + d));
    for value in near_powers.flat_map(|n| [n, -n]).chain([i64::MIN, i64::MAX]) {
        assert_eq!(Decimal::new(value).bytes(), value.to_string().as_bytes());
    }
}
