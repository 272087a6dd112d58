//! What the compiler knows and an author would want to, for `befc check`.

use crate::diagnostic::{Diagnostic, Severity};
use crate::dialect::ZeroDivisor;
use crate::geometry::Pos;
use crate::ir::End;
use crate::trace::{Finding, Trace};
use std::mem::discriminant;

/// How many findings of one kind get a caret, and how many more are listed.
const SHOWN: usize = 3;
const LISTED: usize = 20;

pub fn notes(trace: &Trace) -> Vec<Diagnostic> {
    let source = trace.source;
    let mut findings = trace.findings.clone();
    findings.sort_by_key(|&(pos, finding)| (rank(finding), pos));
    findings.dedup_by_key(|&mut (pos, finding)| (rank(finding), pos));

    let mut notes = Vec::new();
    for kind in findings.chunk_by(|a, b| discriminant(&a.1) == discriminant(&b.1)) {
        let (shown, rest) = kind.split_at(kind.len().min(SHOWN));
        notes.extend(shown.iter().map(|&(pos, finding)| describe(trace, pos, finding).at(source.excerpt(pos))));
        if !rest.is_empty() {
            let mut cells: Vec<String> = rest.iter().take(LISTED).map(|(pos, _)| pos.to_string()).collect();
            cells.extend((rest.len() > LISTED).then(|| format!("and {} more", rest.len() - LISTED)));
            notes.push(Diagnostic::new(Severity::Note, format!("likewise at {}", cells.join(", "))));
        }
    }

    let may_end = trace.graph.blocks.values().any(|block| matches!(block.end, End::Halt | End::Leave(_)));
    if !trace.complete {
        let note = Diagnostic::new(Severity::Note, "the program is too large to compile whole");
        notes.push(note.help("the rest runs in the fallback, correctly but more slowly"));
    } else if !may_end {
        let warning = Diagnostic::warning("no `@` is reachable").at(source.excerpt(Pos::default()));
        notes.push(warning.help("unless it writes itself one, the program runs until a limit or a signal stops it"));
    }
    notes
}

fn rank(finding: Finding) -> u8 {
    match finding {
        Finding::ZeroDivisor => 0,
        Finding::Outside(..) => 1,
        Finding::Cut(..) => 2,
        Finding::Volatile => 3,
    }
}

fn describe(trace: &Trace, pos: Pos, finding: Finding) -> Diagnostic {
    let source = trace.source;
    match finding {
        Finding::ZeroDivisor => Diagnostic::warning("division by zero").help(match source.rules.zero_divisor {
            ZeroDivisor::PushesZero => "in this dialect it pushes 0",
            ZeroDivisor::Asks => "in this dialect `/` asks the user for the result, and `%` pushes 0",
            ZeroDivisor::Fails => "in this dialect it is a run-time error",
        }),
        Finding::Outside(x, y) => Diagnostic::warning(format!("({x}, {y}) is outside the {} torus", source.grid.size))
            .help("there `g` pushes 0 and `p` stores nothing; `--memory unbounded` makes it a cell"),
        Finding::Cut(whole, kept) => {
            Diagnostic::warning(format!("{whole} does not fit in a cell, and is cut to {kept}"))
                .help("`--cells i64` keeps whole values")
        }
        Finding::Volatile => {
            Diagnostic::new(Severity::Note, format!("cell {pos} is volatile: it is both written and executed"))
                .help("compiled code tests its value each time it runs")
        }
    }
}
