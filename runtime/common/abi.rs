//! Everything that compiled code and the runtime must agree on.
//!
//! An object file defines two symbols. [`IMAGE`] is a [`Program`] followed by its slices. [`NATIVE`] is the code, which
//! starts with a `fn(*const Shared, region: *const u8, port: u64) -> u64` that returns an encoded [`Exit`].
//!
//! One allocation holds a [`Shared`], the zones' stale flags, the variables' tiles, the [`Cache`]s, a mark byte for each cell, and the cells,
//! so one register addresses them all. In Befunge-98 a mark for each [`line`] follows the cells' marks.
#![allow(dead_code, reason = "each side uses its own half")]

pub use super::exits::{Cause, Exit};
use core::cell::Cell;

pub const IMAGE: &str = "befc_image";
pub const NATIVE: &str = "befc_native";

/// `fn()`: writes out the full output buffer.
pub const FLUSH: &str = "befc_flush";
/// `fn(value: i64, then: i64)`: prints a decimal and one more byte.
pub const PRINT_NUMBER: &str = "befc_print_number";
/// `fn() -> i64`: the next input byte or -1, for when `input_next` has reached `input_end`.
pub const READ_BYTE: &str = "befc_read_byte";
/// `fn() -> i64`: reads a number, as `&` does.
pub const READ_NUMBER: &str = "befc_read_number";
/// `fn(x: i64, y: i64, CacheName) -> i64`: `g`, at any address. It leaves the value in [`Shared::fetched`] too.
pub const GET: &str = "befc_get";
/// `fn(x: i64, y: i64, value: i64, CacheName)`: `p` outside the torus, where memory is unbounded.
pub const PUT_OUTSIDE: &str = "befc_put_outside";
/// `fn(bit, len, cell, stride, arrow) -> i64`: how many of a lane's `len` cells the pointer passes before one stops it.
/// `bit` and `cell` are the first cell's [`lane_bit`] and index. `arrow` is the arrow that points along the lane.
pub const SEEK: &str = "befc_seek";
/// `fn(bit: u64)`: records a write to the lane's cell that has this [`lane_bit`].
pub const NOTE: &str = "befc_note";
/// `fn() -> i64`: 1 if there is a byte to read, else 0. After a 1, `input_next` is short of `input_end`. Only
/// Befunge-98 has this function and those below.
pub const HAS_BYTE: &str = "befc_has_byte";
/// `fn() -> i64`: skips the input up to a digit, and gives 1 if there is one, else 0.
pub const HAS_NUMBER: &str = "befc_has_number";
/// `fn(level: i64, count: i64)`: makes room for `count` more values on the stack that has `level` others under it.
pub const GROW_STACK: &str = "befc_grow_stack";
/// `fn(count: i64)`: copies the top `count` values of the stack, with zeros for those that it lacks, to the start of
/// [`Shared::handoff`].
pub const COPY_SHORT_STACK: &str = "befc_copy_short_stack";
/// `fn()`: adds a spare stack.
pub const ADD_STACK: &str = "befc_add_stack";
/// `fn(a, b, c, d, meaning) -> i64`: runs a letter that is a function of its operands, and leaves what it pushes in
/// [`Shared::results`]. Gives 0 if the letter reflects, and has then done nothing.
pub const FUNCTION: &str = "befc_function";
pub const MAX_OPERANDS: usize = 4;
pub const MAX_RESULTS: usize = 3;

/// `fn(state, instruction, may) -> u64`: the slow call, which runs any instruction on the whole machine, and counts its
/// steps.
///
/// `state` is the one straight ahead of the instruction's cell. `may` says what the instruction may change: a bit for
/// each [`Register`], [`MAY_WRITE_CELLS`] and [`MAY_JUMP`].
///
/// Returns an encoded [`Exit`], which is [`Exit::at`] the next state. If there is no such state, or the instruction did
/// more than `may` allows, its cause is [`Cause::AfterACall`]. Native code takes the exit unless it has a block for it.
pub const CALL: &str = "befc_call";
pub const MAY_WRITE_CELLS: u64 = 1 << Register::ALL.len();
/// In the `may` of [`CALL`]: the call pushes the pointer's position and delta, and returns the state [`IN_A_JUMP`].
pub const MAY_JUMP: u64 = MAY_WRITE_CELLS << 1;
/// `fn(state, meaning) -> u64`: runs a letter that needs no more of the pointer than its top stack. This and the next
/// five are like [`CALL`], but know what they may change, and so hand over and check less. Native code
/// counts their one step.
pub const PROCEDURE: &str = "befc_procedure";
/// `fn(state, x, y) -> u64`: runs a `{` that sets the storage offset to (x, y).
pub const BEGIN: &str = "befc_begin";
/// `fn(state) -> u64`: runs `}`, and the next `u`.
pub const FINISH: &str = "befc_finish";
pub const UNDER: &str = "befc_under";
/// `fn(state, fingerprint) -> u64`: changes the bindings as `(` and `)` do. Native code has done their work on the stack.
pub const LOAD: &str = "befc_load";
pub const UNLOAD: &str = "befc_unload";

/// In [`Entry::zone`]: the entry's code is never stale.
pub const NO_ZONE: u32 = u32::MAX;
pub const EVERYTHING: u32 = u32::MAX;
/// In [`Fact::depth`], for a fact about the cell at (x, y), about register number x, or about how deep the stack is.
pub const OF_A_CELL: u64 = u64::MAX;
pub const OF_A_REGISTER: u64 = u64::MAX - 1;
pub const OF_THE_DEPTH: u64 = u64::MAX - 2;
/// [`Program::max_steps`] or [`Program::max_output`] where there is no limit.
pub const NO_LIMIT: u64 = u64::MAX;
/// Step counts are clamped to this, so that a biased counter cannot overflow.
pub const MAX_STEPS: u64 = i64::MAX as u64 - (1 << 48);

/// In Befunge-93, how far a block may reach below the stack's floor, where zeros lie, or above its limit.
pub const STACK_SLACK: usize = 1024;
/// Befunge-98 may have millions of stacks, so each has only a few zeros below its floor, and starts with room for only
/// `LEAST_STACK` values.
pub const ZEROS_UNDER_A_STACK: usize = 4;
pub const LEAST_STACK: usize = 8;
pub const OUTPUT_BUFFER: usize = 1 << 16;
pub const MAX_PLANS: usize = 4;

/// In a cell's mark: native code depends on the cell's value, so it may not write the cell itself.
pub const WATCHED: u8 = 1;
/// In a cell's mark: native code depends only on the cell being inert, or in Befunge-98 on its not ending a comment.
pub const WATCHED_BLANK: u8 = 2;
/// In a cell's mark: the cell lies in a [`Lane`].
pub const SOUGHT: u8 = 32;
/// The most cells in a [`Span`].
pub const MAX_SPAN: u32 = 64;

/// The state that native code and the runtime both work on.
#[repr(C)]
pub struct Shared {
    /// One past the top value. These three fields are laid out as a [`StackState`].
    pub stack_top: Cell<*mut i64>,
    pub stack_floor: Cell<*mut i64>,
    pub stack_limit: Cell<*mut i64>,
    /// Steps left. Native code keeps it in a register while it runs, or ignores it without a limit.
    pub steps: Cell<i64>,
    /// The zone that native code found stale, if that is why it left.
    pub stale_zone: Cell<u64>,
    /// The addresses of [`NATIVE`] and of [`Version::jump_table`].
    pub code: Cell<*const u8>,
    pub jump_table: Cell<*const Port>,
    pub random: Cell<u64>,
    /// All ones while a lost write is still to be reported, and otherwise 0.
    pub lost_write_mask: Cell<i64>,
    /// The result of [`GET`], for native code that calls it in a convention that preserves every register.
    pub fetched: Cell<i64>,
    /// What the latest [`FUNCTION`] has pushed, deepest first.
    pub results: [Cell<i64>; MAX_RESULTS],
    /// Indexed by [`Register`].
    pub registers: [Cell<i64>; Register::ALL.len()],
    /// Befunge-98's stacks from the bottom up, spare ones included. The top stack's `top` is stale: `stack_top` has it.
    pub stacks: Cell<*mut StackState>,
    pub stack_count: Cell<i64>,
    /// The tile of each [`Plan`].
    pub planned: [PlannedTile; MAX_PLANS],
    pub input_next: Cell<*const u8>,
    pub input_end: Cell<*const u8>,
    /// Where the next byte of output goes, as a negative offset from the buffer's end. At zero the buffer is flushed.
    /// The cursor never starts further back than the output limit allows, so the same test enforces that limit.
    pub output_cursor: Cell<isize>,
    /// For each value, the marks of the cells in which writing it changes code. Index 127 serves all values out of
    /// range.
    pub forbidding_marks: [Cell<u8>; 128],
    /// Stack values on their way between registers and the stack, deepest first.
    pub handoff: [Cell<i64>; STACK_SLACK],
    pub output: [Cell<u8>; OUTPUT_BUFFER],
}

/// A word of a Befunge-98 pointer's state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Register {
    OffsetX,
    OffsetY,
    /// How many stacks lie under the top one.
    Level,
    /// The first of three words that hold each letter's fingerprint.
    Letters0,
    Letters1,
    Letters2,
}

impl Register {
    pub const ALL: [Self; 6] =
        [Self::OffsetX, Self::OffsetY, Self::Level, Self::Letters0, Self::Letters1, Self::Letters2];
    pub const LETTERS: [Self; 3] = [Self::Letters0, Self::Letters1, Self::Letters2];

    pub const fn bit(self) -> u64 {
        1 << self as u64
    }
}

/// One of Befunge-98's stacks.
#[repr(C)]
pub struct StackState {
    pub top: *mut i64,
    pub floor: *mut i64,
    pub limit: *mut i64,
}

#[repr(C)]
pub struct PlannedTile {
    pub start: Cell<*mut i64>,
    /// How many cells it has, in whole lines.
    pub len: Cell<u64>,
}

/// What one `g` or `p` knows of the tile that it last met. It has an axis for each coordinate that varies, x first, and
/// no memory for the others. A void cache is all zeros, so it fails every test.
///
/// A cell is in the cache if `coordinate + bias` is below `len` on each axis, unsigned. Its address is then `start`
/// plus each of those sums times its `stride`.
#[repr(C)]
pub struct Cache {
    pub start: *mut i64,
    pub axes: [Axis; 2],
}

#[repr(C)]
pub struct Axis {
    pub bias: i64,
    pub len: u64,
    pub stride: i64,
}

impl Cache {
    pub const fn bytes(access: Access) -> usize {
        size_of::<*mut i64>() + size_of::<Axis>() * (access as usize).count_ones() as usize
    }
}

/// The cells that one `g` or `p` can reach. Its number has a bit for each coordinate that varies.
#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Cell,
    Row,
    Column,
    Area,
}

/// A cache's offset from the start of [`Shared`], which is a multiple of 8, plus the number of its [`Access`].
#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub struct CacheName(pub u64);

impl CacheName {
    /// Code that runs only once has no cache.
    pub const NONE: Self = Self(0);

    pub const fn new(offset: usize, access: Access) -> Self {
        Self(offset as u64 + access as u64)
    }

    pub const fn offset(self) -> usize {
        self.0 as usize / 8 * 8
    }

    pub const fn access(self) -> Access {
        [Access::Cell, Access::Row, Access::Column, Access::Area][self.0 as usize % 4]
    }
}

/// A value in the image, which is little-endian like every supported target.
pub trait Record {
    fn write(&self, out: &mut impl Extend<u8>);
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        impl Record for $type {
            fn write(&self, out: &mut impl Extend<u8>) {
                out.extend(self.to_le_bytes());
            }
        }
    )*};
}
integers!(u8, u16, u32, u64, i64);

macro_rules! records {
    ($($(#[$doc:meta])* struct $name:ident { $($(#[$field_doc:meta])* $field:ident: $type:ty,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Default)]
        #[repr(C)]
        pub struct $name { $($(#[$field_doc])* pub $field: $type,)* }

        impl Record for $name {
            fn write(&self, out: &mut impl Extend<u8>) {
                $(self.$field.write(out);)*
            }
        }

        const _: () = assert!(size_of::<$name>() == 0 $(+ size_of::<$type>())*, "records have no padding");
    )*};
}

records! {
    /// An array in the image: its offset in bytes, a multiple of 8, and its length in rows.
    struct Slice {
        offset: u32,
        len: u32,
    }

    struct Program {
        max_steps: u64,
        max_output: u64,
        width: u32,
        height: u32,
        /// A stored value becomes `((value + cell_bias) & cell_mask) - cell_bias`.
        cell_bias: i64,
        cell_mask: i64,
        /// A set of flags: [`FULL_INSTRUCTION_SET`] and those after it.
        rules: u32,
        /// How many of the torus's cells, from the first, native code can reach. Unless this is [`EVERYTHING`], the
        /// other cells and the watches are set up only when the fallback needs them.
        native_cells: u32,
        /// How many misses the first version may have before the general one takes over.
        max_misses: u64,
        /// Offsets from the start of [`Shared`]. The stale flags follow it directly.
        marks_offset: u32,
        cells_offset: u32,
        runs: Slice,
        literals: Slice,
        /// The source file's name, for `y`.
        name: Slice,
        plans: Slice,
        versions: Slice,
    }

    /// One compiled graph of the whole program.
    struct Version {
        zone_count: u32,
        assumption_count: u32,
        start: Port,
        /// Sorted by key.
        spans: Slice,
        text: Slice,
        dependencies: Slice,
        lanes: Slice,
        /// Sorted by state.
        entries: Slice,
        facts: Slice,
        jump_table: Slice,
    }

    /// Part of the playfield: `literals` bytes of [`Program::literals`], then `repeat` times `byte`.
    struct Run {
        literals: u32,
        repeat: u32,
        byte: u32,
    }

    /// A tile that is laid at the start: from (x, y) on, lines of `breadth` cells, which are rows or else columns. It
    /// gets as many `lines` as memory allows, and at least `least_lines`.
    struct Plan {
        x: i64,
        y: i64,
        breadth: u32,
        by_rows: u32,
        lines: u32,
        least_lines: u32,
        /// Where the tile lies in the shared allocation, or 0 if it needs memory of its own.
        offset: u64,
    }

    /// A straight run of cells that an assumption covers. They were traced as the `len` bytes at offset `text` of
    /// [`Version::text`].
    struct Span {
        /// See [`span_key`].
        key: u32,
        text: u32,
        assumption: u32,
        len: u16,
        is_exact: u16,
    }

    /// The code in `zone` is valid only while `assumption` holds.
    struct Dependency {
        assumption: u32,
        zone: u32,
    }

    /// The cells that one [`SEEK`] searches, as indices into the torus.
    struct Lane {
        first: u32,
        stride: u32,
        len: u32,
    }

    /// A place where the fallback may go back to native code.
    struct Entry {
        /// See [`state`].
        state: u32,
        zone: u32,
        /// How many values native code expects in [`Shared::handoff`].
        held: u32,
        first_fact: u32,
        fact_count: u32,
        port: Port,
    }

    /// An entry's requirement that a value lies in `low..=high`. The value is `depth` below the top of the stack,
    /// unless `depth` is [`OF_A_CELL`] or one of the two constants after it.
    struct Fact {
        low: i64,
        high: i64,
        depth: u64,
        x: i64,
        y: i64,
    }

    /// A way into native code: a region's offset in [`NATIVE`], and the index of one of that region's ports.
    struct Port {
        offset: u32,
        index: u32,
    }
}

/// In [`Program::rules`]: `g p ? & ~` are instructions.
pub const FULL_INSTRUCTION_SET: u32 = 1;
/// `/` by zero asks the user for the result.
pub const ZERO_DIVISOR_ASKS: u32 = 2;
/// `/` and `%` by zero are errors.
pub const ZERO_DIVISOR_FAILS: u32 = 4;
/// `~` pushes its byte as `i8`.
pub const SIGNED_INPUT: u32 = 8;
/// There is no warning about input with CRLF, a stuck `&`, or an instruction that is not allowed.
pub const QUIET: u32 = 16;
/// The first write that is lost outside the torus is reported.
pub const NAMES_LOST_WRITE: u32 = 64;
/// The user chose the warm-up's input or length.
pub const TRAINED: u32 = 1 << 7;
pub const ALLOWS_FILES: u32 = 1 << 8;
pub const ALLOWS_COMMANDS: u32 = 1 << 9;
pub const ALLOWS_ENVIRONMENT: u32 = 1 << 10;
pub const FOLLOWS_CFUNGE: u32 = 1 << 11;
/// The compiler's budget left out some code, or some guess.
pub const OVER_BUDGET: u32 = 1 << 12;

/// In place of a [`state`]: the pointer's x, y, dx and dy are the top four values of the stack.
pub const IN_A_JUMP: u32 = 1 << 28;

/// Packs a cell, a direction and string mode into one number. The cell is the one that the pointer looks at next.
/// Directions are numbered right, down, left, up.
pub const fn state(cell: u32, direction: u32, quoted: bool) -> u32 {
    cell << 3 | direction << 1 | quoted as u32
}

/// The inverse of [`state`].
pub const fn split_state(state: u32) -> (u32, u32, bool) {
    (state >> 3, state >> 1 & 3, state & 1 == 1)
}

/// Numbers the cells along the rows, then again down the columns, so that a span's cells have consecutive keys.
pub const fn span_key(x: u32, y: u32, is_vertical: bool, width: u32, height: u32) -> u32 {
    if is_vertical { (width + x) * height + y } else { y * width + x }
}

/// Numbers the rows, then the columns. The span with the key `2 * width * height + line` stands for all of that row or
/// column outside the torus.
pub const fn line(index: u32, is_vertical: bool, height: u32) -> u32 {
    if is_vertical { height + index } else { index }
}

/// The inverse of [`span_key`]: returns the cell's index, and the stride to the cell with the next key.
pub const fn span_cells(key: u32, width: u32, height: u32) -> (u32, u32) {
    if key < width * height { (key, 1) } else { (key % height * width + (key / height - width), width) }
}

/// Numbers each cell and direction, so that a straight walk has consecutive numbers. The result is linear in `x` and
/// `y`.
#[inline(always)]
pub fn lane_bit([x, y]: [i64; 2], direction: u32, [width, height]: [i64; 2]) -> i64 {
    let (count, by_rows, by_columns) = (width * height, y * width + x, x * height + y);
    [by_rows, count + by_columns, 3 * count - 1 - by_rows, 4 * count - 1 - by_columns][direction as usize]
}
