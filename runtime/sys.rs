//! The libc calls that both runtimes share. Befunge-98 declares more, in its `world` and its `allocator`. The constants
//! are the same on every supported target.

use core::ffi::{CStr, c_char, c_int, c_long, c_short, c_ulong, c_void};
use core::ptr::null_mut;

pub const STDIN: c_int = 0;
pub const STDOUT: c_int = 1;
pub const STDERR: c_int = 2;

pub const SIGHUP: c_int = 1;
pub const SIGINT: c_int = 2;
pub const SIGPIPE: c_int = 13;
pub const SIGTERM: c_int = 15;
pub const SIGXFSZ: c_int = 25;
const SIGVTALRM: c_int = 26;

const SIG_DFL: usize = 0;
const SIG_IGN: usize = 1;
const POLLIN: c_short = 1;
const POLLOUT: c_short = 4;
const PROT_READ_WRITE: c_int = 3;
const MAP_PRIVATE_ANONYMOUS_NORESERVE: c_int = 0x4022;
const MREMAP_MAYMOVE: c_int = 1;
const MADV_HUGEPAGE: c_int = 14;
const MADV_NOHUGEPAGE: c_int = 15;
const PR_SET_NAME: c_int = 15;
const SEEK_CUR: c_int = 1;
const ITIMER_VIRTUAL: c_int = 1;
const SIG_UNBLOCK: c_int = 1;
pub const CLOCK_REALTIME: c_int = 0;
pub const CLOCK_MONOTONIC: c_int = 1;
pub const HUGE_PAGE: usize = 2 << 20;

#[repr(C)]
struct PollFd {
    fd: c_int,
    events: c_short,
    returned: c_short,
}

unsafe extern "C" {
    fn read(fd: c_int, buffer: *mut u8, len: usize) -> isize;
    fn write(fd: c_int, buffer: *const u8, len: usize) -> isize;
    fn poll(fds: *mut PollFd, count: c_ulong, timeout: c_int) -> c_int;
    fn mmap(at: *mut c_void, len: usize, protection: c_int, flags: c_int, fd: c_int, offset: i64) -> *mut c_void;
    fn mremap(at: *mut c_void, old_len: usize, len: usize, flags: c_int, ...) -> *mut c_void;
    fn munmap(at: *mut c_void, len: usize) -> c_int;
    fn madvise(at: *mut c_void, len: usize, advice: c_int) -> c_int;
    fn signal(signal: c_int, handler: usize) -> usize;
    fn sigprocmask(how: c_int, set: *const [u64; 16], old: *mut [u64; 16]) -> c_int;
    fn clock_gettime(clock: c_int, time: *mut [c_long; 2]) -> c_int;
    fn setitimer(which: c_int, new: *const [c_long; 4], old: *mut [c_long; 4]) -> c_int;
    static program_invocation_short_name: *const c_char;
    fn prctl(option: c_int, ...) -> c_int;
    fn getenv(name: *const c_char) -> *const c_char;
    fn getentropy(buffer: *mut u64, len: usize) -> c_int;
    safe fn strerror(error: c_int) -> *const c_char;
    safe fn __errno_location() -> *mut c_int;
    safe fn lseek(fd: c_int, offset: i64, whence: c_int) -> i64;
    safe fn getpid() -> c_int;
    safe fn raise(signal: c_int) -> c_int;
    pub safe fn isatty(fd: c_int) -> c_int;
    pub safe fn _exit(status: c_int) -> !;
}

#[derive(Clone, Copy, PartialEq)]
pub struct Errno(c_int);

impl Errno {
    const INTERRUPTED: Self = Self(4);
    pub const BAD_DESCRIPTOR: Self = Self(9);
    const WOULD_BLOCK: Self = Self(11);
    pub const BROKEN_PIPE: Self = Self(32);

    pub fn last() -> Self {
        // SAFETY: libc returns the address of this thread's errno.
        Self(unsafe { *__errno_location() })
    }

    pub fn restore(self) {
        // SAFETY: as in `last`.
        unsafe { *__errno_location() = self.0 }
    }

    pub fn text(self) -> &'static [u8] {
        // SAFETY: strerror returns a C string that lasts until the next call, and there is only one.
        unsafe { CStr::from_ptr(strerror(self.0)) }.to_bytes()
    }
}

/// Repeats a transfer that was interrupted, or that would have blocked a non-blocking descriptor.
fn persist(fd: c_int, events: c_short, mut transfer: impl FnMut() -> isize) -> Result<usize, Errno> {
    loop {
        match usize::try_from(transfer()).map_err(|_| Errno::last()) {
            Err(Errno::INTERRUPTED) => {}
            // SAFETY: one valid PollFd is passed.
            Err(Errno::WOULD_BLOCK) => _ = unsafe { poll(&mut PollFd { fd, events, returned: 0 }, 1, -1) },
            result => return result,
        }
    }
}

pub fn read_some(fd: c_int, buffer: &[core::cell::Cell<u8>]) -> Result<usize, Errno> {
    // SAFETY: the buffer is valid for its length, and cells may be written through a shared reference.
    persist(fd, POLLIN, || unsafe { read(fd, buffer.as_ptr().cast_mut().cast(), buffer.len()) })
}

pub fn write_all(fd: c_int, mut bytes: &[u8]) -> Result<(), Errno> {
    while !bytes.is_empty() {
        // SAFETY: the slice is valid for its length.
        bytes = &bytes[persist(fd, POLLOUT, || unsafe { write(fd, bytes.as_ptr(), bytes.len()) })?..];
    }
    Ok(())
}

/// Moves a file's offset back. This does nothing to a pipe or a terminal.
pub fn seek_back(fd: c_int, bytes: usize) {
    lseek(fd, -(bytes as i64), SEEK_CUR);
}

/// Zeroed memory that costs nothing until it is touched.
pub fn map(len: usize) -> Option<*mut u8> {
    // SAFETY: a new anonymous mapping overlaps nothing.
    let at = unsafe { mmap(null_mut(), len.max(1), PROT_READ_WRITE, MAP_PRIVATE_ANONYMOUS_NORESERVE, -1, 0) };
    (at as isize != -1).then_some(at.cast())
}

/// Lengthens a mapping with zeros, and moves it if need be.
///
/// # Safety
/// `at` and `old_len` must be a whole mapping, and no other pointer into it may be used again.
pub unsafe fn remap(at: *mut u8, old_len: usize, len: usize) -> Option<*mut u8> {
    // SAFETY: by the caller's promise.
    let at = unsafe { mremap(at.cast(), old_len, len, MREMAP_MAYMOVE) };
    (at as isize != -1).then_some(at.cast())
}

/// # Safety
/// Nothing may use this memory again.
pub unsafe fn unmap(at: *mut u8, len: usize) {
    // SAFETY: by the caller's promise. A length of 0 fails, and changes nothing.
    unsafe { munmap(at.cast(), len) };
}

/// Asks for huge pages in a mapping, or for small ones. First touches are most of the cost of a big array.
pub fn choose_pages(at: *mut u8, len: usize, huge: bool) {
    // SAFETY: this advice changes no contents, and failure is harmless.
    unsafe { madvise(at.cast(), len, if huge { MADV_HUGEPAGE } else { MADV_NOHUGEPAGE }) };
}

/// Handles a signal unless it was ignored, as it is under `nohup` or in a background job.
pub fn handle(number: c_int, handler: extern "C" fn(c_int)) {
    // SAFETY: the handler has the type that libc expects.
    if unsafe { signal(number, handler as usize) } == SIG_IGN {
        ignore(number);
    }
}

pub fn restore_default(number: c_int) {
    // SAFETY: SIG_DFL is a valid disposition.
    unsafe { signal(number, SIG_DFL) };
}

pub fn ignore(number: c_int) {
    // SAFETY: SIG_IGN is a valid disposition.
    unsafe { signal(number, SIG_IGN) };
}

#[inline(never)]
pub fn unblock(number: c_int) {
    let mut set = [0; 16];
    set[0] = 1 << (number - 1);
    // SAFETY: a sigset_t is 1024 bits, the first for signal 1.
    unsafe { sigprocmask(SIG_UNBLOCK, &set, null_mut()) };
}

/// Ends the program as this signal does by default.
#[inline(never)]
pub fn die_of(number: c_int) {
    restore_default(number);
    unblock(number);
    raise(number);
}

/// Calls `handler` at an interval of less than a second, whatever mask and dispositions were inherited.
///
/// The timer counts processor time, which leaves the real-time one to an inherited `alarm`.
pub fn tick_every(microseconds: c_long, handler: extern "C" fn(c_int)) {
    // SAFETY: the handler has the type that libc expects.
    unsafe { signal(SIGVTALRM, handler as usize) };
    unblock(SIGVTALRM);
    // SAFETY: an itimerval is two (seconds, microseconds) pairs of longs on 64-bit Linux.
    unsafe { setitimer(ITIMER_VIRTUAL, &[0, microseconds, 0, microseconds], null_mut()) };
}

pub fn nanoseconds(clock: c_int) -> c_long {
    let mut time = [0; 2];
    // SAFETY: a timespec is two longs on 64-bit Linux.
    unsafe { clock_gettime(clock, &mut time) };
    time[0] * 1_000_000_000 + time[1]
}

/// Names the process after its `argv[0]`. Linux names it after its file, which for `befc run` is a number in /proc.
pub fn take_invoked_name() {
    // SAFETY: libc sets this to a C string before `main`, and the kernel only reads it.
    unsafe { prctl(PR_SET_NAME, program_invocation_short_name, 0usize, 0usize, 0usize) };
}

pub fn variable(name: &CStr) -> Option<&'static [u8]> {
    // SAFETY: getenv returns null or a C string, and nothing here changes the environment.
    unsafe { getenv(name.as_ptr()).as_ref().map(|text| CStr::from_ptr(text).to_bytes()) }
}

/// # Safety
/// `list` is an array of C strings that ends with null, and none of it changes or goes.
pub unsafe fn strings(list: *const *const c_char) -> impl Iterator<Item = &'static [u8]> {
    // SAFETY: by the caller's promise.
    (0..).map_while(move |index| unsafe { list.add(index).read().as_ref().map(|text| CStr::from_ptr(text).to_bytes()) })
}

pub fn entropy() -> u64 {
    let mut bits = getpid() as u64;
    // SAFETY: the buffer is 8 bytes long. On failure the process id stands in.
    unsafe { getentropy(&mut bits, 8) };
    bits
}
