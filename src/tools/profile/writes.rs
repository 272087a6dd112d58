//! How often each cell of the torus was written. A program may write millions, so the counts are kept in arrays.

use crate::geometry::{Pos, Size};
use std::collections::TryReserveError;

const CHUNK: usize = 256;

pub struct Writes {
    /// For each row, its chunks of cells. A list is empty until one of its cells is written.
    rows: Vec<Vec<Vec<u64>>>,
    torus: Size,
}

impl Writes {
    pub fn new(torus: Size) -> Self {
        Self { rows: Vec::new(), torus }
    }

    #[inline]
    pub fn add(&mut self, Pos { x, y }: Pos) -> Result<(), TryReserveError> {
        let (x, width) = (x as usize, self.torus.width as usize);
        let row = &mut filled(&mut self.rows, self.torus.height as usize)?[y as usize];
        let chunk = &mut filled(row, width.div_ceil(CHUNK))?[x / CHUNK];
        filled(chunk, CHUNK.min(width))?[x % CHUNK] += 1;
        Ok(())
    }

    pub fn of(&self, Pos { x, y }: Pos) -> u64 {
        let count = || self.rows.get(y as usize)?.get(x as usize / CHUNK)?.get(x as usize % CHUNK);
        count().copied().unwrap_or(0)
    }

    /// The cells that were written, row by row.
    pub fn iter(&self) -> impl Iterator<Item = (Pos, u64)> {
        let chunks = self
            .rows
            .iter()
            .zip(0..)
            .flat_map(|(row, y)| row.iter().zip((0..).step_by(CHUNK)).map(move |(chunk, left)| (chunk, left, y)));
        let cells =
            chunks.flat_map(|(chunk, left, y)| chunk.iter().zip(left..).map(move |(&count, x)| (Pos { x, y }, count)));
        cells.filter(|&(_, count)| count > 0)
    }
}

#[inline]
fn filled<T: Clone + Default>(list: &mut Vec<T>, len: usize) -> Result<&mut [T], TryReserveError> {
    if list.is_empty() {
        list.try_reserve_exact(len)?;
        list.resize(len, T::default());
    }
    Ok(list)
}
