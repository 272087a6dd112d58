//! Linux, through libc. The constants are the same on every supported processor.

use super::Stream;
use alloc::vec::Vec;
use core::cell::Cell;
use core::ffi::{CStr, c_char, c_int, c_long, c_short, c_ulong, c_void};
use core::ptr::null_mut;

const SIGHUP: c_int = 1;
const SIGINT: c_int = 2;
const SIGPIPE: c_int = 13;
const SIGTERM: c_int = 15;
const SIGCHLD: c_int = 17;
const SIGXFSZ: c_int = 25;
const SIGVTALRM: c_int = 26;
const SIG_DFL: usize = 0;
const SIG_IGN: usize = 1;
const SIG_UNBLOCK: c_int = 1;
const EINTR: c_int = 4;
const EBADF: c_int = 9;
const EAGAIN: c_int = 11;
const EPIPE: c_int = 32;
const POLLIN: c_short = 1;
const POLLOUT: c_short = 4;
const O_RDONLY: c_int = 0;
const O_WRONLY_CREAT_TRUNC: c_int = 0o1101;
const SEEK_CUR: c_int = 1;
const PROT_READ_WRITE: c_int = 3;
const MAP_PRIVATE_ANONYMOUS_NORESERVE: c_int = 0x4022;
const MREMAP_MAYMOVE: c_int = 1;
const MADV_HUGEPAGE: c_int = 14;
const MADV_NOHUGEPAGE: c_int = 15;
const PR_SET_NAME: c_int = 15;
const ITIMER_VIRTUAL: c_int = 1;
const CLOCK_REALTIME: c_int = 0;
const CLOCK_MONOTONIC: c_int = 1;
/// The size of C's `struct tm`, and the index of its `tm_gmtoff`, in words.
const TM_WORDS: usize = 7;
const TM_GMTOFF: usize = 5;

#[repr(C)]
struct PollFd {
    fd: c_int,
    events: c_short,
    returned: c_short,
}

unsafe extern "C" {
    static environ: *const *const c_char;
    static program_invocation_short_name: *const c_char;
    fn open(path: *const u8, flags: c_int, ...) -> c_int;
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
    fn localtime_r(seconds: *const i64, fields: *mut [i64; TM_WORDS]) -> *mut [i64; TM_WORDS];
    fn prctl(option: c_int, ...) -> c_int;
    fn getentropy(buffer: *mut u64, len: usize) -> c_int;
    fn posix_spawn(
        child: *mut c_int,
        path: *const c_char,
        actions: usize,
        attributes: usize,
        arguments: *const *const u8,
        variables: *const *const c_char,
    ) -> c_int;
    safe fn waitpid(child: c_int, status: &mut c_int, options: c_int) -> c_int;
    safe fn close(fd: c_int) -> c_int;
    safe fn strerror(error: c_int) -> *const c_char;
    safe fn __errno_location() -> *mut c_int;
    safe fn lseek(fd: c_int, offset: i64, whence: c_int) -> i64;
    safe fn getpid() -> c_int;
    safe fn raise(signal: c_int) -> c_int;
    safe fn isatty(fd: c_int) -> c_int;
    safe fn _exit(status: c_int) -> !;
}

/// Readies the process. The argument reports memory that was reserved and then refused, which Linux does not tell.
pub fn start(_when_out_of_memory: fn() -> !) {
    // Linux names a process after its file, which for `befc run` is a number in /proc.
    // SAFETY: libc sets this to a C string before `main`, and the kernel only reads it.
    unsafe { prctl(PR_SET_NAME, program_invocation_short_name, 0usize, 0usize, 0usize) };
    // With these signals ignored, a closed pipe and a file size limit become errors of `write`.
    dispose(&[SIGPIPE, SIGXFSZ], SIG_IGN);
}

pub fn exit(status: u8) -> ! {
    _exit(status.into())
}

/// Why a read or a write failed.
#[derive(Clone, Copy)]
pub struct Failure(c_int);

impl Failure {
    fn last() -> Self {
        // SAFETY: libc returns the address of this thread's errno.
        Self(unsafe { *__errno_location() })
    }

    pub fn is_a_closed_pipe(self) -> bool {
        self.0 == EPIPE
    }

    pub fn text(self) -> &'static [u8] {
        // SAFETY: strerror returns a C string that lasts until the next call, and there is only one.
        unsafe { CStr::from_ptr(strerror(self.0)) }.to_bytes()
    }
}

/// An open file or stream.
pub struct File(c_int);

impl File {
    pub fn of(stream: Stream) -> Self {
        Self(stream as c_int)
    }

    /// `name` ends with its only zero. With `for_writing`, the file is created or emptied.
    pub fn open(name: &[u8], for_writing: bool) -> Option<Self> {
        assert!(name.ends_with(&[0]));
        // SAFETY: the name ends with a zero.
        let fd = unsafe { open(name.as_ptr(), if for_writing { O_WRONLY_CREAT_TRUNC } else { O_RDONLY }, 0o666) };
        (fd >= 0).then_some(Self(fd))
    }

    /// Returns whether all that was written has arrived.
    pub fn close(self) -> bool {
        close(self.0) == 0
    }

    pub fn is_terminal(&self) -> bool {
        isatty(self.0) == 1
    }

    /// Gives 0 at the end, and for a stream that is closed.
    pub fn read_some(&self, buffer: &[Cell<u8>]) -> Result<usize, Failure> {
        // SAFETY: the buffer is valid for its length, and cells may be written through a shared reference.
        match self.persist(POLLIN, || unsafe { read(self.0, buffer.as_ptr().cast_mut().cast(), buffer.len()) }) {
            Err(Failure(EBADF)) => Ok(0),
            result => result,
        }
    }

    pub fn write_all(&self, mut bytes: &[u8]) -> Result<(), Failure> {
        while !bytes.is_empty() {
            // SAFETY: the slice is valid for its length.
            bytes = &bytes[self.persist(POLLOUT, || unsafe { write(self.0, bytes.as_ptr(), bytes.len()) })?..];
        }
        Ok(())
    }

    /// Moves the offset back. This does nothing to a pipe or a terminal.
    pub fn seek_back(&self, bytes: usize) {
        lseek(self.0, -(bytes as i64), SEEK_CUR);
    }

    /// Repeats a transfer that was interrupted, or that would have blocked a non-blocking descriptor.
    fn persist(&self, events: c_short, mut transfer: impl FnMut() -> isize) -> Result<usize, Failure> {
        loop {
            match usize::try_from(transfer()).map_err(|_| Failure::last()) {
                Err(Failure(EINTR)) => {}
                // SAFETY: one valid PollFd is passed.
                Err(Failure(EAGAIN)) => _ = unsafe { poll(&mut PollFd { fd: self.0, events, returned: 0 }, 1, -1) },
                result => return result,
            }
        }
    }
}

/// Zeroed memory that costs nothing until it is touched.
pub fn reserve(len: usize) -> Option<*mut u8> {
    // SAFETY: a new anonymous mapping overlaps nothing.
    let at = unsafe { mmap(null_mut(), len.max(1), PROT_READ_WRITE, MAP_PRIVATE_ANONYMOUS_NORESERVE, -1, 0) };
    (at as isize != -1).then_some(at.cast())
}

/// Lengthens a reservation with zeros, and moves it if need be.
///
/// # Safety
/// `at` and `old_len` must be a whole reservation, and no other pointer into it may be used again.
pub unsafe fn lengthen(at: *mut u8, old_len: usize, len: usize) -> Option<*mut u8> {
    // SAFETY: by the caller's promise.
    let at = unsafe { mremap(at.cast(), old_len, len, MREMAP_MAYMOVE) };
    (at as isize != -1).then_some(at.cast())
}

/// Gives back a reservation, or the end of one.
///
/// # Safety
/// Nothing may use this memory again.
pub unsafe fn release(at: *mut u8, len: usize) {
    // SAFETY: by the caller's promise. A length of 0 fails, and changes nothing.
    unsafe { munmap(at.cast(), len) };
}

/// Asks for huge pages in a reservation, or for small ones. First touches are most of the cost of a big array.
pub fn choose_pages(at: *mut u8, len: usize, huge: bool) {
    // SAFETY: this advice changes no contents, and failure is harmless.
    unsafe { madvise(at.cast(), len, if huge { MADV_HUGEPAGE } else { MADV_NOHUGEPAGE }) };
}

/// A request from outside that the program end.
#[derive(Clone, Copy)]
pub struct Interrupt(pub i32);

/// What the runtime does out of turn. The program stands still meanwhile, wherever it is.
pub trait Handlers {
    fn interrupt(interrupt: Interrupt);
    fn tick();
}

impl Interrupt {
    pub fn is_ctrl_c(self) -> bool {
        self.0 == SIGINT
    }

    /// Lets another such interrupt in while this one is being handled.
    #[inline(never)]
    pub fn admit_another(self) {
        let mut set = [0; 16];
        set[0] = 1 << (self.0 - 1);
        // SAFETY: a sigset_t is 1024 bits, the first for signal 1.
        unsafe { sigprocmask(SIG_UNBLOCK, &set, null_mut()) };
    }

    /// Ends the program as if nothing had caught the interrupt.
    #[inline(never)]
    pub fn obey(self) {
        dispose(&[self.0], SIG_DFL);
        self.admit_another();
        raise(self.0);
    }
}

fn dispose(signals: &[c_int], disposition: usize) {
    // SAFETY: the callers pass SIG_DFL, SIG_IGN or `on_signal`.
    signals.iter().for_each(|&number| _ = unsafe { signal(number, disposition) });
}

extern "C" fn on_signal<H: Handlers>(number: c_int) {
    let Failure(errno) = Failure::last();
    if number == SIGVTALRM {
        H::tick()
    } else {
        H::interrupt(Interrupt(number))
    }
    // SAFETY: as in `Failure::last`.
    unsafe { *__errno_location() = errno }
}

/// An interrupt that is ignored, as it is under `nohup` or in a background job, stays so.
pub fn catch_interrupts<H: Handlers>() {
    for number in [SIGHUP, SIGINT, SIGTERM] {
        // SAFETY: the handler has the type that libc expects.
        if unsafe { signal(number, on_signal::<H> as extern "C" fn(c_int) as usize) } == SIG_IGN {
            dispose(&[number], SIG_IGN);
        }
    }
}

/// Ticks at an interval of less than a second, whatever mask and dispositions were inherited.
///
/// The timer counts processor time, which leaves the real-time one to an inherited `alarm`.
pub fn tick_every<H: Handlers>(milliseconds: u32) {
    dispose(&[SIGVTALRM], on_signal::<H> as extern "C" fn(c_int) as usize);
    Interrupt(SIGVTALRM).admit_another();
    let microseconds = 1000 * c_long::from(milliseconds);
    // SAFETY: an itimerval is two (seconds, microseconds) pairs of longs.
    unsafe { setitimer(ITIMER_VIRTUAL, &[0, microseconds, 0, microseconds], null_mut()) };
}

fn nanoseconds(clock: c_int) -> i64 {
    let mut time = [0; 2];
    // SAFETY: a timespec is two longs.
    unsafe { clock_gettime(clock, &mut time) };
    time[0] * 1_000_000_000 + time[1]
}

/// A clock that is never set back.
pub fn steady_nanoseconds() -> i64 {
    nanoseconds(CLOCK_MONOTONIC)
}

pub fn microseconds_since_1970() -> i64 {
    nanoseconds(CLOCK_REALTIME) / 1000
}

pub fn seconds_east_of_utc(at: i64) -> i64 {
    let mut fields = [0; TM_WORDS];
    // SAFETY: the array is as large as a `struct tm`. On failure it stays 0, which is UTC.
    unsafe { localtime_r(&at, &mut fields) };
    fields[TM_GMTOFF]
}

pub fn entropy() -> u64 {
    let mut bits = getpid() as u64;
    // SAFETY: the buffer is 8 bytes long. On failure the process id stands in.
    unsafe { getentropy(&mut bits, 8) };
    bits
}

/// The executable's name and its arguments.
///
/// # Safety
/// `of_main` is the second parameter of `main`.
pub unsafe fn arguments(of_main: *const *const c_char) -> Vec<Vec<u8>> {
    // SAFETY: by the caller's promise, this is an array of C strings that ends with null.
    let text = |index: usize| unsafe { of_main.add(index).read().as_ref().map(|text| CStr::from_ptr(text).to_bytes()) };
    (0..).map_while(text).map(Vec::from).collect()
}

/// Each variable of the environment, as `NAME=value`.
pub fn variables() -> Vec<Vec<u8>> {
    // SAFETY: `environ` is laid out as the arguments of `main` are.
    unsafe { arguments(environ) }
}

/// Runs a command, which ends with its only zero, in the shell. Returns its exit status, or the number of the signal that
/// ended it, plus 128 if it dumped core.
pub fn run_command(command: &[u8]) -> Option<i32> {
    assert!(command.ends_with(&[0]));
    let arguments = [c"sh".as_ptr().cast(), c"-c".as_ptr().cast(), command.as_ptr(), core::ptr::null()];
    // The command would inherit ignored signals, and an ignored SIGCHLD would discard its exit status.
    dispose(&[SIGPIPE, SIGXFSZ, SIGCHLD], SIG_DFL);
    let (mut child, mut status) = (0, 0);
    // SAFETY: the strings end with zeros, and both lists with null. Unlike `system`, this lets SIGINT end the program.
    let error = unsafe { posix_spawn(&mut child, c"/bin/sh".as_ptr(), 0, 0, arguments.as_ptr(), environ) };
    dispose(&[SIGPIPE, SIGXFSZ], SIG_IGN);
    (error == 0 && waitpid(child, &mut status, 0) == child).then_some(if status & 127 == 0 {
        status >> 8
    } else {
        status
    })
}
