//! Functions and the image to an object file. All the code lies under one symbol.

use super::functions::{Call, Callee, Compiled, Import};
use crate::common::abi;
use crate::error::Error;
use crate::geometry::{Pos, Size};
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_module::{DataDescription, Linkage, Module, ModuleReloc};
use cranelift_object::object::write;
use cranelift_object::{ObjectBuilder, ObjectModule};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::ops::Range;

/// Each function starts on a cache line.
const ALIGNMENT: usize = 64;

/// An object file that is not yet written out, and what the tools show of it.
pub struct Object {
    pub file: write::Object<'static>,
    pub function: write::SymbolId,
    pub code: Vec<u8>,
    /// Where each of Cranelift's blocks starts in `code`, in order.
    pub block_starts: Vec<u32>,
    /// The cell that each range of `code` came from, in order.
    pub origins: Vec<(Range<u32>, Pos)>,
    /// The function that the linker will put at each of these offsets.
    pub calls: Vec<(u32, String)>,
}

/// Functions, end to end.
#[derive(Default)]
pub struct Text {
    all: Compiled,
    offsets: FxHashMap<Callee, u32>,
    has_far_calls: bool,
}

impl Text {
    pub fn new(has_far_calls: bool) -> Self {
        Self { has_far_calls, ..Self::default() }
    }

    /// `name` is what other functions call it by.
    pub fn append(&mut self, name: Option<Callee>, mut function: Compiled) {
        if self.has_far_calls {
            super::veneers::add(&mut function);
        }
        let all = &mut self.all;
        all.code.resize(all.code.len().next_multiple_of(ALIGNMENT), 0);
        let start = all.code.len() as u32;
        all.code.extend(function.code);
        all.block_starts.extend(function.block_starts.iter().map(|offset| start + offset));
        all.origins
            .extend(function.origins.into_iter().map(|(range, cell)| (start + range.start..start + range.end, cell)));
        all.calls.extend(function.calls.into_iter().map(|call| Call { offset: start + call.offset, ..call }));
        self.offsets.extend(name.map(|name| (name, start)));
    }

    pub fn offset(&self, name: Callee) -> u32 {
        self.offsets[&name]
    }

    /// The functions of the runtime that are called through a wrapper.
    pub fn wrapped_imports(&self) -> BTreeSet<Import> {
        self.all
            .calls
            .iter()
            .filter_map(|call| if let Callee::Preserving(import) = call.callee { Some(import) } else { None })
            .collect()
    }

    pub fn into_object(self, image: Vec<u8>, torus: Size, isa: OwnedTargetIsa) -> Result<Object, Error> {
        let builder = ObjectBuilder::new(isa.clone(), "program", cranelift_module::default_libcall_names());
        let mut module = ObjectModule::new(builder.map_err(Error::internal)?);
        let signature = module.make_signature();
        let native = module.declare_function(abi::NATIVE, Linkage::Export, &signature).map_err(Error::internal)?;

        let (mut relocations, mut calls) = (Vec::new(), Vec::new());
        for &Call { offset, kind, addend, callee } in &self.all.calls {
            let (function, within, name) = match callee {
                Callee::Runtime(import) => {
                    let id = module.declare_function(import.name(), Linkage::Import, &import.signature(&*isa));
                    (id.map_err(Error::internal)?, 0, import.name().into())
                }
                _ => (native, self.offsets[&callee], format!("{:#06x}", self.offsets[&callee])),
            };
            relocations.push(ModuleReloc { offset, kind, name: function.into(), addend: addend + i64::from(within) });
            calls.push((offset, name));
        }
        module
            .define_function_bytes(native, ALIGNMENT as u64, &self.all.code, &relocations)
            .map_err(Error::internal)?;

        let mut data = DataDescription::new();
        data.define(image.into());
        data.set_align(8);
        let image = module.declare_data(abi::IMAGE, Linkage::Export, false, false).map_err(Error::internal)?;
        module.define_data(image, &data).map_err(Error::internal)?;

        let (product, Compiled { code, block_starts, origins, .. }) = (module.finish(), self.all);
        let origins = origins.into_iter().map(|(range, cell)| (range, torus.pos(cell as usize))).collect();
        Ok(Object {
            function: product.function_symbol(native),
            file: product.object,
            code,
            block_starts,
            origins,
            calls,
        })
    }
}
