//! Graph to Cranelift IR to an object file. This is the only code that knows Cranelift.
//!
//! All of the machine's state is always in memory, except the top of
//! the stack and the step counter, so leaving for the fallback has little to save.

mod control;
mod divide;
mod dwarf;
mod emitter;
mod frames;
mod image;
mod parts;
mod playfield;
mod streams;
mod values;
mod watches;

use crate::error::Error;
use crate::geometry::Pos;
use crate::ir::{CellSet, Graph, Loops};
use crate::target::Target;
use crate::{Build, abi};
use cranelift_codegen::ir::{AbiParam, Signature, types};
use cranelift_codegen::isa;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_module::{DataDescription, FuncId, Linkage, Module, ModuleReloc, ModuleRelocTarget};
use cranelift_object::{ObjectBuilder, ObjectModule};
use std::ops::Range;

use cranelift_object::object;

pub use dwarf::add_line_table;

/// An object file that is not yet written out, and what the tools show of it.
pub struct Object {
    pub file: object::write::Object<'static>,
    pub function: object::write::SymbolId,
    pub code: Vec<u8>,
    /// Where each of Cranelift's blocks starts in `code`, in order.
    pub block_starts: Vec<u32>,
    /// The cell that each range of `code` came from, in order.
    pub origins: Vec<(Range<u32>, Pos)>,
    /// The runtime function that the linker will put at each of these offsets.
    pub calls: Vec<(u32, String)>,
}

/// Each part starts on a cache line.
const CODE_ALIGNMENT: usize = 64;

/// What is decided for the whole graph before any of it is lowered.
struct Decisions<'a> {
    graph: &'a Graph<'a>,
    loops: Loops,
    frames: frames::Frames,
    parts: parts::Parts,
    layout: image::Layout,
    watched: CellSet,
}

impl<'a> Decisions<'a> {
    fn new(graph: &'a Graph, build: &Build) -> Self {
        let loops = Loops::new(graph);
        let (frames, parts) = (frames::choose(graph, &loops), parts::Parts::new(graph, build.budgets.region));
        Self { graph, loops, frames, parts, layout: image::Layout::new(graph), watched: graph.watched_cells() }
    }
}

fn module(target: Target) -> Result<ObjectModule, Error> {
    let mut flags = settings::builder();
    for (name, value) in [
        // befc's passes and `values` leave Cranelift's optimiser nothing to gain, and it costs time.
        ("opt_level", "none"),
        ("enable_verifier", if cfg!(debug_assertions) { "true" } else { "false" }),
        ("is_pic", "true"),
        ("unwind_info", "false"),
        ("machine_code_cfg_info", "true"),
    ] {
        flags.set(name, value).map_err(Error::internal)?;
    }
    // No optional processor features: the same source must build the same bytes on any machine.
    let isa = isa::lookup_by_name(&target.to_string()).map_err(Error::internal)?;
    let isa = isa.finish(settings::Flags::new(flags)).map_err(Error::internal)?;
    let builder = ObjectBuilder::new(isa, "program", cranelift_module::default_libcall_names());
    Ok(ObjectModule::new(builder.map_err(Error::internal)?))
}

/// Everything that crosses the ABI is a 64-bit word.
fn signature(module: &impl Module, params: usize, returns: usize) -> Signature {
    let words = |count: usize| vec![AbiParam::new(types::I64); count];
    Signature { params: words(params), returns: words(returns), ..module.make_signature() }
}

pub fn clif(graph: &Graph, build: &Build) -> Result<String, Error> {
    let (decisions, mut module, mut exits) = (Decisions::new(graph, build), module(build.target)?, Vec::new());
    let mut text = String::from("; Each @hex is the cell that an instruction came from: y * width + x.\n");
    for part in &decisions.parts.parts {
        let mut context = module.make_context();
        emitter::emit(&decisions, part, &mut exits, &mut module, &mut context.func)?;
        text += &context.func.to_string();
    }
    Ok(text)
}

/// Compiles the parts one by one, and lays them end to end under one symbol.
pub fn object(graph: &Graph, build: &Build) -> Result<Object, Error> {
    let (decisions, mut module, mut exits) = (Decisions::new(graph, build), module(build.target)?, Vec::new());
    let function =
        module.declare_function(abi::NATIVE, Linkage::Export, &signature(&module, 2, 1)).map_err(Error::internal)?;
    let (mut code, mut block_starts, mut origins, mut relocations) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    let mut gates = vec![abi::Gate::default(); decisions.parts.gates.len()];
    let mut context = module.make_context();
    for part in &decisions.parts.parts {
        module.clear_context(&mut context);
        emitter::emit(&decisions, part, &mut exits, &mut module, &mut context.func)?;
        context.compile(module.isa(), &mut Default::default()).map_err(|error| Error::internal(error.inner))?;
        let compiled = context.compiled_code().ok_or_else(|| Error::internal("no machine code"))?;

        code.resize(code.len().next_multiple_of(CODE_ALIGNMENT), 0);
        let offset = code.len() as u32;
        code.extend_from_slice(compiled.buffer.data());
        block_starts.extend([0].iter().chain(&compiled.bb_starts).map(|start| offset + start));
        part.gates.iter().zip(0..).for_each(|(&gate, row)| gates[gate] = abi::Gate { offset, row });
        for span in compiled.buffer.get_srclocs_sorted().iter().filter(|span| !span.loc.is_default()) {
            origins.push((offset + span.start..offset + span.end, graph.grid.size.pos(span.loc.bits() as usize)));
        }
        for relocation in compiled.buffer.relocs() {
            let within_part = ModuleReloc::from_mach_reloc(relocation, &context.func, function);
            relocations.push(ModuleReloc { offset: offset + within_part.offset, ..within_part });
        }
    }
    module.define_function_bytes(function, CODE_ALIGNMENT as u64, &code, &relocations).map_err(Error::internal)?;

    let mut data = DataDescription::new();
    data.define(image::write(&decisions, &gates, &exits, build.quiet).into());
    data.set_align(8);
    let image = module.declare_data(abi::IMAGE, Linkage::Export, false, false).map_err(Error::internal)?;
    module.define_data(image, &data).map_err(Error::internal)?;

    let call = |relocation: &ModuleReloc| {
        let ModuleRelocTarget::User { index, .. } = relocation.name else { return None };
        Some((relocation.offset, module.declarations().get_function_decl(FuncId::from_u32(index)).name.clone()?))
    };
    let calls = relocations.iter().filter_map(call).collect();
    let product = module.finish();
    Ok(Object { function: product.function_symbol(function), file: product.object, code, block_starts, origins, calls })
}
