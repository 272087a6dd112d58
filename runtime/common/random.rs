//! The generator behind `?`, shared by the interpreter, the compiler and the runtime.
//!
//! It is a 64-bit linear congruential generator (Knuth's MMIX constants), cheap enough to inline. A direction is taken
//! from the top two bits, which are the most random.

pub const MULTIPLIER: u64 = 6_364_136_223_846_793_005;
pub const INCREMENT: u64 = 1_442_695_040_888_963_407;
pub const DIRECTION_SHIFT: u32 = 62;

/// The first state, from the text of `BEFC_SEED` or else from `entropy`.
pub fn seed(text: Option<&[u8]>, entropy: impl FnOnce() -> u64) -> u64 {
    let digit = |n: u64, byte: &u8| n.wrapping_mul(10).wrapping_add(byte.wrapping_sub(b'0').into());
    let given = text.filter(|text| !text.is_empty());
    scramble(given.map_or_else(entropy, |text| text.iter().fold(0, digit)))
}

/// One step of SplitMix64: neighbouring seeds must not make related choices.
fn scramble(mut n: u64) -> u64 {
    n = n.wrapping_add(0x9e37_79b9_7f4a_7c15);
    n = (n ^ n >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    n = (n ^ n >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    n ^ n >> 31
}

/// Advances `state` and picks right, down, left or up, as 0 to 3.
pub fn direction(state: &mut u64) -> u32 {
    *state = state.wrapping_mul(MULTIPLIER).wrapping_add(INCREMENT);
    (*state >> DIRECTION_SHIFT) as u32
}

/// Advances `state` and picks a number below `bound`, or 0 if there is none.
pub fn below(state: &mut u64, bound: u64) -> u64 {
    direction(state);
    ((u128::from(scramble(*state)) * u128::from(bound)) >> 64) as u64
}
