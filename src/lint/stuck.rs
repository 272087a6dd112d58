//! The warning for a program that never ends, or neither prints nor ends, with the likely reason.

use super::{Survey, kind};
use crate::budgets::Work;
use crate::diagnostic::Diagnostic;
use crate::dialect::{GridSize, Torus, ZeroDivisor};
use crate::geometry::Pos;
use crate::instruction::Instruction;
use crate::ir::Operator;
use html_escape::decode_html_entities;

const LONGEST_ENTITY: usize = 10;

pub enum Stuck {
    AsBefunge98(Diagnostic),
    Otherwise(Diagnostic),
}

pub fn check(survey: &Survey, work: &mut Work) -> Option<Stuck> {
    if !survey.reachable.complete || ends(survey) {
        return None;
    }
    let (source, text, is_idle) = (survey.source, survey.source.plain_text(), !acts(survey));
    let mut would_work = |text: &[u8], torus: Torus| {
        source.variant(text, torus).is_some_and(|variant| {
            let survey = Survey::new(&variant, work);
            ends(&survey) || is_idle && acts(&survey)
        })
    };

    let message = if is_idle { "the program can neither print nor end" } else { "the program seems never to end" };
    let spelled = String::from_utf8_lossy(&text);
    let escapes = [
        (first_entity(&spelled), decode_html_entities(&spelled), "is HTML for one character"),
        (spelled.contains("\\n").then_some("\\n"), spelled.replace("\\n", "\n").into(), "may stand for a line end"),
    ];
    for (escape, meant, meaning) in escapes {
        if let Some(escape) = escape.filter(|_| would_work(meant.as_bytes(), source.rules.torus)) {
            let cell = source.grid.bytes.windows(escape.len()).position(|cells| cells == escape.as_bytes());
            let help = format!("`{escape}` {meaning}, but is read as it stands: replace each with what it stands for");
            return Some(Stuck::Otherwise(survey.warn(source.grid.size.pos(cell.unwrap_or(0)), message, help)));
        }
    }
    // A program that has an end but can neither reach it nor write its way there is stuck too, even if it prints.
    let misses_its_end =
        || text.iter().any(|byte| b"@q".contains(byte)) && !survey.executes(|op| op == Instruction::Put);
    if (is_idle || misses_its_end())
        && let Some(warning) = kind::befunge98::explain(survey, message)
    {
        return Some(Stuck::AsBefunge98(warning));
    }
    if !is_idle {
        return None;
    }

    let help = if source.grid.row(0).iter().all(|&byte| byte == b' ') {
        "execution starts here and stays in this blank row: remove it"
    } else if survey.reachable.states().any(|state| source.grid.byte(state.pos) == b'X') {
        "if the `X` on its path is to print a result, pass `--dialect befungulator`"
    } else if would_work(&text, Torus::Given(GridSize::Source)) {
        "it would on a torus of the source's own size: if it was written for one, pass `--grid source`"
    } else {
        "execution starts here, moving right, and never reaches `.`, `,`, `@` or `p`"
    };
    Some(Stuck::Otherwise(survey.warn(Pos::default(), message, help)))
}

fn ends(survey: &Survey) -> bool {
    survey.executes(|instruction| instruction == Instruction::End)
}

fn acts(survey: &Survey) -> bool {
    use Instruction::{Binary, End, PrintByte, PrintNumber, Put};
    let asks = survey.source.rules.zero_divisor == ZeroDivisor::Asks;
    survey.executes(|instruction| {
        matches!(instruction, PrintByte | PrintNumber | End | Put) || asks && instruction == Binary(Operator::Div)
    })
}

fn first_entity(text: &str) -> Option<&str> {
    text.match_indices('&').find_map(|(start, _)| {
        let len = text[start..].bytes().take(LONGEST_ENTITY).position(|byte| byte == b';')? + 1;
        Some(&text[start..start + len]).filter(|&entity| decode_html_entities(entity).chars().count() == 1)
    })
}
