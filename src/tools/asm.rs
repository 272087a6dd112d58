//! The machine code, disassembled, with the cell that each part came from.

use crate::common::abi;
use crate::error::Error;
use crate::lower::Object;
use crate::printable;
use crate::source::Source;
use crate::target::{Processor, Target};
use capstone::Capstone;
use capstone::arch::{self, BuildsCapstone, BuildsCapstoneExtraMode};

/// Whatever follows one of these instructions within a block is data: a jump table, constants or padding.
const LAST_IN_A_BLOCK: [&str; 3] = ["jmp", "br", "ret"];

fn disassembler(target: Target) -> Result<Capstone, capstone::Error> {
    let mut disassembler = match target.processor {
        Processor::X86_64 => Capstone::new().x86().mode(arch::x86::ArchMode::Mode64).build(),
        Processor::Aarch64 => Capstone::new().arm64().mode(arch::arm64::ArchMode::Arm).build(),
        Processor::Riscv64 => {
            let compressed = [arch::riscv::ArchExtraMode::RiscVC].into_iter();
            Capstone::new().riscv().mode(arch::riscv::ArchMode::RiscV64).extra_mode(compressed).build()
        }
    }?;
    disassembler.set_skipdata(true)?;
    Ok(disassembler)
}

pub fn listing(object: &Object, source: &Source, target: Target) -> Result<String, Error> {
    let disassembler = disassembler(target).map_err(Error::internal)?;
    let mut text = format!("; {target}\n{}:\n", abi::NATIVE);
    let (mut origins, mut calls) = (object.origins.iter().peekable(), object.calls.iter().peekable());
    let mut last = None;
    let ends = object.block_starts.iter().skip(1).copied().chain([object.code.len() as u32]);
    for (mut at, end) in object.block_starts.iter().copied().zip(ends).filter(|(start, end)| start < end) {
        let code = &object.code[at as usize..end as usize];
        for instruction in disassembler.disasm_all(code, at.into()).map_err(Error::internal)?.iter() {
            while origins.next_if(|(range, _)| range.end <= at).is_some() {}
            let origin = origins.peek().filter(|(range, _)| range.contains(&at)).map(|&&(_, pos)| pos);
            if let Some(pos) = origin.filter(|_| origin != last) {
                text += &format!("; {pos} '{}'\n", printable::cell(source.initial(pos)));
                last = origin;
            }
            let (mnemonic, operands) = (instruction.mnemonic().unwrap_or("?"), instruction.op_str().unwrap_or(""));
            text += format!("  {at:#06x}  {mnemonic:<7} {operands}").trim_end();
            at += instruction.len() as u32;
            text.extend(calls.next_if(|&&(offset, _)| offset < at).map(|(_, name)| format!("  ; {name}")));
            text.push('\n');
            if LAST_IN_A_BLOCK.contains(&mnemonic) {
                break;
            }
        }
        for (bytes, at) in object.code[at as usize..end as usize].chunks(8).zip((at..).step_by(8)) {
            let bytes: Vec<String> = bytes.iter().map(|byte| format!("{byte:#04x}")).collect();
            text += &format!("  {at:#06x}  .byte   {}\n", bytes.join(", "));
        }
    }
    Ok(text)
}
