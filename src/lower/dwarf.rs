//! DWARF line tables, so that gdb and perf point into the source.

use super::Object;
use crate::common::abi;
use crate::error::Error;
use cranelift_object::object::write::Relocation;
use cranelift_object::object::{BinaryFormat, RelocationEncoding, RelocationFlags, RelocationKind, SectionKind};
use gimli::write::{self, Address, AttributeValue, DwarfUnit, EndianVec, LineProgram, LineString, RelocationTarget};
use gimli::{Encoding, Format, LineEncoding, LittleEndian};
use std::collections::HashMap;

const ENCODING: Encoding = Encoding { format: Format::Dwarf32, version: 4, address_size: 8 };
/// All the code lies under one symbol, the only one that the line tables refer to.
const FUNCTION: Address = Address::Symbol { symbol: 0, addend: 0 };

#[derive(Clone)]
struct Section {
    bytes: EndianVec<LittleEndian>,
    relocations: Vec<write::Relocation>,
}

impl write::RelocateWriter for Section {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: write::Relocation) {
        self.relocations.push(relocation);
    }
}

/// `line_numbers` has the line of each row. `path` is recorded as given, without the current folder, so that builds
/// repeat anywhere.
pub fn add_line_table(object: &mut Object, line_numbers: &[usize], path: &str) -> Result<(), Error> {
    let mut sections = write::Sections::new(Section { bytes: EndianVec::new(LittleEndian), relocations: Vec::new() });
    describe(object, line_numbers, path).write(&mut sections).map_err(Error::internal)?;

    let mut ids = HashMap::new();
    sections.for_each(|kind, section| {
        if !section.bytes.slice().is_empty() {
            let id = object.file.add_section(Vec::new(), kind.name().into(), SectionKind::Debug);
            object.file.set_section_data(id, section.bytes.slice().to_vec(), 1);
            ids.insert(kind, id);
        }
        Ok::<_, Error>(())
    })?;
    sections.for_each(|kind, section| {
        for relocation in &section.relocations {
            // ELF puts a debug section at address 0, so there an address is an offset too.
            let is_coff = object.file.format() == BinaryFormat::Coff;
            let offset = if is_coff { RelocationKind::SectionOffset } else { RelocationKind::Absolute };
            let (symbol, meaning) = match relocation.target {
                RelocationTarget::Symbol(_) => (object.function, RelocationKind::Absolute),
                RelocationTarget::Section(target) => (object.file.section_symbol(ids[&target]), offset),
            };
            let flags = RelocationFlags::Generic {
                kind: meaning,
                encoding: RelocationEncoding::Generic,
                size: 8 * relocation.size,
            };
            let relocation = Relocation { offset: relocation.offset as u64, symbol, addend: relocation.addend, flags };
            object.file.add_relocation(ids[&kind], relocation).map_err(Error::internal)?;
        }
        Ok(())
    })
}

fn describe(object: &Object, line_numbers: &[usize], path: &str) -> DwarfUnit {
    let text = |text: &str| LineString::String(text.into());
    let mut lines = LineProgram::new(ENCODING, LineEncoding::default(), text("."), None, text(path), None);
    let file = lines.add_file(text(path), lines.default_directory(), None);
    lines.begin_sequence(Some(FUNCTION));
    let origins = object.origins.iter().map(|(range, pos)| (range.start, *pos));
    for (offset, pos) in [(0, Default::default())].into_iter().chain(origins) {
        let row = lines.row();
        (row.address_offset, row.file) = (offset.into(), file);
        (row.line, row.column) = (line_numbers[pos.y as usize] as u64, u64::from(pos.x) + 1);
        lines.generate_row();
    }
    lines.end_sequence(object.code.len() as u64);

    let mut dwarf = DwarfUnit::new(ENCODING);
    dwarf.unit.line_program = lines;
    let unit = dwarf.unit.root();
    let function = dwarf.unit.add(unit, gimli::DW_TAG_subprogram);
    let string = |text: &str| AttributeValue::String(text.into());
    for (id, name) in [(unit, path), (function, abi::NATIVE)] {
        let entry = dwarf.unit.get_mut(id);
        entry.set(gimli::DW_AT_name, string(name));
        entry.set(gimli::DW_AT_low_pc, AttributeValue::Address(FUNCTION));
        entry.set(gimli::DW_AT_high_pc, AttributeValue::Udata(object.code.len() as u64));
    }
    dwarf.unit.get_mut(unit).set(gimli::DW_AT_comp_dir, string("."));
    dwarf.unit.get_mut(unit).set(gimli::DW_AT_producer, string(concat!("befc ", env!("CARGO_PKG_VERSION"))));
    dwarf.unit.get_mut(function).set(gimli::DW_AT_external, AttributeValue::Flag(true));
    dwarf
}
