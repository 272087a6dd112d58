//! Decimal numbers, without `core::fmt` and its size.

/// The buffer's size: a sign, 19 digits, and one spare byte, since three digits are written as a 4-byte word.
pub const ROOM: usize = 21;

/// The digits of `000` to `999`, and one spare byte, so that each triple can be read as a 4-byte word.
static TRIPLES: [u8; 3001] = {
    let mut digits = [0; 3001];
    let mut index = 0;
    while index < 3000 {
        digits[index] = b'0' + (index / 3 / [100, 10, 1][index % 3] % 10) as u8;
        index += 1;
    }
    digits
};

/// Writes `value` at the start of `out` and returns its length.
#[inline(always)]
pub fn write_decimal(value: i64, out: &mut [u8; ROOM]) -> usize {
    // `later` is a stack of the groups of three digits after the first, ten bits each, above a 1 that marks its bottom.
    let (mut first, mut later) = (value.unsigned_abs(), 1);
    while first >= 1000 {
        (first, later) = (first / 1000, later << 10 | (first % 1000));
    }
    out[0] = b'-';
    let mut len = usize::from(value < 0);
    let mut append = |triple: u64, skipped: usize| {
        out[len..len + 4].copy_from_slice(&TRIPLES[3 * triple as usize + skipped..][..4]);
        len += 3 - skipped;
    };
    append(first, usize::from(first < 100) + usize::from(first < 10));
    while later > 1 {
        append(later & 1023, 0);
        later >>= 10;
    }
    len
}

pub struct Decimal([u8; ROOM], usize);

impl Decimal {
    #[inline(never)]
    pub fn new(value: i64) -> Self {
        let mut digits = [0; ROOM];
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
    for value in near_powers.chain(0..2000).flat_map(|n| [n, -n]).chain([i64::MIN, i64::MAX]) {
        assert_eq!(Decimal::new(value).bytes(), value.to_string().as_bytes());
    }
}
