//! Ctrl-C, Ctrl-Break and the closing of the console, which stand for the signals. Each arrives on a thread of its own.

use crate::os::timing::{ECHO, TIME_TO_ANSWER};
use std::io;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};
use windows_sys::Win32::Foundation::STATUS_CONTROL_C_EXIT;
use windows_sys::Win32::System::Console::{CTRL_BREAK_EVENT, CTRL_C_EVENT, SetConsoleCtrlHandler};

type Watchdog = (Receiver<()>, Box<dyn FnOnce() + Send>);

const NO_EVENT: u32 = u32::MAX;
static CAUGHT: AtomicU32 = AtomicU32::new(NO_EVENT);
static IS_HELD: AtomicBool = AtomicBool::new(false);
static IS_SECOND_FATAL: AtomicBool = AtomicBool::new(false);
static WATCHDOG: Mutex<Option<Watchdog>> = Mutex::new(None);

pub struct Signals(());

fn die() -> ! {
    super::streams::restore_the_terminal();
    std::process::exit(STATUS_CONTROL_C_EXIT)
}

extern "system" fn on_event(event: u32) -> i32 {
    static FIRST: OnceLock<Instant> = OnceLock::new();
    if !IS_HELD.load(SeqCst) || IS_SECOND_FATAL.load(SeqCst) && FIRST.get_or_init(Instant::now).elapsed() >= ECHO {
        die();
    }
    CAUGHT.store(event, SeqCst);
    let watchdog = WATCHDOG.lock().ok().and_then(|mut watchdog| watchdog.take());
    if let Some((answer, last_act)) = watchdog
        && answer.recv_timeout(TIME_TO_ANSWER) == Err(RecvTimeoutError::Timeout)
    {
        last_act();
        die();
    }
    // After any other event the process ends as soon as this returns, so befc gets all the time that Windows allows.
    if !matches!(event, CTRL_C_EVENT | CTRL_BREAK_EVENT) {
        std::thread::sleep(Duration::MAX);
    }
    1
}

impl Signals {
    pub fn install() -> io::Result<Self> {
        // SAFETY: the handler has the type that Windows expects, and lives for ever.
        let is_installed = unsafe { SetConsoleCtrlHandler(Some(on_event), 1) } != 0;
        if is_installed { Ok(Self(())) } else { Err(io::Error::last_os_error()) }
    }

    pub fn hold(&self) {
        IS_HELD.store(true, SeqCst);
    }

    pub fn hold_once(&self) -> io::Result<()> {
        IS_SECOND_FATAL.store(true, SeqCst);
        self.hold();
        Ok(())
    }

    pub fn watch_over(&self, last_act: impl FnOnce() + Send + 'static) -> io::Result<Sender<()>> {
        let (sender, answer) = mpsc::channel();
        *WATCHDOG.lock().map_err(|_| io::ErrorKind::Other)? = Some((answer, Box::new(last_act)));
        Ok(sender)
    }

    pub fn was_caught(&self) -> bool {
        CAUGHT.load(SeqCst) != NO_EVENT
    }

    pub fn was_ctrl_c(&self) -> bool {
        CAUGHT.load(SeqCst) == CTRL_C_EVENT
    }

    pub fn forget_ctrl_c(&self) {
        _ = CAUGHT.compare_exchange(CTRL_C_EVENT, NO_EVENT, SeqCst, SeqCst);
    }

    pub fn release(&self) {
        IS_HELD.store(false, SeqCst);
        if self.was_caught() {
            die();
        }
    }
}
