//! The control-flow graph, for Graphviz.

use crate::geometry::Direction;
use crate::ir::{Block, End, Graph, Op};
use crate::printable;

pub fn graph(graph: &Graph) -> String {
    let mut dot = String::from("digraph program {\n  node [shape=box, fontname=monospace, fontsize=10];\n");
    dot += "  edge [fontname=monospace, fontsize=10];\n";
    for (id, block) in &graph.blocks {
        let (heading, lines) = graph.describe(id);
        let lines = [heading].into_iter().chain(cells(block)).chain(lines);
        let label: String = lines.map(|line| escape(&line) + "\\l").collect();
        dot += &format!("  {id} [label=\"{label}\"{}];\n", if graph.is_entry(id) { ", penwidth=2" } else { "" });
        for (side, target) in block.end.targets().enumerate() {
            let label = match &block.end {
                End::Branch { .. } => ["zero", "not zero"][side].into(),
                End::Switch { value, cases, .. } if block.op(*value) == Some(Op::Random) => {
                    Direction::ALL[cases.get(side).map_or(3, |&(case, _)| case as usize)].name().into()
                }
                End::Switch { cases, .. } => cases.get(side).map_or("else".into(), |&(case, _)| printable::value(case)),
                _ => String::new(),
            };
            dot += &format!("  {id} -> {target} [label=\"{}\"];\n", escape(&label));
        }
    }
    dot + "}\n"
}

fn cells(block: &Block) -> Option<String> {
    let text: String = block.text.iter().map(|&byte| printable::cell(byte.into())).collect();
    let more = if block.text.len() == Block::MAX_TEXT { "..." } else { "" };
    (!text.trim().is_empty()).then(|| format!("cells: {}{more}", text.trim()))
}

/// Graphviz reads entities in any label, and backslashes in quoted ones.
fn escape(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}
