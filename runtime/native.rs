//! Going into native code: which version runs, and whether an entry may be taken.

use crate::abi::{self, Cause, Entry, Exit, Fact, Port, Shared};
use crate::field::{self, Field};
use crate::stats::STATS;
use crate::zones::{IsClear, Zones};
use crate::{image, lanes, output, shared};

unsafe extern "C" {
    fn befc_native(shared: *const Shared, region: *const u8, port: u64) -> u64;
}

/// Exponential backoff for an entry that keeps failing: how many times it is passed by before the next try.
#[derive(Clone, Copy)]
pub struct Backoff {
    left: u8,
    next: u8,
}

impl Backoff {
    pub const NONE: Self = Self { left: 0, next: 0 };

    fn is_due(&mut self) -> bool {
        let is_due = self.left == 0;
        self.left = self.left.saturating_sub(1);
        is_due
    }

    fn lengthen(&mut self) {
        *self = Self { left: self.next, next: (2 * self.next + 1).min(63) };
    }
}

pub struct Native {
    field: Field,
    pub zones: Zones,
    /// The general version's zones, until the run turns to that version.
    general_zones: Option<Zones>,
    /// How often a guess has made native code leave or kept it from being entered, plus the laps that `pass_by` counts.
    misses: u64,
}

impl Native {
    pub fn new(field: Field) -> Self {
        shared::get().code.set(befc_native as *const u8);
        let general_zones = image::versions().get(1).map(|version| Zones::new(field, version));
        Self { field, zones: Zones::new(field, image::version()), general_zones, misses: 0 }
    }

    /// Fills the remaining cells, and sets the watches and the other marks. Befunge-93 puts this off where native code
    /// can start without it, so that a large program starts sooner.
    #[inline(never)]
    pub fn set_up(&mut self, is_clear: IsClear) {
        self.field.load(usize::MAX);
        field::set_forbidding_marks();
        self.zones.arm(is_clear);
        lanes::arm(self.field);
        if cfg!(befunge93) {
            image::entries().iter().for_each(|entry| self.field.mark(abi::split_state(entry.state).0, field::ENTRY));
        } else {
            // The general version's entries are marked too, since a computed jump may lead to a loop that only that
            // version has. See `pass_by`.
            for (x, y) in
                image::entries().iter().chain(image::last_entries()).map(|entry| self.field.before(entry.state))
            {
                self.field.mark(y * self.field.width + x, field::ENTRY);
            }
        }
    }

    /// Counts a miss for a lap of a loop that this version lacks.
    pub fn pass_by(&mut self) {
        self.misses += 1;
    }

    pub fn has_given_up(&self) -> bool {
        self.misses > image::program().max_misses && self.general_zones.is_some()
    }

    #[cold]
    pub fn turn_to_general_version(&mut self, is_clear: IsClear) {
        let Some(zones) = self.general_zones.take() else { return };
        image::turn_to_general_version();
        self.zones = zones;
        self.field.marks.iter().for_each(|mark| mark.set(0));
        self.set_up(is_clear);
    }

    /// Returns an entry at the state of entry `first` whose zone is valid and whose facts hold, unless `backoff` says
    /// not to look yet.
    ///
    /// Say a loop's entry needs a cell to hold 9, and it holds 8. The first lap asks, is refused, and is a miss. Later
    /// laps ask less and less often, but each is a miss too, so the run soon turns to the general version.
    #[inline(always)]
    pub fn admit(
        &mut self,
        first: u32,
        backoff: &mut Backoff,
        is_clear: IsClear,
        value_of: impl Fn(&Fact) -> i64,
    ) -> Option<&'static Entry> {
        self.misses += 1;
        if self.has_given_up() || !backoff.is_due() {
            return None;
        }
        let entries = &image::entries()[first as usize..];
        for entry in entries.iter().take_while(|entry| entry.state == entries[0].state) {
            let facts = &image::facts()[entry.first_fact as usize..][..entry.fact_count as usize];
            if self.zones.revalidate(entry.zone, is_clear)
                && facts.iter().all(|fact| (fact.low..=fact.high).contains(&value_of(fact)))
            {
                return Some(entry);
            }
        }
        backoff.lengthen();
        None
    }

    /// Updates the backoff, the misses and the zones after native code has exited.
    pub fn review(&mut self, cause: Cause, backoff: &mut Backoff, is_clear: IsClear) {
        // A loop that keeps changing code is faster in the fallback.
        if cause.changes_code() {
            backoff.lengthen()
        } else {
            *backoff = Backoff::NONE
        }
        if cause.changes_code() || cause.is_an_excursion() {
            // The general version would have exited too, so this is no miss.
            self.misses = self.misses.saturating_sub(1);
        }
        if cause == Cause::Stale {
            // The stale zone's cells may have been restored, or written for the first time.
            self.zones.revalidate(shared::get().stale_zone.get() as u32, is_clear);
        }
    }
}

/// The first of the entries at a state.
pub fn first_entry(state: u32) -> Option<u32> {
    let entries = image::entries();
    let first = entries.partition_point(|entry| entry.state < state);
    (entries.get(first)?.state == state).then_some(first as u32)
}

/// Runs native code until it needs the fallback.
///
/// # Safety
/// Memory is set up, and the port is the start, or that of an entry that was just admitted, with its values handed off.
pub unsafe fn call(port: Port) -> Exit {
    let shared = shared::get();
    STATS.leave_fallback();
    shared.jump_table.set(image::jump_table().as_ptr());
    // SAFETY: a port's offset is that of a region, and the caller promises the rest.
    let exit = Exit::decode(unsafe {
        befc_native(shared, shared.code.get().wrapping_add(port.offset as usize), port.index.into())
    });
    if exit.cause == Cause::End { output::end(0) } else { exit }
}
