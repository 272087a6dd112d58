//! Reads and writes the cells of a line in bulk, for strings, blocks of cells and `i`.
//!
//! A list of values here is in the order of a stack: its last value belongs to the line's first cell.

use super::memory::Memory;
use super::{BLANK, Cells, Space, Stack, Stop};
use crate::common::patch::Patch;
use crate::common::store::Words;
use crate::common::vector::Vector;
use core::ops::Range;

/// Neighbouring cells of a line that one array holds, each XOR `mask`. With a stride of 0 they are all alike.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    words: &'a [i64],
    first: usize,
    stride: i64,
    mask: i64,
    pub len: usize,
}

/// The indices from a run's least to its greatest. It has at least one cell.
#[inline(always)]
fn span(first: usize, stride: i64, len: usize) -> Range<usize> {
    let reach = stride.unsigned_abs() as usize * (len - 1);
    match stride {
        1 => first..first + len,
        ..=0 => first - reach..first + 1,
        _ => first..first + reach + 1,
    }
}

/// What a step adds to an index. A line that is not cardinal has runs of one cell, for which any stride serves.
#[inline(always)]
fn stride_along(delta: Vector, strides: Vector) -> i64 {
    if delta.direction().is_some() { strides.dot(delta) } else { 1 }
}

/// Evaluates `$body` with `$cells` as the words of a span, from a run's last cell to its first. The two usual strides
/// get loops of their own, which the compiler can vectorise.
macro_rules! last_first {
    ($words:expr, $stride:expr, |$cells:ident| $body:expr) => {
        match $stride {
            1 => {
                let $cells = $words.rev();
                $body
            }
            -1 => {
                let $cells = $words;
                $body
            }
            stride @ 0.. => {
                let $cells = $words.rev().step_by(stride as usize);
                $body
            }
            stride => {
                let $cells = $words.step_by(stride.unsigned_abs() as usize);
                $body
            }
        }
    };
}

impl<'a> Run<'a> {
    fn of_one_value(value: i64, len: usize) -> Self {
        Self { words: &[0], first: 0, stride: 0, mask: value, len }
    }

    #[inline(always)]
    fn span(&self) -> &'a [i64] {
        &self.words[span(self.first, self.stride, self.len)]
    }

    /// Whether the run lies where nothing is stored, and so is blank.
    pub fn is_a_gap(&self) -> bool {
        self.stride == 0 && self.mask == BLANK
    }

    /// How many cells come before the first that holds 0, if any does.
    #[inline(always)]
    pub fn string_len(&self) -> Option<usize> {
        let len = match self.stride {
            0 => return (self.mask == 0).then_some(0),
            1 => first_of(self.span(), self.mask)?,
            -1 => self.len - 1 - last_of(self.span(), self.mask)?,
            stride => {
                let word = |n: usize| self.words[self.first.wrapping_add_signed(stride as isize * n as isize)];
                (0..self.len).take_while(|&n| word(n) != self.mask).count()
            }
        };
        (len < self.len).then_some(len)
    }

    /// Replaces all but `staying` values of a stack with the string that starts the run, and returns how many values that
    /// is. `None` if the string starts with a blank, or does not fit the run or the stack.
    #[inline(always)]
    pub fn push_string_on(&self, stack: &mut impl Stack, staying: usize) -> Option<usize> {
        let mask = self.mask;
        if *self.words.get(self.first)? ^ mask == BLANK {
            return None;
        }
        match self.stride {
            1 => {
                // A short string is copied with the words before it, as one block. They come to lie above the top.
                if let Some(around) = self.words.get(self.first.wrapping_sub(7)..).and_then(<[_]>::first_chunk::<15>)
                    && let Some(last) = around[7..].iter().position(|&word| word == mask)
                    && last < self.len
                {
                    let block = around[last..last + 8].iter().rev();
                    return stack.replace_top(staying, block.map(|word| word ^ mask), last + 1);
                }
                push_rising(self.span(), mask, stack, staying)
            }
            -1 => push_falling(self.span(), mask, stack, staying),
            _ => None,
        }
    }

    #[inline(always)]
    fn copy_to(&self, values: &mut [i64]) {
        let mask = self.mask;
        match self.stride {
            0 => values.fill(mask),
            stride => last_first!(self.span().iter(), stride, |cells| {
                values.iter_mut().zip(cells).for_each(|(value, word)| *value = word ^ mask)
            }),
        }
    }
}

/// Pushes the string at the start of some words. It is kept out of line, so that the code for a short string stays short.
#[inline(never)]
fn push_rising(words: &[i64], mask: i64, stack: &mut impl Stack, staying: usize) -> Option<usize> {
    let string = &words[..first_of(words, mask)? + 1];
    stack.replace_top(staying, string.iter().rev().map(|word| word ^ mask), string.len())
}

/// Pushes the string that runs backwards from the end of some words.
#[inline(never)]
fn push_falling(words: &[i64], mask: i64, stack: &mut impl Stack, staying: usize) -> Option<usize> {
    let string = &words[last_of(words, mask)?..];
    stack.replace_top(staying, string.iter().map(|word| word ^ mask), string.len())
}

/// What is written along a line.
#[derive(Clone, Copy)]
pub enum Values<'a> {
    List(&'a [i64]),
    /// One value, so many times.
    Same(i64, usize),
}

impl Values<'_> {
    #[inline(always)]
    fn len(self) -> usize {
        match self {
            Self::List(list) => list.len(),
            Self::Same(_, len) => len,
        }
    }

    #[inline(always)]
    fn first(self) -> i64 {
        match self {
            Self::List(list) => list[list.len() - 1],
            Self::Same(value, _) => value,
        }
    }

    #[inline(always)]
    fn skip(self, count: usize) -> Self {
        match self {
            Self::List(list) => Self::List(&list[..list.len() - count]),
            Self::Same(value, len) => Self::Same(value, len - count),
        }
    }

    fn take(self, count: usize) -> Self {
        match self {
            Self::List(list) => Self::List(&list[list.len() - count..]),
            Self::Same(value, _) => Self::Same(value, count),
        }
    }

    fn leading_blanks(self) -> usize {
        match self {
            Self::List(list) => list.iter().rev().take_while(|&&value| value == BLANK).count(),
            Self::Same(value, len) => usize::from(value == BLANK) * len,
        }
    }

    /// Writes the first `len` values to a run of `words`.
    #[inline(always)]
    fn copy_to(self, words: &mut [i64], first: usize, stride: i64, mask: i64, len: usize) {
        let words = &mut words[span(first, stride, len)];
        match self {
            Self::List(list) => last_first!(words.iter_mut(), stride, |cells| {
                list[list.len() - len..].iter().zip(cells).for_each(|(value, word)| *word = value ^ mask)
            }),
            Self::Same(value, _) if words.len() == len => words.fill(value ^ mask),
            Self::Same(value, _) => {
                words.iter_mut().step_by(stride.unsigned_abs() as usize).for_each(|word| *word = value ^ mask)
            }
        }
    }
}

impl<C: Cells> Space<C> {
    /// The cells from `at` on, by steps of `delta`, that are stored together: at least one, and no more than `most`.
    #[inline(always)]
    pub fn run(&self, at: Vector, delta: Vector, most: usize) -> Run<'_> {
        self.with_run(at, delta, most, Some).unwrap_or_else(|| self.run_without_an_array(at, delta, most))
    }

    /// Gives `work` the run from `at` on, if an array holds that cell. The source and the tiles each get a copy of its code.
    #[inline(always)]
    pub fn with_run<'a, T>(
        &'a self,
        at: Vector,
        delta: Vector,
        most: usize,
        work: impl FnOnce(Run<'a>) -> Option<T>,
    ) -> Option<T> {
        if self.cells.in_source(at).is_some() {
            let source = self.cells.source();
            let (strides, len) = (Vector::new(1, source.max.x + 1), source.cells_ahead(at, delta, most));
            let (first, stride) = (at.dot(strides) as usize, stride_along(delta, strides));
            return work(Run { words: self.cells.words()?, first, stride, mask: 0, len });
        }
        let tile = self.store.user_of(at)?;
        let len = self.short_of_the_source(at, delta, tile.used.cells_ahead(at, delta, most));
        let (first, stride) = (tile.index(at), stride_along(delta, tile.strides));
        work(Run { words: tile.words.words(), first, stride, mask: BLANK, len })
    }

    /// A single cell, or the blanks up to the next cell that may be stored.
    #[inline(never)]
    fn run_without_an_array(&self, at: Vector, delta: Vector, most: usize) -> Run<'_> {
        if let Some(value) = self.cells.in_source(at) {
            return Run::of_one_value(value, 1);
        }
        let len = self.short_of_the_source(at, delta, Patch::ALL.cells_ahead(at, delta, most));
        match self.store.extent_in(Patch::segment(at, delta, len)).map_or(len, |stored| stored.distance(at) as usize) {
            0 => Run::of_one_value(self.get(at), 1),
            gap => Run::of_one_value(BLANK, gap),
        }
    }

    /// How many of `len` cells, from one outside the source on, come before the source.
    #[inline(always)]
    fn short_of_the_source(&self, at: Vector, delta: Vector, len: usize) -> usize {
        if !self.cells.source().endless(delta).contains(at) {
            return len;
        }
        Patch::segment(at, delta, len).meet(self.cells.source()).map_or(len, |inside| inside.distance(at) as usize)
    }

    /// Fills a list from the cells of a line.
    #[inline(always)]
    pub fn read_line(&self, mut at: Vector, delta: Vector, mut values: &mut [i64]) {
        while !values.is_empty() {
            let run = self.run(at, delta, values.len());
            let (rest, part) = values.split_at_mut(values.len() - run.len);
            run.copy_to(part);
            (at, values) = (at + delta * run.len as i64, rest);
        }
    }

    #[inline(always)]
    pub fn write_line(
        &mut self,
        mut at: Vector,
        delta: Vector,
        mut values: Values,
        memory: &mut Memory,
    ) -> Result<(), Stop> {
        while values.len() > 0 {
            let count = match self.write_run(at, delta, values) {
                Some(count) => count,
                None => self.write_slowly(at, delta, values, memory)?,
            };
            (at, values) = (at + delta * count as i64, values.skip(count));
        }
        Ok(())
    }

    #[inline(never)]
    pub fn fill_line(
        &mut self,
        at: Vector,
        delta: Vector,
        len: usize,
        value: i64,
        memory: &mut Memory,
    ) -> Result<(), Stop> {
        self.write_line(at, delta, Values::Same(value, len), memory)
    }

    /// Fills a rectangle, whose sides are not negative. One that lies in a single tile needs only one search.
    pub fn fill(&mut self, corner: Vector, size: Vector, value: i64, memory: &mut Memory) -> Result<(), Stop> {
        let (area, mut rows) = (Patch { min: corner, max: corner + size - Vector::new(1, 1) }, 0..size.y);
        if let Some(tile) = self.store.user_of_mut(corner)
            && area.meets(area)
            && tile.used.holds(area)
            && !area.meets(self.cells.source())
            && !self.cells.is_on_a_wrap(area)
        {
            let (len, stride) = (size.x as usize, tile.strides.x);
            for row in rows {
                let first = tile.index(corner + Vector::DOWN * row);
                Values::Same(value, len).copy_to(tile.words.words_mut(), first, stride, BLANK, len);
            }
            self.note_written(corner, len);
            return Ok(());
        }
        rows.try_for_each(|row| {
            self.fill_line(corner + Vector::DOWN * row, Vector::RIGHT, size.x as usize, value, memory)
        })
    }

    /// A rectangle around all the cells of an area that may not be blank. Finding it reads no cell.
    pub fn extent_in(&self, area: Patch) -> Option<Patch> {
        self.store.extent_in(area).into_iter().chain(self.cells.source().meet(area)).reduce(Patch::hull)
    }

    /// Writes as many of the values as are stored together, and returns their count. `None` if no array has the first
    /// cell, or if a watch must be told.
    #[inline(always)]
    pub fn write_run(&mut self, at: Vector, delta: Vector, values: Values) -> Option<usize> {
        let source = self.cells.source();
        if self.cells.in_source(at).is_some() {
            let (len, strides) = (source.cells_ahead(at, delta, values.len()), Vector::new(1, source.max.x + 1));
            let words = self.cells.unwatched_words(Patch::segment(at, delta, len))?;
            values.copy_to(words, at.dot(strides) as usize, stride_along(delta, strides), 0, len);
            return Some(self.note_written(at, len));
        }
        let most = self.short_of_the_source(at, delta, Patch::ALL.cells_ahead(at, delta, values.len()));
        let tile = self.store.user_of_mut(at)?;
        let (len, first, stride) =
            (tile.used.cells_ahead(at, delta, most), tile.index(at), stride_along(delta, tile.strides));
        if self.cells.is_on_a_wrap(Patch::segment(at, delta, len)) {
            return None;
        }
        values.copy_to(tile.words.words_mut(), first, stride, BLANK, len);
        Some(self.note_written(at, len))
    }

    #[inline(always)]
    fn note_written(&mut self, at: Vector, len: usize) -> usize {
        (self.writes, self.last_written) = (self.writes + 1, at);
        len
    }

    /// Writes the first value, or skips the blanks that would fall where nothing is stored. Returns the count.
    #[inline(never)]
    fn write_slowly(&mut self, at: Vector, delta: Vector, values: Values, memory: &mut Memory) -> Result<usize, Stop> {
        if values.first() == BLANK
            && let run = self.run(at, delta, values.len())
            && run.is_a_gap()
        {
            return Ok(values.take(run.len).leading_blanks());
        }
        self.set(at, values.first(), memory).map(|()| 1)
    }
}

/// The index of the first value that is `end`. Here and below, several are tested at a time, since the loop's own work
/// would take longer than the tests.
#[inline(always)]
fn first_of(values: &[i64], end: i64) -> Option<usize> {
    let mut done = 0;
    while let Some(chunk) = values[done..].first_chunk::<8>() {
        for (place, &value) in chunk.iter().enumerate() {
            if value == end {
                return Some(done + place);
            }
        }
        done += 8;
    }
    (done..values.len()).find(|&index| values[index] == end)
}

/// The index of the last value that is `end`.
#[inline(always)]
fn last_of(values: &[i64], end: i64) -> Option<usize> {
    let mut rest = values;
    while let Some((earlier, chunk)) = rest.split_last_chunk::<4>() {
        for place in (0..4).rev() {
            if chunk[place] == end {
                return Some(earlier.len() + place);
            }
        }
        rest = earlier;
    }
    (0..rest.len()).rev().find(|&index| rest[index] == end)
}
