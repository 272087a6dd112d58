//! The part of standard C that every system has: the heap, the environment and the mathematics.

use core::ffi::c_char;

#[cfg_attr(windows, link(name = "ucrtbase", kind = "raw-dylib"))]
unsafe extern "C" {
    pub fn realloc(at: *mut u8, len: usize) -> *mut u8;
    pub fn free(at: *mut u8);
    pub(super) fn getenv(name: *const c_char) -> *const c_char;
    pub safe fn sin(x: f64) -> f64;
    pub safe fn cos(x: f64) -> f64;
    pub safe fn tan(x: f64) -> f64;
    pub safe fn asin(x: f64) -> f64;
    pub safe fn acos(x: f64) -> f64;
    pub safe fn atan(x: f64) -> f64;
    pub safe fn exp(x: f64) -> f64;
    pub safe fn log(x: f64) -> f64;
    pub safe fn log10(x: f64) -> f64;
    pub safe fn sqrt(x: f64) -> f64;
    pub safe fn round(x: f64) -> f64;
    pub safe fn pow(x: f64, y: f64) -> f64;
}
