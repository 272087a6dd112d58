//! All that the runtime asks of the system, as intentions. Each system has the same items, and Linux's file documents them.

pub mod c;
#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod system;

pub use system::*;

/// The size of a huge page, on a system that has them.
pub const HUGE_PAGE: usize = 2 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Stream {
    Input,
    Output,
    Error,
}

pub fn variable(name: &core::ffi::CStr) -> Option<&'static [u8]> {
    // SAFETY: `getenv` returns null or a C string, and nothing here changes the environment.
    unsafe { c::getenv(name.as_ptr()).as_ref().map(|text| core::ffi::CStr::from_ptr(text).to_bytes()) }
}
