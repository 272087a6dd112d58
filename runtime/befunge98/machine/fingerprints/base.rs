//! BASE: input and output in other bases.

use super::{Break, Cause, Cells, Context, Outcome, Stack};

pub fn run(cx: &mut Context<impl Stack, impl Cells>, letter: u8) -> Outcome {
    match letter {
        b'I' => pop_base(cx).and_then(|base| cx.read_number(base)),
        b'N' => {
            let (base, value) = (pop_base(cx), cx.pop_count());
            match (base?, value?) {
                (1, count) => {
                    (0..cx.admit(count)?).try_for_each(|_| cx.print(b"0"))?;
                    cx.print(b" ")
                }
                (_, 0) => cx.print(b"0"),
                (base, value) => print(cx, value, base),
            }
        }
        b'B' => match cx.pop() {
            ..=0 => cx.print(b" "),
            value => print(cx, value as u64, 2),
        },
        _ => {
            let value = cx.pop();
            print(cx, value as u64, if letter == b'H' { 16 } else { 8 })
        }
    }
}

fn pop_base(cx: &mut Context<impl Stack, impl Cells>) -> Outcome<u32> {
    u32::try_from(cx.pop()).ok().filter(|base| (1..=36).contains(base)).ok_or(Break::Reflect(Cause::BadOperand))
}

fn print(cx: &mut Context<impl Stack, impl Cells>, mut value: u64, base: u32) -> Outcome {
    let (mut text, mut first) = ([b' '; 65], 64);
    while value > 0 || first == 64 {
        first -= 1;
        text[first] = char::from_digit((value % u64::from(base)) as u32, base).map_or(b'?', |digit| digit as u8);
        value /= u64::from(base);
    }
    cx.print(&text[first..])
}
