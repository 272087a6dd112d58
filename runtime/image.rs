//! The constant data that the compiler put in the object file.

use crate::abi::{Dependency, Entry, Fact, Pinned, Port, Program, Run, Span, Table, Window};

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

macro_rules! tables {
    ($($name:ident: $row:ty),*) => {$(
        pub fn $name() -> &'static [$row] {
            let Table { offset, len } = program().$name;
            // SAFETY: the compiler wrote `len` rows of this type at this aligned offset.
            unsafe { core::slice::from_raw_parts(befc_image.as_ptr().byte_add(offset as usize).cast(), len as usize) }
        }
    )*};
}
tables!(runs: Run, literals: u8, spans: Span, text: u8, dependencies: Dependency, entries: Entry, facts: Fact, jump_table: Port, windows: Window, pinned: Pinned);
