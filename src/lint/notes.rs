//! The notes of `befc check`: facts that the tracer has found and that an author would want to know.

use super::rewrites;
use crate::diagnostic::{Diagnostic, Severity};
use crate::dialect::ZeroDivisor;
use crate::geometry::Pos;
use crate::ir::{End, Graph, Loops};
use crate::machine::fingerprints::Fingerprint;
use crate::source::Source;
use crate::trace::{Finding, Trace};

/// How many findings of one kind get a caret, and how many more are listed.
const SHOWN: usize = 3;
const LISTED: usize = 20;

pub fn notes(trace: &Trace) -> Vec<Diagnostic> {
    let (source, mut notes) = (trace.source, Vec::new());
    let mut findings = trace.findings.clone();
    // `lint::warnings` already reports these kinds.
    findings
        .retain(|(_, finding)| !matches!(finding, Finding::FailedLoad { .. } | Finding::Tab | Finding::ThirdDimension));
    findings.sort_by_key(|&(pos, finding)| (rank(finding), pos));
    findings.dedup_by_key(|&mut (pos, finding)| (rank(finding), pos));
    for kind in findings.chunk_by(|a, b| rank(a.1) == rank(b.1)) {
        let cells: Vec<Pos> = kind.iter().map(|&(pos, _)| pos).collect();
        notes.extend(list(source, &cells, |index| describe(source, kind[index].1)));
    }

    let rewritten = rewrites::rewritten_cells(trace);
    let cells: Vec<Pos> = rewritten.iter().copied().collect();
    notes.extend(list(source, &cells, |index| {
        Diagnostic::new(
            Severity::Note,
            format!("cell {} is volatile: it is executed after it is written", cells[index]),
        )
        .help("compiled code tests its value each time it runs")
    }));

    let may_end =
        trace.graph.blocks.values().any(|block| matches!(block.end, End::Halt | End::Leave(_) | End::Call { .. }));
    if !trace.complete {
        let note = Diagnostic::new(
            Severity::Note,
            "compiling all of the program would pass the budget for a source of this size",
        );
        notes.push(note.help("the rest runs in the fallback, correctly but more slowly"));
    } else if !may_end && !rewrites::may_write_an_end(&trace.graph, &rewritten) {
        let warning = Diagnostic::warning("no `@` is reachable").at(source.excerpt(last_loop(&trace.graph)));
        notes.push(warning.help("the program goes round this loop until a limit or a signal stops it"));
    }
    notes
}

/// A diagnostic for each of the first cells, and a list of the others.
fn list(source: &Source, cells: &[Pos], describe: impl Fn(usize) -> Diagnostic) -> Vec<Diagnostic> {
    let (shown, rest) = cells.split_at(cells.len().min(SHOWN));
    let mut notes: Vec<Diagnostic> =
        shown.iter().enumerate().map(|(index, &pos)| describe(index).at(source.excerpt(pos))).collect();
    if !rest.is_empty() {
        let mut cells: Vec<String> = rest.iter().take(LISTED).map(Pos::to_string).collect();
        cells.extend((rest.len() > LISTED).then(|| format!("and {} more", rest.len() - LISTED)));
        notes.push(Diagnostic::new(Severity::Note, format!("likewise at {}", cells.join(", "))));
    }
    notes
}

/// The start of the outermost loop around the block that is furthest from the start.
fn last_loop(graph: &Graph) -> Pos {
    let header = graph.blocks.keys().next_back().and_then(|last| Loops::new(graph).around(last).last());
    header.or(graph.entries.last().copied()).map_or(Pos::default(), |header| graph.blocks[header].start.pos)
}

fn rank(finding: Finding) -> u8 {
    match finding {
        Finding::ZeroDivisor => 0,
        Finding::Outside(..) => 1,
        Finding::Cut(..) => 2,
        Finding::FailedLoad { .. } => 3,
        Finding::Lost => 4,
        Finding::Unbound(_) => 5,
        Finding::Refused(_) => 6,
        Finding::Tab => 7,
        Finding::ThirdDimension => 8,
    }
}

pub fn describe(source: &Source, finding: Finding) -> Diagnostic {
    match finding {
        Finding::ZeroDivisor => Diagnostic::warning("division by zero").help(match source.rules.zero_divisor {
            ZeroDivisor::PushesZero => "in this dialect it pushes 0",
            ZeroDivisor::Asks => "in this dialect `/` asks the user for the result, and `%` pushes 0",
            ZeroDivisor::Fails => "in this dialect it is a run-time error",
        }),
        Finding::Outside(x, y) => Diagnostic::warning(format!("({x}, {y}) is outside the {} torus", source.grid.size))
            .help("there `g` pushes 0 and `p` stores nothing; `--memory unbounded` makes it a cell"),
        Finding::FailedLoad { name, count } => failed_load(name, count),
        Finding::Tab => {
            Diagnostic::warning("a tab is no blank, so it reflects a pointer that comes here").help("use spaces")
        }
        Finding::ThirdDimension => super::kind::trefunge(),
        // These findings are only notes, because the tracer follows paths that may never be taken.
        Finding::Lost => {
            Diagnostic::new(Severity::Note, "a pointer that comes here is lost, unless code is written on its line")
                .help("the line holds no instruction, which is a run-time error")
        }
        Finding::Unbound(letter) => Diagnostic::new(
            Severity::Note,
            format!("`{}` is never bound, so it reflects if it runs", char::from(letter)),
        )
        .help("no fingerprint that the program is seen to load has this letter"),
        Finding::Refused(byte) => {
            Diagnostic::new(Severity::Note, format!("`{}` is not allowed, so it reflects if it runs", char::from(byte)))
                .help(if byte == b'=' { "`--allow commands` allows it" } else { "`--allow files` allows it" })
        }
        Finding::Cut(whole, kept) => {
            Diagnostic::warning(format!("{whole} does not fit in a cell, and is cut to {kept}"))
                .help("`--cells i64` keeps whole values")
        }
    }
}

/// The pointer pushes a name's last letter first, so ROMA is loaded by `"AMOR"4(`.
fn failed_load(name: [u8; 4], count: Option<i64>) -> Diagnostic {
    let text = |name: [u8; 4]| String::from_utf8_lossy(&name).into_owned();
    let backwards = |name: [u8; 4]| [name[3], name[2], name[1], name[0]];
    let is_known = |name: [u8; 4]| Fingerprint::ALL.iter().any(|known| known.name() == name);
    let mend = |name: [u8; 4]| format!("the pointer must meet `\"{}\"4(`", text(backwards(name)));
    if is_known(backwards(name)) {
        let message = format!("the name `{}` is written forwards, so this `(` reflects", text(backwards(name)));
        return Diagnostic::warning(message).help(mend(backwards(name)));
    }
    let message = match count {
        Some(4) => {
            let known: Vec<String> = Fingerprint::ALL.iter().map(|known| text(known.name())).collect();
            let message = format!("befc has no fingerprint `{}`, so this `(` reflects", text(name));
            return Diagnostic::warning(message).help(format!("it has {}", known.join(", ")));
        }
        Some(count) => format!("`{}` has 4 letters but its count is {count}, so this `(` reflects", text(name)),
        None => format!("`{}` has no count after it, so this `(` reflects", text(name)),
    };
    Diagnostic::warning(message).help(mend(name))
}
