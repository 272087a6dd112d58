//! Graph to Cranelift IR to an object file. This is the only code that knows Cranelift.
//!
//! Each region becomes a function, and control passes between them by tail calls. All of the machine's state
//! is always in memory, except the top of the stack and the step counter, so leaving has little to save.

mod addresses;
mod cells;
mod control;
mod detours;
mod divide;
mod dwarf;
mod emitter;
mod frames;
mod functions;
mod image;
mod object;
mod ports;
mod stack;
mod streams;
mod values;
mod watches;
mod windows;

pub use dwarf::add_line_table;
pub use object::Object;

use crate::error::Error;
use crate::ir::{CellSet, Graph, Loops, RegionId};
use crate::{Build, parallel};
use cranelift_entity::{EntityRef, PrimaryMap};
use emitter::Needs;
use functions::{Callee, Compiler};
use image::Layout;
use std::sync::atomic::Ordering::Relaxed;

/// What is decided for the whole graph before any of it is lowered.
struct Decisions<'a> {
    graph: &'a Graph<'a>,
    loops: Loops,
    frames: frames::Frames,
    ports: ports::Ports,
    layout: Layout,
    watched: CellSet,
}

impl<'a> Decisions<'a> {
    fn new(graph: &'a Graph) -> Self {
        let (loops, ports) = (Loops::new(graph), ports::Ports::new(graph));
        let frames = frames::choose(graph, &loops, &ports);
        Self { graph, loops, frames, ports, layout: Layout::new(graph), watched: graph.watched_cells() }
    }

    fn callee(&self, region: RegionId) -> Callee {
        Callee::Region(region.index() as u32)
    }
}

pub fn clif(graph: &Graph, build: &Build) -> Result<String, Error> {
    let (decisions, isa) = (Decisions::new(graph), functions::isa(build.target)?);
    let mut text = String::from("; Each @hex is the cell that an instruction came from: y * width + x.\n");
    for region in decisions.ports.regions.keys() {
        text += &emitter::emit(&decisions, region, &*isa).0.to_string();
    }
    Ok(text)
}

pub fn object(graph: &Graph, build: &Build) -> Result<Object, Error> {
    let (decisions, isa) = (Decisions::new(graph), functions::isa(build.target)?);
    let regions: Vec<RegionId> = decisions.ports.regions.keys().collect();
    build.progress.total.store(regions.len(), Relaxed);
    let compiled = parallel::map(&regions, |compiler: &mut Compiler, &region| {
        let (function, needs) = emitter::emit(&decisions, region, &*isa);
        build.progress.done.fetch_add(1, Relaxed);
        compiler.compile(function, &*isa).map(|compiled| (compiled, needs))
    });

    let mut text = object::Text::default();
    text.append(None, Compiler::default().compile(functions::entrance(&*isa, graph.rules.max_steps.is_some()), &*isa)?);
    let (mut offsets, mut all_needs) = (PrimaryMap::new(), Needs::default());
    for (region, compiled) in regions.into_iter().zip(compiled) {
        let (function, needs) = compiled?;
        offsets.push(text.append(Some(decisions.callee(region)), function));
        all_needs.add(needs);
    }
    for import in text.wrapped_imports() {
        text.append(
            Some(Callee::Preserving(import)),
            Compiler::default().compile(functions::preserving(&*isa, import), &*isa)?,
        );
    }
    text.into_object(image::write(&decisions, &offsets, all_needs, build.quiet), graph.grid.size, isa)
}
