//! Basic blocks to a grid in which each jump writes an arrow in a lane, and walks there.
//!
//! Each block is a row, which starts by erasing its arrow. The row under it leads back to the top of the lane.

use super::blocks::{Block, End};
use super::layout::{Canvas, DATA_ROWS};
use super::{Dice, number};

/// The first lane's column, which is clear of the data.
const MARGIN: usize = 20;
/// The row of the lane that leads to the others.
const TOP: usize = DATA_ROWS + 1;

#[derive(Clone, Copy, Debug)]
pub struct Lanes {
    /// With more than one, a jump writes two arrows: one in the top row to choose a lane, and one in that lane.
    pub count: usize,
    /// The distance from one block's row to the next.
    pub spacing: usize,
    pub way_back: WayBack,
    /// Whether a jump also writes the next block's arrow, which the pointer never reaches.
    pub leaves_one_standing: bool,
    /// Code that pushes what an arrow is erased with.
    pub eraser: &'static str,
    /// Whether the grid is transposed, so that lanes are rows.
    pub is_transposed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum WayBack {
    /// The way back crosses the lane, and runs up beside it.
    Up,
    /// The way back runs down beside the lane, which then runs up from the bottom.
    Down,
    /// The way back joins the lane itself, and wraps round the torus.
    Round,
}

impl Lanes {
    pub fn any(dice: &mut Dice) -> Self {
        let count = dice.pick(&[1, 1, 1, 2, 3]);
        Self {
            count,
            spacing: dice.pick(&[2, 3]),
            way_back: if count > 1 { WayBack::Up } else { dice.pick(&[WayBack::Up, WayBack::Down, WayBack::Round]) },
            leaves_one_standing: dice.below(3) == 0,
            eraser: dice.pick(&["48*", "48*", "48*", "0", "\"X\"", "\"v\"", "\"!\""]),
            is_transposed: dice.below(2) == 0,
        }
    }

    pub fn lay_out(self, blocks: &[Block]) -> String {
        let width = blocks.iter().map(|block| 2 * block.atoms.concat().len()).max().unwrap_or(0) + 300;
        let grid = Grid { lanes: self, width };
        let (mut canvas, bottom) = (Canvas::default(), grid.landing(blocks.len() + 2 * self.count).1);
        canvas.write(0, 0, "v");
        let start = grid.with_addresses_turned(&format!(">0{}v", grid.jump()));
        canvas.write(0, TOP - 1, ">");
        canvas.write(MARGIN + 1, TOP - 1, &start);
        canvas.write(MARGIN + start.len(), TOP + 1, "<");
        grid.turn_back(&mut canvas, MARGIN, TOP + 1);
        match self.way_back {
            WayBack::Up if self.count > 1 => (0..self.count).for_each(|lane| {
                canvas.write(MARGIN + lane * width - 1, TOP + 1, if lane == 0 { "^" } else { "<" });
                canvas.write(MARGIN - 1, TOP, ">");
            }),
            WayBack::Up => canvas.write(MARGIN - 1, TOP, ">v"),
            WayBack::Down => canvas.write(MARGIN - 1, bottom, ">^"),
            WayBack::Round => canvas.write(MARGIN, bottom, "v"),
        }
        for (id, block) in blocks.iter().enumerate() {
            let ((x, y), code) = (grid.landing(id), grid.code(id, block));
            canvas.write(x + 1, y, &code);
            canvas.write(x + code.len(), y + 1, "<");
            grid.turn_back(&mut canvas, x, y + 1);
        }
        if self.is_transposed { canvas.transposed().text() } else { canvas.text() }
    }
}

struct Grid {
    lanes: Lanes,
    /// The distance from one lane to the next.
    width: usize,
}

fn push(n: usize) -> String {
    number(n as i64).concat()
}

impl Grid {
    fn landing(&self, id: usize) -> (usize, usize) {
        let Lanes { count, spacing, .. } = self.lanes;
        (MARGIN + id % count * self.width, TOP + 2 + spacing * (1 + id / count))
    }

    fn turn_back(&self, canvas: &mut Canvas, lane: usize, y: usize) {
        match self.lanes.way_back {
            WayBack::Up => canvas.write(lane - 1, y, "^"),
            WayBack::Down => canvas.write(lane - 1, y, "v"),
            WayBack::Round => canvas.write(lane, y, "v"),
        }
    }

    /// Given the row of a block's arrow, returns that of the arrow that is left standing, further along the lane.
    fn further(&self, y: usize) -> usize {
        if self.lanes.way_back == WayBack::Down { y - self.lanes.spacing } else { y + self.lanes.spacing }
    }

    fn code(&self, id: usize, block: &Block) -> String {
        let ((x, y), Lanes { count, eraser, leaves_one_standing, .. }) = (self.landing(id), self.lanes);
        let erase = |y: usize| format!("{eraser}{}{}p", push(x), push(y));
        let mut code = erase(y);
        code.extend(leaves_one_standing.then(|| erase(self.further(y))));
        code.extend((count > 1).then(|| format!("48*{}{}p", push(x), push(TOP))));
        code += &block.atoms.concat();
        code += &match block.end {
            End::Halt => "@".into(),
            End::Jump(target) => push(target),
            End::Branch(zero, nonzero) => {
                format!("!{}*{}+", number(zero as i64 - nonzero as i64).concat(), push(nonzero))
            }
            End::Call(function, after) => push(after) + &push(function),
            End::Return => String::new(),
        };
        code += &(self.jump() + "v");
        self.with_addresses_turned(&code)
    }

    /// Code that pops a block's number, and writes the arrows that lead to that block.
    fn jump(&self) -> String {
        let Lanes { count, spacing, leaves_one_standing, .. } = self.lanes;
        let column = format!("{count}%{}*{}+", push(self.width), push(MARGIN));
        let point = |first_row: usize| match count {
            1 => format!("\">\"\\{spacing}*{}+{}\\p", push(first_row), push(MARGIN)),
            _ => format!("\">\"\\:{column}\\{count}/{spacing}*{}+p", push(first_row)),
        };
        let (mut code, first_row) = (String::new(), self.landing(0).1);
        code.extend((count > 1).then(|| format!(":\"v\"\\{column}{}p", push(TOP))));
        code.extend(leaves_one_standing.then(|| format!(":{}", point(self.further(first_row)))));
        code + &point(first_row)
    }

    fn with_addresses_turned(&self, code: &str) -> String {
        if self.lanes.is_transposed { code.replace('g', "\\g").replace('p', "\\p") } else { code.into() }
    }
}
