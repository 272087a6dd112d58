//! The constant data that the compiler put in the object file.

use crate::abi::{Dependency, Entry, Fact, Lane, Plan, Port, Program, Run, Slice, Span, Version};
use crate::global::Global;
use core::cell::Cell;

unsafe extern "C" {
    safe static befc_image: [Program; 0];
}

pub fn program() -> &'static Program {
    // SAFETY: the image starts with a Program.
    unsafe { &*befc_image.as_ptr() }
}

pub fn has_rule(flag: u32) -> bool {
    program().rules & flag != 0
}

/// Whether the run has turned to the general version.
static IS_AT_GENERAL: Global<Cell<bool>> = Global(Cell::new(false));

pub fn is_at_general_version() -> bool {
    IS_AT_GENERAL.get()
}

pub fn turn_to_general_version() {
    IS_AT_GENERAL.set(true);
}

/// The version in use.
pub fn version() -> &'static Version {
    &versions()[usize::from(is_at_general_version())]
}

/// The entries of the general version, or of the only one.
pub fn last_entries() -> &'static [Entry] {
    // SAFETY: that slice holds entries.
    versions().last().map_or(&[], |version| unsafe { rows(version.entries) })
}

/// # Safety
/// The slice must be one of the image's, and hold rows of this type.
unsafe fn rows<Row>(Slice { offset, len }: Slice) -> &'static [Row] {
    // SAFETY: the compiler wrote `len` such rows at this aligned offset.
    unsafe { core::slice::from_raw_parts(befc_image.as_ptr().byte_add(offset as usize).cast(), len as usize) }
}

macro_rules! slices {
    ($owner:ident: $($name:ident: $row:ty),*) => {$(
        pub fn $name() -> &'static [$row] {
            // SAFETY: the lists below give each slice the type that the compiler writes there.
            unsafe { rows($owner().$name) }
        }
    )*};
}
slices!(program: runs: Run, literals: u8, name: u8, plans: Plan, versions: Version);
slices!(version: spans: Span, text: u8, dependencies: Dependency, lanes: Lane, entries: Entry, facts: Fact, jump_table: Port);
