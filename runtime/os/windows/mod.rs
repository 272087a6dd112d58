//! Windows, through its own DLLs. Names, arguments and variables are UTF-8 to the program, and UTF-16 to the system.

mod files;
mod imports;
mod memory;

pub use files::*;
pub use memory::{choose_pages, lengthen, release, reserve};

use alloc::vec::Vec;
use core::ffi::{c_char, c_int};
use core::sync::atomic::Ordering::SeqCst;
use core::sync::atomic::{AtomicIsize, AtomicU32};
use imports::*;

const CP_UTF8: u32 = 65001;
const CTRL_C_EVENT: u32 = 0;
const STATUS_CONTROL_C_EXIT: u32 = 0xc000_013a;
const THREAD_SUSPEND_RESUME_AND_GET_CONTEXT: u32 = 0xa;
const CONTEXT_CONTROL: u32 = 0x10_0001;
const ARGUMENTS_WITHOUT_WILDCARDS: c_int = 1;
/// A file time counts tenths of a microsecond from 1601.
const MICROSECONDS_BEFORE_1970: i64 = 11_644_473_600_000_000;

static PROGRAM_THREAD: AtomicIsize = AtomicIsize::new(0);
/// The console's code pages for input and output as they were at the start, or 0 where they were left alone.
static CODE_PAGES: [AtomicU32; 2] = [const { AtomicU32::new(0) }; 2];

pub fn start(when_out_of_memory: fn() -> !) {
    memory::commit_on_touch(when_out_of_memory);
    PROGRAM_THREAD.store(OpenThread(THREAD_SUSPEND_RESUME_AND_GET_CONTEXT, 0, GetCurrentThreadId()), SeqCst);
    // A console shows and reads bytes in its code page, and a program's text is UTF-8.
    if File::of(super::Stream::Input).is_terminal() {
        CODE_PAGES[0].store(GetConsoleCP(), SeqCst);
        SetConsoleCP(CP_UTF8);
    }
    if File::of(super::Stream::Output).is_terminal() {
        CODE_PAGES[1].store(GetConsoleOutputCP(), SeqCst);
        SetConsoleOutputCP(CP_UTF8);
    }
}

pub fn exit(status: u8) -> ! {
    terminate(status.into())
}

/// Unlike `ExitProcess`, this waits for no lock that a suspended thread may hold.
fn terminate(status: u32) -> ! {
    let [input, output] = CODE_PAGES.each_ref().map(|page| page.load(SeqCst));
    (input != 0).then(|| SetConsoleCP(input));
    (output != 0).then(|| SetConsoleOutputCP(output));
    loop {
        TerminateProcess(GetCurrentProcess(), status);
    }
}

/// The number of a console event, plus 1.
#[derive(Clone, Copy)]
pub struct Interrupt(pub i32);

pub trait Handlers {
    fn interrupt(interrupt: Interrupt);
    fn tick();
}

impl Interrupt {
    pub fn is_ctrl_c(self) -> bool {
        self.0 == CTRL_C_EVENT as i32 + 1
    }

    /// Each event has a thread of its own, so none waits for another.
    pub fn admit_another(self) {}

    pub fn obey(self) {
        terminate(STATUS_CONTROL_C_EXIT)
    }
}

/// Handlers run on other threads here. Suspending the program's thread gives them what a signal handler has.
fn while_suspended(handler: impl FnOnce()) {
    let thread = PROGRAM_THREAD.load(SeqCst);
    SuspendThread(thread);
    // The thread has surely stopped only once its context can be read.
    GetThreadContext(thread, &mut ThreadContext { homes: [0; 6], flags: CONTEXT_CONTROL, rest: [0; 295] });
    handler();
    ResumeThread(thread);
}

pub fn catch_interrupts<H: Handlers>() {
    extern "system" fn on_event<H: Handlers>(event: u32) -> c_int {
        while_suspended(|| H::interrupt(Interrupt(event as i32 + 1)));
        // The program is in the middle of a write, and obeys after it. Returning would end it sooner at some events.
        Sleep(u32::MAX);
        1
    }
    SetConsoleCtrlHandler(on_event::<H>, 1);
}

pub fn tick_every<H: Handlers>(milliseconds: u32) {
    extern "system" fn tick<H: Handlers>(milliseconds: usize) -> u32 {
        loop {
            Sleep(milliseconds as u32);
            while_suspended(H::tick);
        }
    }
    CreateThread(0, 0, tick::<H>, milliseconds as usize, 0, None);
}

pub fn steady_nanoseconds() -> i64 {
    GetTickCount64() as i64 * 1_000_000
}

pub fn microseconds_since_1970() -> i64 {
    let mut time = 0;
    GetSystemTimePreciseAsFileTime(&mut time);
    time / 10 - MICROSECONDS_BEFORE_1970
}

pub fn seconds_east_of_utc(at: i64) -> i64 {
    let mut local = [0; 9];
    if _localtime64_s(&mut local, &at) == 0 { _mkgmtime64(&mut local) - at } else { 0 }
}

pub fn entropy() -> u64 {
    microseconds_since_1970() as u64 ^ u64::from(GetCurrentProcessId()) << 40
}

/// UTF-16 that ends with a zero. Bytes that are no UTF-8 become U+FFFD.
fn wide(text: &[u8]) -> Vec<u16> {
    let mut units = Vec::new();
    for chunk in text.utf8_chunks() {
        units.extend(chunk.valid().encode_utf16());
        units.extend((!chunk.invalid().is_empty()).then_some(0xfffd));
    }
    units.push(0);
    units
}

/// The UTF-8 of a text, and the address after its zero.
///
/// # Safety
/// `text` must be UTF-16 that ends with a zero.
unsafe fn narrow(text: *const u16) -> (Vec<u8>, *const u16) {
    // SAFETY: by the caller's promise.
    let units = || (0..).map(|index| unsafe { text.add(index).read() }).take_while(|&unit| unit != 0);
    let mut bytes = Vec::new();
    for character in char::decode_utf16(units()) {
        bytes.extend(character.unwrap_or(char::REPLACEMENT_CHARACTER).encode_utf8(&mut [0; 4]).bytes());
    }
    (bytes, text.wrapping_add(units().count() + 1))
}

/// # Safety
/// As on Linux. The parameter is not used, since here `main` is the entry point, and is given nothing.
pub unsafe fn arguments(_of_main: *const *const c_char) -> Vec<Vec<u8>> {
    if _configure_wide_argv(ARGUMENTS_WITHOUT_WILDCARDS) != 0 {
        return Vec::new();
    }
    // SAFETY: the C runtime has now set up an array of texts that ends with null.
    let argument = |index: usize| unsafe { (*__p___wargv()).add(index).read().as_ref().map(|text| narrow(text).0) };
    (0..).map_while(argument).collect()
}

pub fn variables() -> Vec<Vec<u8>> {
    let (mut variables, mut next) = (Vec::new(), GetEnvironmentStringsW());
    // SAFETY: the block holds one text after another, and ends with an empty one.
    while let Some((variable, after)) = unsafe { next.as_ref().filter(|&&unit| unit != 0).map(|_| narrow(next)) } {
        variables.push(variable);
        next = after;
    }
    variables
}

/// The shell is `cmd.exe`.
pub fn run_command(command: &[u8]) -> Option<i32> {
    // SAFETY: `wide` ends the command with a zero.
    Some(unsafe { _wsystem(wide(command).as_ptr()) }).filter(|&status| status != -1)
}
