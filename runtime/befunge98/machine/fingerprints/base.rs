//! BASE: input and output in other bases.

use super::{BAD_OPERAND, Cells, Outcome, Stack, Workspace};
use crate::machine::World;
use crate::machine::numbers::push_a_number;

letters! {
    B: Function(|world, [value]| if value > 0 { print(world, value as u64, 2) } else { write(world, b" ") }),
    H: Function(|world, [value]| print(world, value as u64, 16)),
    I: Procedure(|work| pop_base(work).and_then(|base| push_a_number(work, base))),
    N: Procedure(print_in_any_base),
    O: Function(|world, [value]| print(world, value as u64, 8)),
}

fn pop_base(work: &mut Workspace<impl Stack, impl Cells>) -> Outcome<u32> {
    u32::try_from(work.pop()).ok().filter(|base| (1..=36).contains(base)).ok_or(BAD_OPERAND)
}

fn print_in_any_base(work: &mut Workspace<impl Stack, impl Cells>) -> Outcome {
    let (base, value) = (pop_base(work), work.pop_count());
    match (base?, value?) {
        (1, count) => {
            (0..work.admit(count)?).try_for_each(|_| work.world.write(b"0"))?;
            write(work.world, b" ")
        }
        (_, 0) => write(work.world, b"0"),
        (base, value) => print(work.world, value, base),
    }
    .map(drop)
}

#[inline(always)]
fn print(world: &mut dyn World, mut value: u64, base: u32) -> Outcome<[i64; 0]> {
    let (mut text, mut first) = ([b' '; 65], 64);
    while value > 0 || first == 64 {
        first -= 1;
        text[first] = char::from_digit((value % u64::from(base)) as u32, base).map_or(b'?', |digit| digit as u8);
        value /= u64::from(base);
    }
    write(world, &text[first..])
}

fn write(world: &mut dyn World, text: &[u8]) -> Outcome<[i64; 0]> {
    world.write(text)?;
    Ok([])
}
