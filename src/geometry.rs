//! Places and directions on the torus, where code lives, and addresses in the space that holds data.

use crate::common::vector::Vector;
use std::fmt;

/// A cell's column and row, counted from 0 as `g` and `p` count them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Pos {
    pub y: u32,
    pub x: u32,
}

impl fmt::Display for Pos {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "({}, {})", self.x, self.y)
    }
}

/// What `g` and `p` take from the stack. It may lie on the torus or outside it.
pub type Address = Vector;

impl From<Pos> for Address {
    fn from(pos: Pos) -> Self {
        Self { x: pos.x.into(), y: pos.y.into() }
    }
}

/// Cells of the torus.
pub type Rect = Bounds<Pos>;
/// Cells anywhere.
pub type Area = Bounds<Address>;

/// The cells from `min` to `max`, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Bounds<Corner> {
    pub min: Corner,
    pub max: Corner,
}

macro_rules! bounds {
    ($($corner:ident),*) => {$(
        impl Bounds<$corner> {
            pub fn cell(at: $corner) -> Self {
                Self { min: at, max: at }
            }

            pub fn contains(self, at: $corner) -> bool {
                (self.min.x..=self.max.x).contains(&at.x) && (self.min.y..=self.max.y).contains(&at.y)
            }

            /// The smallest rectangle that holds both.
            pub fn hull(self, other: Self) -> Self {
                let min = $corner { x: self.min.x.min(other.min.x), y: self.min.y.min(other.min.y) };
                Self { min, max: $corner { x: self.max.x.max(other.max.x), y: self.max.y.max(other.max.y) } }
            }

            /// The cells that both have.
            pub fn meet(self, other: Self) -> Option<Self> {
                let min = $corner { x: self.min.x.max(other.min.x), y: self.min.y.max(other.min.y) };
                let max = $corner { x: self.max.x.min(other.max.x), y: self.max.y.min(other.max.y) };
                (min.x <= max.x && min.y <= max.y).then_some(Self { min, max })
            }
        }
    )*};
}
bounds!(Pos, Address);

impl Rect {
    pub fn whole(size: Size) -> Self {
        Self { min: Pos::default(), max: Pos { x: size.width - 1, y: size.height - 1 } }
    }

    /// The part that lies in an area.
    pub fn clip(self, area: Area) -> Option<Self> {
        let Area { min, max } = Area::from(self).meet(area)?;
        Some(Self { min: Pos { x: min.x as u32, y: min.y as u32 }, max: Pos { x: max.x as u32, y: max.y as u32 } })
    }
}

/// Some neighbouring columns, or rows, along all their length.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Band {
    /// Whether the band is made of columns, and so is filled row by row.
    pub by_rows: bool,
    pub first: i64,
    pub last: i64,
}

impl Band {
    pub const MAX_BREADTH: u64 = 1 << 14;
}

impl Area {
    pub fn columns(self) -> Band {
        Band { by_rows: true, first: self.min.x, last: self.max.x }
    }

    pub fn rows(self) -> Band {
        Band { by_rows: false, first: self.min.y, last: self.max.y }
    }

    /// The width and the height, each minus one so that it cannot overflow.
    pub fn extent(self) -> (u64, u64) {
        (self.max.x.abs_diff(self.min.x), self.max.y.abs_diff(self.min.y))
    }

    /// The band of the area's columns or of its rows, whichever are fewer, if they fit in a band.
    pub fn narrow_band(self) -> Option<Band> {
        let (width, height) = self.extent();
        (width.min(height) < Band::MAX_BREADTH).then(|| if width <= height { self.columns() } else { self.rows() })
    }
}

impl From<Rect> for Area {
    fn from(rect: Rect) -> Self {
        Self { min: rect.min.into(), max: rect.max.into() }
    }
}

impl<Corner: fmt::Display> fmt::Display for Bounds<Corner> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} to {}", self.min, self.max)
    }
}

/// In the order that the runtime and the random generator number them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Direction {
    #[default]
    Right,
    Down,
    Left,
    Up,
}

impl Direction {
    pub const ALL: [Self; 4] = [Self::Right, Self::Down, Self::Left, Self::Up];

    pub fn name(self) -> &'static str {
        ["right", "down", "left", "up"][self as usize]
    }

    /// What one step adds to an address.
    pub fn delta(self) -> Vector {
        Vector::CARDINAL[self as usize]
    }

    pub fn of(delta: Vector) -> Option<Self> {
        delta.direction().map(|number| Self::ALL[number])
    }

    pub fn turned_right(self) -> Self {
        Self::ALL[(self as usize + 1) % 4]
    }

    pub fn opposite(self) -> Self {
        Self::ALL[(self as usize + 2) % 4]
    }

    pub fn is_horizontal(self) -> bool {
        matches!(self, Self::Right | Self::Left)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Size {
    pub width: u32,
    pub height: u32,
}

impl Size {
    pub const CLASSIC: Self = Self { width: 80, height: 25 };

    pub fn cells(self) -> usize {
        self.width as usize * self.height as usize
    }

    pub fn index(self, pos: Pos) -> usize {
        pos.y as usize * self.width as usize + pos.x as usize
    }

    pub fn pos(self, index: usize) -> Pos {
        Pos { x: (index % self.width as usize) as u32, y: (index / self.width as usize) as u32 }
    }

    /// The cell at coordinates from the stack, unless they lie outside.
    pub fn locate(self, x: i64, y: i64) -> Option<Pos> {
        let within = |n: i64, len: u32| u32::try_from(n).ok().filter(|&n| n < len);
        Some(Pos { x: within(x, self.width)?, y: within(y, self.height)? })
    }

    /// The next cell, unless an edge is in the way.
    pub fn neighbour(self, Pos { x, y }: Pos, direction: Direction) -> Option<Pos> {
        let Vector { x: dx, y: dy } = direction.delta();
        self.locate(i64::from(x) + dx, i64::from(y) + dy)
    }

    /// The next cell on the torus.
    pub fn wrapping_neighbour(self, pos: Pos, direction: Direction) -> Pos {
        self.neighbour(pos, direction).unwrap_or(match direction {
            Direction::Right => Pos { x: 0, ..pos },
            Direction::Down => Pos { y: 0, ..pos },
            Direction::Left => Pos { x: self.width - 1, ..pos },
            Direction::Up => Pos { y: self.height - 1, ..pos },
        })
    }

    /// Whether `pos` is the first cell of its line in this direction, which a pointer reaches by wrapping.
    pub fn is_first(self, pos: Pos, direction: Direction) -> bool {
        self.neighbour(pos, direction.opposite()).is_none()
    }

    /// How many cells a line in this direction has.
    pub fn along(self, direction: Direction) -> u32 {
        if direction.is_horizontal() { self.width } else { self.height }
    }

    /// A cell and those after it, as far as the edge.
    pub fn ray(self, first: Pos, direction: Direction) -> impl Iterator<Item = Pos> {
        std::iter::successors(Some(first), move |&pos| self.neighbour(pos, direction))
    }

    /// A cell and those after it, round and round the torus.
    pub fn line(self, first: Pos, direction: Direction) -> impl Iterator<Item = Pos> {
        std::iter::successors(Some(first), move |&pos| Some(self.wrapping_neighbour(pos, direction)))
    }

    /// The state one cell further on.
    pub fn ahead(self, state: State) -> State {
        State { pos: self.wrapping_neighbour(state.pos, state.direction), ..state }
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}x{}", self.width, self.height)
    }
}

/// The cell that the pointer looks at next, the direction of travel, and whether a string is open.
/// A Befunge-98 pointer that comes to the first cell of a line has yet to cross the space outside the source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct State {
    pub pos: Pos,
    pub direction: Direction,
    pub quoted: bool,
    /// Whether the pointer is in the middle of a computed jump. Its cell and its delta are then the top four values of
    /// the stack, and `pos` only places the code in dumps.
    pub is_jumping: bool,
}

impl State {
    pub fn new(pos: Pos, direction: Direction) -> Self {
        Self { pos, direction, ..Self::default() }
    }

    pub fn jumping(pos: Pos) -> Self {
        Self { pos, is_jumping: true, ..Self::default() }
    }

    /// Which of its cell's eight states this is.
    pub fn index_in_cell(self) -> usize {
        2 * self.direction as usize + usize::from(self.quoted)
    }
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.is_jumping {
            return f.write_str("in a jump");
        }
        write!(f, "{} {}{}", self.pos, self.direction.name(), if self.quoted { " in a string" } else { "" })
    }
}
