//! The image's account of what the code assumes: which cells to watch, and which zones each change makes stale.

use crate::common::abi::{self, MAX_SPAN};
use crate::geometry::Pos;
use crate::ir::{Graph, Sealed, Span};
use cranelift_entity::EntityRef;

#[derive(Default)]
pub struct Watches {
    pub spans: Vec<abi::Span>,
    pub text: Vec<u8>,
    pub dependencies: Vec<abi::Dependency>,
    pub assumption_count: u32,
}

impl Watches {
    pub fn of(graph: &Sealed) -> Self {
        let mut pairs = Vec::new();
        for (zone, covered) in &graph.zones {
            pairs.extend(covered.iter().map(|&assumption| (assumption, zone)));
        }
        pairs.sort_unstable();

        // All blank spans share the start of the text.
        let mut watches = Self { text: vec![b' '; MAX_SPAN as usize], ..Self::default() };
        for dependents in pairs.chunk_by(|a, b| a.0 == b.0) {
            let assumption = watches.assumption_count;
            watches.assumption_count += 1;
            watches
                .dependencies
                .extend(dependents.iter().map(|&(_, zone)| abi::Dependency { assumption, zone: zone.index() as u32 }));
            for &span in &graph.assumptions[dependents[0].0].spans {
                watches.add_span(graph, span, assumption);
            }
            for line in &graph.assumptions[dependents[0].0].lines {
                let size = graph.grid.size;
                let key = 2 * size.cells() as u32 + abi::line(line.index, line.is_vertical, size.height);
                watches.spans.push(abi::Span { key, assumption, len: 1, ..abi::Span::default() });
            }
        }
        watches.spans.sort_by_key(|span| span.key);
        watches
    }

    fn add_span(&mut self, graph: &Graph, span: Span, assumption: u32) {
        let size = graph.grid.size;
        for first in (0..span.len()).step_by(MAX_SPAN as usize) {
            let (len, start) = (MAX_SPAN.min(span.len() - first), self.text.len());
            self.text.extend((first..first + len).map(|index| graph.traced_byte(span.cell(index))));
            let is_blank = self.text[start..].iter().all(|&byte| byte == b' ');
            if is_blank {
                self.text.truncate(start);
            }
            let Pos { x, y } = span.cell(first);
            self.spans.push(abi::Span {
                key: abi::span_key(x, y, span.is_vertical(), size.width, size.height),
                text: if is_blank { 0 } else { start as u32 },
                assumption,
                len: len as u16,
                is_exact: span.is_exact.into(),
            });
        }
    }
}
