//! The machine code, disassembled, with the cell that each part came from.

use crate::error::Error;
use crate::lower::Object;
use crate::source::Source;
use crate::target::{Processor, Target};
use crate::{abi, printable};
use capstone::Capstone;
use capstone::arch::{self, BuildsCapstone, BuildsCapstoneExtraMode};

pub fn listing(object: &Object, source: &Source, target: Target) -> Result<String, Error> {
    let disassembler = match target.processor {
        Processor::X86_64 => Capstone::new().x86().mode(arch::x86::ArchMode::Mode64).build(),
        Processor::Aarch64 => Capstone::new().arm64().mode(arch::arm64::ArchMode::Arm).build(),
        Processor::Riscv64 => {
            let compressed = [arch::riscv::ArchExtraMode::RiscVC].into_iter();
            Capstone::new().riscv().mode(arch::riscv::ArchMode::RiscV64).extra_mode(compressed).build()
        }
    };
    let mut disassembler = disassembler.map_err(Error::internal)?;
    // Jump tables and constants lie among the instructions.
    disassembler.set_skipdata(true).map_err(Error::internal)?;

    let mut text = format!("; {target}\n{}:\n", abi::NATIVE);
    let (mut origins, mut calls) = (object.origins.iter().peekable(), object.calls.iter().peekable());
    let mut last = None;
    for instruction in disassembler.disasm_all(&object.code, 0).map_err(Error::internal)?.iter() {
        let start = instruction.address() as u32;
        while origins.next_if(|(range, _)| range.end <= start).is_some() {}
        let origin = origins.peek().filter(|(range, _)| range.contains(&start)).map(|&&(_, pos)| pos);
        if let Some(pos) = origin.filter(|_| origin != last) {
            text += &format!("; {pos} '{}'\n", printable::cell(source.initial(pos)));
            last = origin;
        }
        let (mnemonic, operands) = (instruction.mnemonic().unwrap_or("?"), instruction.op_str().unwrap_or(""));
        text += format!("  {start:#06x}  {mnemonic:<7} {operands}").trim_end();
        let callee = calls.next_if(|&&(offset, _)| offset < start + instruction.len() as u32);
        text.extend(callee.map(|(_, name)| format!("  ; {name}")));
        text.push('\n');
    }
    Ok(text)
}
