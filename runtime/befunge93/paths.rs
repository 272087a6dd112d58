//! The cache of decoded paths.
//!
//! A path remembers the cells that it was decoded from. When one may have changed, because the
//! fallback wrote it or because native code has run, the epoch advances, and each path compares its
//! cells before it next runs. Only a path that finds a difference is decoded again. A cache that fills up is
//! emptied and made larger, so code of any size comes to fit.

use super::decode::Op;
use super::pointer::Pointer;
use crate::field::{DECODED, Field, UNSTABLE};
use crate::native::Backoff;
use crate::say;
use crate::shared::{Arena, Zeroed};

/// The most cells in one path.
pub const MAX_LEN: usize = 256;
/// How many paths the cache has room for, at first and at most.
const FIRST_CAPACITY: usize = 1 << 12;
const MAX_CAPACITY: usize = 1 << 22;
/// How often unstable cells run before they get another chance to be decoded.
const UNSTABLE_RUNS: u32 = 1 << 22;

/// The path number that stands for no path, in a link or a bucket.
pub const NONE: u32 = 0;

#[derive(Clone, Copy)]
pub struct Path {
    pub epoch: u64,
    pub steps: u32,
    pub first_op: u32,
    /// The numbers of the paths that start at `ends`, or `NONE` until they are looked up.
    pub links: [u32; 2],
    /// One more than the number of the native entry at the path's start, or 0 if there is none.
    pub entry: u32,
    pub backoff: Backoff,
    pub start: Pointer,
    /// The path's successors: the first if it branches on zero or has no branch, the second on any other value.
    pub ends: [Pointer; 2],
    pub readings: (u32, u32),
    pub state: u32,
    pub next_in_bucket: u32,
}

/// A cell that a path was decoded from.
#[derive(Clone, Copy)]
pub struct Reading {
    pub value: i64,
    pub cell: u32,
}

/// Where in its path an op was decoded, so that `replay` can leave the path after that op.
#[derive(Clone, Copy)]
pub struct Origin {
    pub at: Pointer,
    pub steps_before: u32,
}

// SAFETY: the fields are integers and booleans, for which zero is valid.
unsafe impl Zeroed for Path {}
// SAFETY: the fields are integers.
unsafe impl Zeroed for Reading {}
// SAFETY: the fields are integers and a boolean, for which zero is valid.
unsafe impl Zeroed for Origin {}

/// A vector of fixed capacity.
pub struct Pool<T: 'static> {
    pub rows: &'static mut [T],
    pub len: u32,
}

impl<T: Zeroed> Pool<T> {
    pub fn push(&mut self, row: T) {
        self.rows[self.len as usize] = row;
        self.len += 1;
    }

    fn is_nearly_full(&self) -> bool {
        self.len as usize + MAX_LEN + 1 > self.rows.len()
    }
}

pub struct Paths {
    pub paths: Pool<Path>,
    pub ops: Pool<Op>,
    /// The origin of each op, at the op's index.
    pub origins: &'static mut [Origin],
    pub readings: Pool<Reading>,
    pub epoch: u64,
    /// Counts down as unstable cells run.
    pub runs_before_clearing: u32,
    buckets: &'static mut [u32],
    unstable: Pool<u32>,
}

impl Paths {
    pub fn new() -> Self {
        Self::with_capacity(FIRST_CAPACITY, 0).unwrap_or_else(|| say::cannot_start())
    }

    #[inline(never)]
    fn with_capacity(paths: usize, epoch: u64) -> Option<Self> {
        let (ops, readings) = (4 * paths, 16 * paths);
        let for_ops = ops * (size_of::<Op>() + size_of::<Origin>() + size_of::<u32>());
        let mut arena =
            Arena::new(paths * (size_of::<Path>() + size_of::<u32>()) + for_ops + readings * size_of::<Reading>())?;
        Some(Self {
            paths: Pool { rows: arena.take(paths), len: NONE + 1 },
            ops: Pool { rows: arena.take(ops), len: 0 },
            origins: arena.take(ops),
            readings: Pool { rows: arena.take(readings), len: 0 },
            epoch,
            runs_before_clearing: UNSTABLE_RUNS,
            buckets: arena.take(paths),
            unstable: Pool { rows: arena.take(ops), len: 0 },
        })
    }

    /// Makes the cache four times as large. The old one is leaked: all old caches together take a third of the newest.
    fn grow(&mut self) {
        let capacity = 4 * self.paths.rows.len();
        if let Some(larger) = (capacity <= MAX_CAPACITY).then(|| Self::with_capacity(capacity, self.epoch)).flatten() {
            *self = larger;
        }
    }

    fn is_nearly_full(&self) -> bool {
        self.paths.is_nearly_full()
            || self.ops.is_nearly_full()
            || self.readings.is_nearly_full()
            || self.unstable.is_nearly_full()
    }

    /// Empties the cache if it is full, or if its unstable cells are due another chance. Returns whether it did so,
    /// which invalidates every path number.
    #[inline(always)]
    pub fn clear_if_due(&mut self, field: &Field) -> bool {
        let due = self.runs_before_clearing == 0;
        if due {
            self.clear(field);
        }
        due
    }

    #[cold]
    pub fn clear(&mut self, field: &Field) {
        self.readings.rows[..self.readings.len as usize].iter().for_each(|reading| field.unmark(reading.cell, DECODED));
        self.unstable.rows[..self.unstable.len as usize].iter().for_each(|&cell| field.unmark(cell, UNSTABLE));
        if self.is_nearly_full() {
            self.grow();
        }
        self.buckets.fill(NONE);
        (self.paths.len, self.ops.len, self.readings.len, self.unstable.len) = (NONE + 1, 0, 0, 0);
        self.runs_before_clearing = UNSTABLE_RUNS;
    }

    fn request_clearing_if_full(&mut self) {
        if self.is_nearly_full() {
            self.runs_before_clearing = 0;
        }
    }

    /// Returns the number of the path that starts at `start`, and decodes it if need be. Call `clear_if_due` first.
    #[inline(always)]
    pub fn find(&mut self, start: Pointer, field: &Field) -> u32 {
        let state = start.state(field);
        let bucket = ((u64::from(state.wrapping_mul(0x9e37_79b1)) * self.buckets.len() as u64) >> 32) as usize;
        let mut id = self.buckets[bucket];
        while id != NONE {
            let path = &self.paths.rows[id as usize];
            if path.state == state {
                return id;
            }
            id = path.next_in_bucket;
        }
        let path = self.decode(start, self.buckets[bucket], field);
        self.buckets[bucket] = self.paths.len;
        self.paths.push(path);
        self.request_clearing_if_full();
        self.buckets[bucket]
    }

    pub fn decoded_cell_changed(&mut self, cell: u32, field: &Field) {
        self.epoch += 1;
        self.make_unstable(cell, field);
    }

    fn make_unstable(&mut self, cell: u32, field: &Field) {
        field.unmark(cell, DECODED);
        if self.unstable.is_nearly_full() {
            self.runs_before_clearing = 0;
        } else if !field.has(cell, UNSTABLE) {
            field.mark(cell, UNSTABLE);
            self.unstable.push(cell);
        }
    }

    /// Brings a path up to the current epoch. Returns its number, which a clearing may change.
    #[inline(never)]
    pub fn refresh(&mut self, id: u32, field: &Field) -> u32 {
        let Path { start, readings: (first, end), next_in_bucket, .. } = self.paths.rows[id as usize];
        // A cell that has lost its `DECODED` mark is no longer guarded against writes, even if its value is back.
        let holds = |reading: &Reading| field.get(reading.cell) == reading.value && field.has(reading.cell, DECODED);
        if self.readings.rows[first as usize..end as usize].iter().all(holds) {
            self.paths.rows[id as usize].epoch = self.epoch;
            return id;
        }
        for index in first..end {
            let reading = self.readings.rows[index as usize];
            if !holds(&reading) {
                self.make_unstable(reading.cell, field);
            }
        }
        // Other paths through the cells that just became unstable must notice that the marks are gone.
        self.epoch += 1;
        if self.clear_if_due(field) {
            return self.find(start, field);
        }
        self.paths.rows[id as usize] = self.decode(start, next_in_bucket, field);
        self.request_clearing_if_full();
        id
    }
}
