//! The functions in an object: what they take, how they name each other, and how one becomes machine code.

use super::emitter::TRUSTED;
use crate::common::abi;
use crate::error::Error;
use crate::target::{Processor, Target};
use cranelift_codegen::binemit::Reloc;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{
    AbiParam, ExtFuncData, ExternalName, FuncRef, Function, InstBuilder, Signature, UserExternalName, Value,
};
use cranelift_codegen::isa::{self, CallConv, OwnedTargetIsa, TargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{Context, FinalizedRelocTarget};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use std::mem::offset_of;
use std::ops::Range;
use target_lexicon::Architecture;

/// A function of the runtime.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Import {
    Flush,
    PrintNumber,
    ReadByte,
    ReadNumber,
    Get,
    PutOutside,
    Seek,
    Note,
    HasByte,
    HasNumber,
    GrowStack,
    CopyShortStack,
    AddStack,
    Function,
    Call,
    Procedure,
    Begin,
    Finish,
    Under,
    Load,
    Unload,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Callee {
    Runtime(Import),
    /// A wrapper that preserves every register, so that a call on a cold path causes no spills on the hot one.
    Preserving(Import),
    Region {
        version: u32,
        region: u32,
    },
}

/// A function's machine code. Offsets are from its start.
#[derive(Default)]
pub struct Compiled {
    pub code: Vec<u8>,
    pub block_starts: Vec<u32>,
    /// The index of the cell that each range came from.
    pub origins: Vec<(Range<u32>, u32)>,
    pub calls: Vec<Call>,
}

pub struct Call {
    pub offset: u32,
    pub kind: Reloc,
    pub addend: i64,
    pub callee: Callee,
}

impl Import {
    /// Every import in declaration order, with its symbol and its numbers of parameters and results.
    const ALL: [(Self, &str, usize, usize); 21] = [
        (Self::Flush, abi::FLUSH, 0, 0),
        (Self::PrintNumber, abi::PRINT_NUMBER, 2, 0),
        (Self::ReadByte, abi::READ_BYTE, 0, 1),
        (Self::ReadNumber, abi::READ_NUMBER, 0, 1),
        (Self::Get, abi::GET, 3, 1),
        (Self::PutOutside, abi::PUT_OUTSIDE, 4, 0),
        (Self::Seek, abi::SEEK, 5, 1),
        (Self::Note, abi::NOTE, 1, 0),
        (Self::HasByte, abi::HAS_BYTE, 0, 1),
        (Self::HasNumber, abi::HAS_NUMBER, 0, 1),
        (Self::GrowStack, abi::GROW_STACK, 2, 0),
        (Self::CopyShortStack, abi::COPY_SHORT_STACK, 1, 0),
        (Self::AddStack, abi::ADD_STACK, 0, 0),
        (Self::Function, abi::FUNCTION, 1 + abi::MAX_OPERANDS, 1),
        (Self::Call, abi::CALL, 3, 1),
        (Self::Procedure, abi::PROCEDURE, 2, 1),
        (Self::Begin, abi::BEGIN, 3, 1),
        (Self::Finish, abi::FINISH, 1, 1),
        (Self::Under, abi::UNDER, 1, 1),
        (Self::Load, abi::LOAD, 2, 1),
        (Self::Unload, abi::UNLOAD, 2, 1),
    ];

    pub fn name(self) -> &'static str {
        Self::ALL[self as usize].1
    }

    pub fn signature(self, isa: &dyn TargetIsa) -> Signature {
        let (.., params, returns) = Self::ALL[self as usize];
        signature(isa.default_call_conv(), params, returns)
    }
}

impl Callee {
    /// For a call that is seldom made, and whose result is not used.
    pub fn rare(import: Import, isa: &dyn TargetIsa) -> Self {
        match isa.triple().architecture {
            // Cranelift would preserve the vector registers too, which RV64GC does not have.
            Architecture::Riscv64(_) => Self::Runtime(import),
            _ => Self::Preserving(import),
        }
    }

    fn name(self) -> UserExternalName {
        match self {
            Self::Runtime(import) => UserExternalName::new(0, import as u32),
            Self::Preserving(import) => UserExternalName::new(1, import as u32),
            Self::Region { version, region } => UserExternalName::new(2 + version, region),
        }
    }

    fn named(name: &UserExternalName) -> Self {
        match name.namespace {
            0 => Self::Runtime(Import::ALL[name.index as usize].0),
            1 => Self::Preserving(Import::ALL[name.index as usize].0),
            namespace => Self::Region { version: namespace - 2, region: name.index },
        }
    }

    pub fn declare_in(self, function: &mut Function, isa: &dyn TargetIsa) -> FuncRef {
        let signature = match self {
            Self::Runtime(import) => import.signature(isa),
            Self::Preserving(import) => signature(CallConv::PreserveAll, import.signature(isa).params.len(), 0),
            Self::Region { .. } => function.signature.clone(),
        };
        let signature = function.import_signature(signature);
        let name = ExternalName::user(function.declare_imported_user_function(self.name()));
        // The runtime is linked in, so a direct call reaches it too.
        function.import_function(ExtFuncData { name, signature, colocated: true, patchable: false })
    }
}

/// Everything that is passed is a 64-bit word.
fn signature(call_conv: CallConv, params: usize, returns: usize) -> Signature {
    Signature { params: vec![AbiParam::new(I64); params], returns: vec![AbiParam::new(I64); returns], call_conv }
}

/// A region takes the address of [`abi::Shared`], a port, and with a step limit the counter. It returns an exit.
pub fn region_signature(has_counter: bool) -> Signature {
    signature(CallConv::Tail, 2 + usize::from(has_counter), 1)
}

/// [`abi::NATIVE`]: calls a region in the regions' own convention.
pub fn trampoline(isa: &dyn TargetIsa, has_counter: bool) -> Function {
    one_block(signature(isa.default_call_conv(), 3, 1), isa, |b, params| {
        let (base, region, port) = (params[0], params[1], params[2]);
        let mut arguments = vec![base, port];
        arguments.extend(has_counter.then(|| b.ins().load(I64, TRUSTED, base, offset_of!(abi::Shared, steps) as i32)));
        let signature = b.import_signature(region_signature(has_counter));
        // The pinned register is callee-saved in the runtime's convention, so the trampoline restores it.
        let pinned = isa.flags().enable_pinned_reg().then(|| b.ins().get_pinned_reg(I64));
        pinned.inspect(|_| _ = b.ins().set_pinned_reg(base));
        let call = b.ins().call_indirect(signature, region, &arguments);
        pinned.inspect(|&saved| _ = b.ins().set_pinned_reg(saved));
        b.inst_results(call).to_vec()
    })
}

/// The function for [`Callee::Preserving`].
pub fn preserving(isa: &dyn TargetIsa, import: Import) -> Function {
    one_block(signature(CallConv::PreserveAll, import.signature(isa).params.len(), 0), isa, |b, params| {
        let function = Callee::Runtime(import).declare_in(b.func, isa);
        b.ins().call(function, params);
        Vec::new()
    })
}

/// `body` takes the parameters, and gives what is returned.
fn one_block(
    signature: Signature,
    isa: &dyn TargetIsa,
    body: impl FnOnce(&mut FunctionBuilder, &[Value]) -> Vec<Value>,
) -> Function {
    let (mut function, mut context) =
        (Function::with_name_signature(Default::default(), signature), FunctionBuilderContext::new());
    let mut b = FunctionBuilder::new(&mut function, &mut context);
    let block = b.create_block();
    b.append_block_params_for_function_params(block);
    b.switch_to_block(block);
    let params = b.block_params(block).to_vec();
    let results = body(&mut b, &params);
    b.ins().return_(&results);
    b.seal_all_blocks();
    b.finalize(isa.frontend_config());
    function
}

/// With `pins_base`, one register holds the address of [`abi::Shared`] throughout, where Cranelift can do that.
pub fn isa(target: Target, pins_base: bool) -> Result<OwnedTargetIsa, Error> {
    target.check_support()?;
    let mut flags = settings::builder();
    for (name, value) in [
        // befc's passes and `values` leave Cranelift's optimiser nothing to gain, and it costs time.
        ("opt_level", "none"),
        ("enable_verifier", if cfg!(debug_assertions) { "true" } else { "false" }),
        ("is_pic", "true"),
        ("unwind_info", "false"),
        ("machine_code_cfg_info", "true"),
        ("enable_pinned_reg", if pins_base && target.processor != Processor::Riscv64 { "true" } else { "false" }),
        // Windows grows a thread's stack only a page at a time, so a large frame must touch each.
        ("enable_probestack", if target.is_windows() { "true" } else { "false" }),
        ("probestack_strategy", "inline"),
        // Cranelift's tail calls need frame pointers.
        ("preserve_frame_pointers", "true"),
    ] {
        flags.set(name, value).map_err(Error::internal)?;
    }
    // No optional processor features: the same source must build the same bytes on any machine.
    let isa = isa::lookup_by_name(&target.to_string()).map_err(Error::internal)?;
    isa.finish(settings::Flags::new(flags)).map_err(Error::internal)
}

/// Holds Cranelift's allocations from one function to the next.
pub struct Compiler(Context);

impl Default for Compiler {
    fn default() -> Self {
        Self(Context::new())
    }
}

impl Compiler {
    pub fn compile(&mut self, function: Function, isa: &dyn TargetIsa) -> Result<Compiled, Error> {
        let context = &mut self.0;
        context.clear();
        context.func = function;
        context.compile(isa, &mut Default::default()).map_err(|error| Error::internal(error.inner))?;
        let output = context.compiled_code().ok_or_else(|| Error::internal("no machine code"))?;

        let mut compiled = Compiled { code: output.buffer.data().to_vec(), ..Compiled::default() };
        compiled.block_starts.extend([0].iter().chain(&output.bb_starts));
        for span in output.buffer.get_srclocs_sorted().iter().filter(|span| !span.loc.is_default()) {
            compiled.origins.push((span.start..span.end, span.loc.bits()));
        }
        for relocation in output.buffer.relocs() {
            let FinalizedRelocTarget::ExternalName(ExternalName::User(name)) = relocation.target else {
                return Err(Error::internal(relocation));
            };
            let callee = Callee::named(&context.func.params.user_named_funcs()[name]);
            compiled.calls.push(Call {
                offset: relocation.offset,
                kind: relocation.kind,
                addend: relocation.addend,
                callee,
            });
        }
        Ok(compiled)
    }
}
