//! Which native code is stale.
//!
//! A write to a watched cell casts doubt on every assumption about it, and lifts the watch, so a
//! cell that has become data costs nothing more. The doubts are settled only when the zone is about
//! to run: it is valid again if each doubted cell holds what it should.

use crate::abi::{NO_ZONE, Shared, WATCHED};
use crate::field::Field;
use crate::{image, shared};
use core::cell::Cell;

/// In `Zones::next`: the assumption is in no list. Links are an assumption's index plus `FIRST`.
const TRUSTED: u32 = 0;
const LAST: u32 = 1;
const FIRST: u32 = 2;

pub struct Zones {
    field: Field,
    /// The flags that native code tests.
    stale: &'static [Cell<u8>],
    /// For each zone, a linked list of its doubted assumptions.
    doubts: &'static mut [u32],
    next: &'static mut [u32],
}

impl Zones {
    /// Watches the assumed cells. Code that the program has yet to write starts stale.
    pub fn arm(field: Field) -> Self {
        let count = image::program().zone_count as usize;
        let (doubts, next) = shared::array(count + image::assumptions().len()).split_at_mut(count);
        doubts.fill(LAST);
        // SAFETY: the stale flags follow `Shared`, one for each zone.
        let stale = unsafe { shared::part(size_of::<Shared>(), count) };
        let mut zones = Self { field, stale, doubts, next };
        for (index, assumption) in image::assumptions().iter().enumerate() {
            if field.get(assumption.cell) == assumption.value {
                field.mark(assumption.cell, WATCHED);
            } else {
                zones.doubt(index);
            }
        }
        zones
    }

    fn doubt(&mut self, index: usize) {
        let zone = image::assumptions()[index].zone as usize;
        if self.next[index] == TRUSTED {
            self.next[index] = core::mem::replace(&mut self.doubts[zone], index as u32 + FIRST);
            self.stale[zone].set(1);
        }
    }

    pub fn watched_cell_changed(&mut self, cell: u32) {
        self.field.unmark(cell, WATCHED);
        let all = image::assumptions();
        let first = all.partition_point(|assumption| assumption.cell < cell);
        (first..all.len()).take_while(|&index| all[index].cell == cell).for_each(|index| self.doubt(index));
    }

    /// Whether the zone may run. Takes constant time for each write that it follows.
    pub fn revalidate(&mut self, zone: u32) -> bool {
        if zone == NO_ZONE {
            return true;
        }
        let zone = zone as usize;
        while let Some(index) = self.doubts[zone].checked_sub(FIRST) {
            let assumption = image::assumptions()[index as usize];
            if self.field.get(assumption.cell) != assumption.value {
                return false;
            }
            self.field.mark(assumption.cell, WATCHED);
            self.doubts[zone] = core::mem::replace(&mut self.next[index as usize], TRUSTED);
        }
        self.stale[zone].set(0);
        true
    }
}
