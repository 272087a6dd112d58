//! Graphs to Cranelift IR to an object file. This is the only code that knows Cranelift's IR.
//!
//! Each region becomes a function, and control passes between them by tail calls. All of the machine's state
//! is always in memory, except the top of the stack and the step counter, so leaving has little to save.

mod addresses;
mod caches;
mod cells;
mod control;
mod detours;
mod divide;
mod dwarf;
mod emitter;
mod floats;
mod frames;
mod functions;
mod image;
mod lanes;
mod object;
mod plans;
mod ports;
mod stack;
mod stacks;
mod streams;
mod values;
mod veneers;
mod watches;

pub use dwarf::add_line_table;
pub use object::Object;

use crate::build::Build;
use crate::error::Error;
use crate::ir::{BlockId, Loops, RegionId, Sealed};
use crate::parallel;
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};
use emitter::Needs;
use functions::{Callee, Compiler};
use image::Layout;
use std::sync::atomic::Ordering::Relaxed;

/// One version of the program, with what is decided for its whole graph before any of it is lowered.
struct Version<'a> {
    number: usize,
    graph: &'a Sealed<'a>,
    layout: &'a Layout,
    loops: Loops,
    predecessors: SecondaryMap<BlockId, u32>,
    frames: frames::Frames,
    ports: ports::Ports,
    float_divisions: EntitySet<BlockId>,
    isa: OwnedTargetIsa,
}

impl<'a> Version<'a> {
    fn all(graphs: &'a [Sealed], layout: &'a Layout, build: &Build) -> Result<Vec<Self>, Error> {
        let mut versions = Vec::new();
        for (number, graph) in graphs.iter().enumerate() {
            let (loops, ports) = (Loops::new(graph), ports::Ports::new(graph));
            let frames = frames::choose(graph, &loops, &ports, &layout.caches);
            let float_divisions = divide::float_divisions(graph, &loops);
            let isa = functions::isa(build.target, ports.regions.len() > 1)?;
            versions.push(Self {
                number,
                graph,
                layout,
                loops,
                predecessors: graph.predecessor_counts(),
                frames,
                ports,
                float_divisions,
                isa,
            });
        }
        Ok(versions)
    }

    fn callee(&self, region: RegionId) -> Callee {
        Callee::Region { version: self.number as u32, region: region.index() as u32 }
    }
}

fn regions<'v, 'a>(versions: &'v [Version<'a>]) -> Vec<(&'v Version<'a>, RegionId)> {
    versions.iter().flat_map(|version| version.ports.regions.keys().map(move |region| (version, region))).collect()
}

pub fn clif(graphs: &[Sealed], build: &Build) -> Result<String, Error> {
    let layout = Layout::new(graphs);
    let mut text = String::from("; Each @hex is the cell that an instruction came from: y * width + x.\n");
    for (version, region) in regions(&Version::all(graphs, &layout, build)?) {
        text += &emitter::emit(version, region).0.to_string();
    }
    Ok(text)
}

/// Lowers all versions into one object file. `name` is the source file's name.
pub fn object(graphs: &[Sealed], name: &[u8], build: &Build) -> Result<Object, Error> {
    let (first, layout, isa) = (&graphs[0], Layout::new(graphs), functions::isa(build.target, true)?);
    let versions = Version::all(graphs, &layout, build)?;
    let regions = regions(&versions);
    build.progress.total.store(regions.len(), Relaxed);
    let compiled = parallel::map(&regions, |compiler: &mut Compiler, &(version, region)| {
        let (function, needs) = emitter::emit(version, region);
        build.progress.done.fetch_add(1, Relaxed);
        compiler.compile(function, &*version.isa).map(|compiled| (compiled, needs))
    });

    let size: usize = compiled.iter().flatten().map(|(function, _)| function.code.len()).sum();
    let mut text = object::Text::new(size > veneers::REACH);
    let (mut compiler, mut first_needs) = (Compiler::default(), Needs::default());
    text.append(None, compiler.compile(functions::trampoline(&*isa, first.rules.max_steps.is_some()), &*isa)?);
    for (&(version, region), compiled) in regions.iter().zip(compiled) {
        let (function, needs) = compiled?;
        text.append(Some(version.callee(region)), function);
        if version.number == 0 {
            first_needs.add(needs);
        }
    }
    for import in text.wrapped_imports() {
        text.append(Some(Callee::Preserving(import)), compiler.compile(functions::preserving(&*isa, import), &*isa)?);
    }
    let image = image::write(&versions, &text, first_needs, name, build);
    text.into_object(image, first.grid.size, isa)
}
