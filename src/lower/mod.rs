//! Graph to Cranelift IR to an object file. This is the only code that knows Cranelift.
//!
//! The graph becomes one function. All of the machine's state is always in memory, except the top of
//! the stack and the step counter, so leaving for the fallback has little to save.

mod control;
mod divide;
mod emitter;
mod frames;
mod image;
mod playfield;
mod streams;
mod values;

use crate::abi;
use crate::error::Error;
use crate::geometry::Pos;
use crate::ir::Graph;
use crate::target::Target;
use cranelift_codegen::ir::ExternalName;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{Context, FinalizedRelocTarget, isa};
use cranelift_module::{DataDescription, FuncId, Linkage, Module};
use cranelift_object::{ObjectBuilder, ObjectModule};
use std::ops::Range;

pub use cranelift_object::object;

/// An object file that is not yet written out, and what the tools show of it.
pub struct Object {
    pub file: object::write::Object<'static>,
    pub function: object::write::SymbolId,
    pub code: Vec<u8>,
    /// The cell that each range of `code` came from, in order.
    pub origins: Vec<(Range<u32>, Pos)>,
    /// The runtime function that the linker will put at each of these offsets.
    pub calls: Vec<(u32, String)>,
}

/// The graph as a Cranelift function, with the tables that describe it to the runtime.
pub struct Lowered<'a> {
    graph: &'a Graph<'a>,
    module: ObjectModule,
    context: Context,
    image: Vec<u8>,
}

fn module(target: Target) -> Result<ObjectModule, Error> {
    let mut flags = settings::builder();
    for (name, value) in [
        // befc's passes and `values` leave Cranelift's optimiser nothing to gain, and it costs time.
        ("opt_level", &std::env::var("OPT").unwrap_or("none".into())[..]),
        ("enable_verifier", if cfg!(debug_assertions) { "true" } else { "false" }),
        ("is_pic", "true"),
        ("unwind_info", "false"),
    ] {
        flags.set(name, value).map_err(Error::internal)?;
    }
    // No optional processor features: the same source must build the same bytes on any machine.
    let isa = isa::lookup_by_name(&target.to_string()).map_err(Error::internal)?;
    let isa = isa.finish(settings::Flags::new(flags)).map_err(Error::internal)?;
    let builder = ObjectBuilder::new(isa, "program", cranelift_module::default_libcall_names());
    Ok(ObjectModule::new(builder.map_err(Error::internal)?))
}

pub fn lower<'a>(graph: &'a Graph, target: Target, quiet: bool) -> Result<Lowered<'a>, Error> {
    let mut module = module(target)?;
    let mut context = module.make_context();
    let layout = image::Layout::new(graph);
    let frames = frames::plan(graph);
    let exits = emitter::emit(graph, &frames, layout, &mut module, &mut context.func)?;
    let image = image::write(graph, &frames, layout, &exits, quiet);
    Ok(Lowered { graph, module, context, image })
}

impl Lowered<'_> {
    pub fn clif(&self) -> String {
        let legend = "; Each @hex is the cell that an instruction came from: y * width + x.";
        format!("{legend}\n{}", self.context.func.display())
    }

    pub fn assemble(self) -> Result<Object, Error> {
        let Self { graph, mut module, mut context, image } = self;
        let function =
            module.declare_function(abi::NATIVE, Linkage::Export, &context.func.signature).map_err(Error::internal)?;
        module.define_function(function, &mut context).map_err(Error::internal)?;

        let mut data = DataDescription::new();
        data.define(image.into());
        data.set_align(8);
        let image = module.declare_data(abi::IMAGE, Linkage::Export, false, false).map_err(Error::internal)?;
        module.define_data(image, &data).map_err(Error::internal)?;

        let compiled = context.compiled_code().ok_or_else(|| Error::internal("no machine code"))?;
        let located = compiled.buffer.get_srclocs_sorted().iter().filter(|span| !span.loc.is_default());
        let origins =
            located.map(|span| (span.start..span.end, graph.source.grid.size.pos(span.loc.bits() as usize))).collect();
        let name = |target: &FinalizedRelocTarget| {
            let FinalizedRelocTarget::ExternalName(ExternalName::User(name)) = target else { return None };
            let id = FuncId::from_u32(context.func.params.user_named_funcs()[*name].index);
            module.declarations().get_function_decl(id).name.clone()
        };
        let calls =
            compiled.buffer.relocs().iter().filter_map(|reloc| Some((reloc.offset, name(&reloc.target)?))).collect();
        let code = compiled.code_buffer().to_vec();
        let product = module.finish();
        Ok(Object { function: product.function_symbol(function), file: product.object, code, origins, calls })
    }
}
