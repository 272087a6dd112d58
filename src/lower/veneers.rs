//! Range-extension veneers for AArch64. A call reaches 128 MiB, and a linker adds no veneers within one section. So in
//! more code than that, each function calls through jumps at its own end, which reach 4 GiB.

use super::functions::{Call, Callee, Compiled};
use cranelift_codegen::binemit::Reloc;

/// The most code that needs no veneers. It leaves room for the runtime and a static libc.
pub const REACH: usize = 112 << 20;

/// `adrp x16, callee`, `add x16, x16, :lo12:callee` and `br x16`. No calling convention keeps `x16`.
const VENEER: [u32; 3] = [0x9000_0010, 0x9100_0210, 0xd61f_0200];

pub fn add(function: &mut Compiled) {
    let mut veneers: Vec<(Callee, u32)> = Vec::new();
    for call in std::mem::take(&mut function.calls) {
        if call.kind != Reloc::Arm64Call {
            function.calls.push(call);
            continue;
        }
        let known = veneers.iter().find(|(callee, _)| *callee == call.callee).map(|&(_, start)| start);
        let start = known.unwrap_or(function.code.len() as u32);
        if known.is_none() {
            veneers.push((call.callee, start));
            function.code.extend(VENEER.iter().flat_map(|word| word.to_le_bytes()));
            function.calls.push(Call { offset: start, kind: Reloc::Aarch64AdrPrelPgHi21, ..call });
            function.calls.push(Call { offset: start + 4, kind: Reloc::Aarch64AddAbsLo12Nc, ..call });
        }
        // The low bits of a branch are its distance in words.
        let distance = ((start - call.offset) / 4).to_le_bytes();
        function.code[call.offset as usize..].iter_mut().zip(distance).for_each(|(byte, bits)| *byte |= bits);
    }
}

#[test]
fn calls_of_one_callee_share_a_veneer() {
    const BL: u32 = 0x9400_0000;
    let callee = Callee::Runtime(super::functions::Import::Flush);
    let calls = [0, 4].map(|offset| Call { offset, kind: Reloc::Arm64Call, addend: 0, callee }).into();
    let mut function = Compiled { code: [BL; 2].map(u32::to_le_bytes).concat(), calls, ..Compiled::default() };
    add(&mut function);

    let words: Vec<u32> = function.code.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)).collect();
    assert_eq!(words, [&[BL + 2, BL + 1], &VENEER[..]].concat());
    let left: Vec<(u32, Reloc)> = function.calls.iter().map(|call| (call.offset, call.kind)).collect();
    assert_eq!(left, [(8, Reloc::Aarch64AdrPrelPgHi21), (12, Reloc::Aarch64AddAbsLo12Nc)]);
}
