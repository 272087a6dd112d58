//! Basic blocks to a grid. The top rows are for data, and the start-up code runs down through them.

use super::blocks::{Block, End};
use super::{Wiring, number};

pub const DATA_ROWS: usize = 6;
/// How many columns of code a ladder has to its right.
const CODE_WIDTH: usize = 58;

#[derive(Default)]
pub struct Canvas(Vec<Vec<u8>>);

impl Canvas {
    pub fn write(&mut self, x: usize, y: usize, text: &str) {
        self.0.resize(self.0.len().max(y + 1), Vec::new());
        let row = &mut self.0[y];
        row.resize(row.len().max(x + text.len()), b' ');
        row[x..x + text.len()].copy_from_slice(text.as_bytes());
    }

    /// Swaps rows and columns, and turns each arrow and branch to match.
    pub fn transposed(&self) -> Self {
        let mut canvas = Self::default();
        for (y, row) in self.0.iter().enumerate() {
            for (x, byte) in row.iter().enumerate().filter(|&(_, &byte)| byte != b' ') {
                let turned = b">v<^_|".iter().position(|arrow| arrow == byte).map_or(*byte, |index| b"v>^<|_"[index]);
                canvas.write(y, x, &char::from(turned).to_string());
            }
        }
        canvas
    }

    pub fn text(&self) -> String {
        let width = self.0.iter().map(Vec::len).max().unwrap_or(0);
        self.0.iter().map(|row| format!("{:width$}\n", String::from_utf8_lossy(row))).collect()
    }
}

pub fn lay_out(blocks: &[Block], wiring: Wiring, selects_by_arithmetic: bool) -> String {
    match wiring {
        Wiring::Direct => with_arrows(blocks).text(),
        _ => Ladder::new(wiring, blocks.len(), selects_by_arithmetic).draw(blocks).text(),
    }
}

/// Each block is a row, and is reached by way of the column with its number.
fn with_arrows(blocks: &[Block]) -> Canvas {
    let (mut canvas, row_of) = (Canvas::default(), |id: usize| DATA_ROWS + 3 * id + 1);
    canvas.write(0, 0, "v");
    for (id, block) in blocks.iter().enumerate() {
        let (last, ways) = match block.end {
            End::Jump(target) => ("v", [Some(target), None]),
            End::Branch(zero, nonzero) => ("|", [Some(zero), Some(nonzero)]),
            _ => ("@", [None, None]),
        };
        let (code, y) = (block.atoms.concat() + last, row_of(id));
        canvas.write(id, y, ">");
        canvas.write(blocks.len(), y, &code);
        for (target, y) in ways.into_iter().zip([y + 1, y - 1]).filter_map(|(target, y)| Some((target?, y))) {
            canvas.write(blocks.len() + code.len() - 1, y, "<");
            canvas.write(target, y, if row_of(target) > y { "v" } else { "^" });
        }
    }
    canvas
}

/// Column 0 leads down through the rungs, and a second lane leads up.
struct Ladder {
    canvas: Canvas,
    wiring: Wiring,
    selects_by_arithmetic: bool,
    count: usize,
    up_lane: usize,
    /// The column at which each row of code starts.
    margin: usize,
    /// Where the next code goes.
    x: usize,
    y: usize,
}

impl Ladder {
    fn new(wiring: Wiring, count: usize, selects_by_arithmetic: bool) -> Self {
        let up_lane = if wiring == Wiring::Compare { 13 + 4 * (2 * count).ilog(9) as usize } else { 11 };
        let margin = up_lane + if wiring == Wiring::Relative { 10 } else { 2 };
        Self { canvas: Canvas::default(), wiring, selects_by_arithmetic, count, up_lane, margin, x: 0, y: 0 }
    }

    /// The number that stands for a block.
    fn label(&self, id: usize) -> i64 {
        match self.wiring {
            Wiring::CountUp => -1 - id as i64,
            Wiring::Compare if id % 3 == 1 => (2 * self.count - id) as i64,
            _ => 1 + id as i64,
        }
    }

    fn draw(mut self, blocks: &[Block]) -> Canvas {
        self.canvas.write(0, 0, &number(self.label(0)).concat());
        self.canvas.write(self.up_lane - 2, 0, "v");
        self.canvas.write(0, DATA_ROWS, "v");
        self.canvas.write(self.up_lane - 2, DATA_ROWS, "< <");
        self.y = DATA_ROWS + 1;
        for (id, block) in blocks.iter().enumerate() {
            self.rungs(id);
            self.code(&block.atoms);
            self.end(id, block.end);
        }
        self.canvas.write(0, self.y, "@");
        self.canvas
    }

    /// Draws a block's rung, which sends the pointer to the start of the block's code or on along the lane.
    fn rungs(&mut self, id: usize) {
        let test = match self.wiring {
            Wiring::CountUp => "1+:".into(),
            Wiring::Compare => format!(":{}-", number(self.label(id)).concat()),
            _ => "1-:".into(),
        };
        let (rung, y) = (format!(">{test}!#v_v"), self.y);
        self.canvas.write(0, y, &rung);
        self.canvas.write(0, y + 1, &format!("v{:>1$}", '<', rung.len() - 1));
        self.canvas.write(rung.len() - 3, y + 2, ">");
        if self.wiring == Wiring::Relative {
            for (dy, row) in ["^       <", ">:!#v_1+^"].into_iter().enumerate() {
                self.canvas.write(self.up_lane, y + dy, row);
            }
            self.canvas.write(self.up_lane + 4, y + 2, ">");
        }
        self.canvas.write(self.margin, y + 2, "$");
        (self.x, self.y) = (self.margin + 1, y + 2);
    }

    fn code(&mut self, atoms: &[String]) {
        for atom in atoms {
            self.make_room(atom.len());
            self.canvas.write(self.x, self.y, atom);
            self.x += atom.len();
        }
    }

    fn make_room(&mut self, len: usize) {
        if self.x + len > self.margin + CODE_WIDTH {
            self.turn_back(self.margin, "v");
            self.canvas.write(self.margin, self.y, ">");
            self.x = self.margin + 1;
        }
    }

    /// Draws a path that runs left along the next row, and ends in `arrow` at `column`.
    fn turn_back(&mut self, column: usize, arrow: &str) {
        self.canvas.write(self.x, self.y, "v");
        self.canvas.write(self.x, self.y + 1, "<");
        self.canvas.write(column, self.y + 1, arrow);
        self.y += 2;
    }

    fn end(&mut self, id: usize, end: End) {
        match end {
            End::Halt => self.code(&["@".into()]),
            End::Jump(target) => self.code(&number(self.label(target))),
            End::Branch(zero, nonzero) => self.choose(self.label(zero), self.label(nonzero)),
            End::Call(function, after) => {
                self.code(&[number(self.label(after)), number(self.label(function))].concat())
            }
            End::Return => {}
        }
        if self.wiring != Wiring::Relative {
            return self.turn_back(self.up_lane, "^");
        }
        self.code(&[number(self.label(id)), vec!["-:0`".into()]].concat());
        self.turn_back(self.up_lane - 2, "v");
        self.canvas.write(0, self.y, "v");
        self.canvas.write(self.up_lane - 2, self.y, "_ ^");
        self.y += 1;
    }

    /// Replaces a condition with one of two labels.
    fn choose(&mut self, zero: i64, nonzero: i64) {
        if self.selects_by_arithmetic {
            return self.code(
                &[vec!["!".into()], number(zero - nonzero), vec!["*".into()], number(nonzero), vec!["+".into()]]
                    .concat(),
            );
        }
        let [zero, nonzero] = [zero, nonzero].map(|label| number(label).concat());
        let width = zero.len().max(nonzero.len());
        self.make_room(width + 4);
        self.canvas.write(self.x, self.y, &format!("#v_{zero:width$}v"));
        self.canvas.write(self.x + 1, self.y + 1, &format!("> {nonzero:width$}>"));
        (self.x, self.y) = (self.x + width + 4, self.y + 1);
    }
}
