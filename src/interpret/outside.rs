//! The cells outside the torus, for `--memory unbounded`: a plain map of those that are not 0.

use super::Stop;
use crate::common::limits::MAX_OUTSIDE_BYTES;
use crate::geometry::Address;
use rustc_hash::FxHashMap;

/// A cell's share of the map: its address, its value, and the room that the map keeps free.
const BYTES_A_CELL: usize = 32;

#[derive(Clone, Default, PartialEq)]
pub struct OutsideCells(FxHashMap<Address, i64>);

impl OutsideCells {
    pub fn get(&self, address: Address) -> i64 {
        self.0.get(&address).copied().unwrap_or(0)
    }

    pub fn set(&mut self, address: Address, value: i64) -> Result<(), Stop> {
        if value == 0 {
            self.0.remove(&address);
        } else if let Some(cell) = self.0.get_mut(&address) {
            *cell = value;
        } else {
            // A full map doubles on the next insertion, which must not pass the limit.
            if self.0.len() == self.0.capacity() && 2 * self.bytes_used() > MAX_OUTSIDE_BYTES {
                return Err(Stop::MemoryLimit);
            }
            self.0.try_reserve(1)?;
            self.0.insert(address, value);
        }
        Ok(())
    }

    pub fn bytes_used(&self) -> usize {
        BYTES_A_CELL * self.0.capacity()
    }
}
