//! The functions of Windows's own DLLs. `raw-dylib` makes `rustc` write their import library, so linking needs no SDK.
#![allow(non_snake_case, reason = "these are the names that the DLLs export")]

use core::ffi::{c_int, c_void};

pub type Handle = isize;

/// The start of an `EXCEPTION_RECORD`. For an access violation, the second parameter is the address.
#[repr(C)]
pub struct Exception {
    pub code: u32,
    flags: u32,
    chained: usize,
    instruction: usize,
    count: u32,
    pub parameters: [usize; 2],
}

/// `MEMORY_BASIC_INFORMATION`: the pages from `start` on that are in one state.
#[derive(Default)]
#[repr(C)]
pub struct Region {
    pub start: usize,
    pub reservation: usize,
    reservation_protection: u64,
    pub len: usize,
    pub state: u32,
    protection: u32,
    kind: u64,
}

/// `CONTEXT`, of which only the flags are set.
#[repr(C, align(16))]
pub struct ThreadContext {
    pub homes: [u64; 6],
    pub flags: u32,
    pub rest: [u32; 295],
}

#[link(name = "kernel32", kind = "raw-dylib")]
unsafe extern "system" {
    pub safe fn GetLastError() -> u32;
    pub safe fn SetLastError(code: u32);
    pub safe fn GetStdHandle(which: i32) -> Handle;
    pub safe fn GetFileType(file: Handle) -> u32;
    pub safe fn GetConsoleMode(file: Handle, mode: &mut u32) -> c_int;
    pub safe fn GetConsoleCP() -> u32;
    pub safe fn GetConsoleOutputCP() -> u32;
    pub safe fn SetConsoleCP(page: u32) -> c_int;
    pub safe fn SetConsoleOutputCP(page: u32) -> c_int;
    pub fn CreateFileW(
        name: *const u16,
        access: u32,
        share: u32,
        security: usize,
        creation: u32,
        flags: u32,
        template: Handle,
    ) -> Handle;
    pub fn ReadFile(file: Handle, buffer: *mut u8, len: u32, read: &mut u32, overlapped: usize) -> c_int;
    pub fn WriteFile(file: Handle, buffer: *const u8, len: u32, written: &mut u32, overlapped: usize) -> c_int;
    pub safe fn SetFilePointerEx(file: Handle, distance: i64, position: Option<&mut i64>, from: u32) -> c_int;
    pub safe fn CloseHandle(handle: Handle) -> c_int;
    pub fn FormatMessageA(
        flags: u32,
        source: usize,
        code: u32,
        language: u32,
        text: *mut u8,
        len: u32,
        values: usize,
    ) -> u32;

    pub fn VirtualAlloc(at: usize, len: usize, kind: u32, protection: u32) -> *mut u8;
    pub fn VirtualFree(at: *mut u8, len: usize, kind: u32) -> c_int;
    pub fn VirtualQuery(at: usize, region: &mut Region, len: usize) -> usize;
    pub safe fn AddVectoredExceptionHandler(first: u32, handler: extern "system" fn(&&Exception) -> i32) -> usize;

    pub safe fn SetConsoleCtrlHandler(handler: extern "system" fn(u32) -> c_int, adds: c_int) -> c_int;
    pub safe fn CreateThread(
        security: usize,
        stack: usize,
        start: extern "system" fn(usize) -> u32,
        argument: usize,
        flags: u32,
        id: Option<&mut u32>,
    ) -> Handle;
    pub safe fn GetCurrentThreadId() -> u32;
    pub safe fn OpenThread(access: u32, inherits: c_int, id: u32) -> Handle;
    pub safe fn SuspendThread(thread: Handle) -> u32;
    pub safe fn GetThreadContext(thread: Handle, context: &mut ThreadContext) -> c_int;
    pub safe fn ResumeThread(thread: Handle) -> u32;
    pub safe fn Sleep(milliseconds: u32);
    pub safe fn GetCurrentProcess() -> Handle;
    pub safe fn GetCurrentProcessId() -> u32;
    pub safe fn TerminateProcess(process: Handle, status: u32) -> c_int;

    pub safe fn GetTickCount64() -> u64;
    pub safe fn GetSystemTimePreciseAsFileTime(time: &mut i64);
    pub safe fn GetEnvironmentStringsW() -> *const u16;
}

/// C's `struct tm`.
pub type Calendar = [c_int; 9];

#[link(name = "ucrtbase", kind = "raw-dylib")]
unsafe extern "C" {
    pub safe fn _configure_wide_argv(mode: c_int) -> c_int;
    pub safe fn __p___wargv() -> *const *const *const u16;
    pub safe fn _localtime64_s(calendar: &mut Calendar, seconds: &i64) -> c_int;
    pub safe fn _mkgmtime64(calendar: &mut Calendar) -> i64;
    pub fn _wsystem(command: *const u16) -> c_int;

    // Only code that `rustc` generates calls these, and `__chkstk`.
    fn memcpy(to: *mut c_void, from: *const c_void, len: usize) -> *mut c_void;
    fn memmove(to: *mut c_void, from: *const c_void, len: usize) -> *mut c_void;
    fn memset(to: *mut c_void, byte: c_int, len: usize) -> *mut c_void;
    fn memcmp(a: *const c_void, b: *const c_void, len: usize) -> c_int;
    fn strlen(text: *const core::ffi::c_char) -> usize;
    fn __CxxFrameHandler3();
}

#[link(name = "ntdll", kind = "raw-dylib")]
unsafe extern "C" {
    fn __chkstk();
}

/// Every object that uses floats refers to this symbol, which a C runtime would define.
#[unsafe(no_mangle)]
static _fltused: c_int = 0;
