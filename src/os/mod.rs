//! All that befc asks of the system beyond the standard library, as intentions. Each system has the same items, and the
//! Unix folder documents them.
#![allow(unsafe_code, reason = "Windows has no safe wrapper here")]

#[cfg_attr(unix, path = "unix/mod.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod system;

pub use system::*;

#[cfg(feature = "cli")]
mod timing {
    use std::time::Duration;

    /// Interrupts this close together are one request.
    pub const ECHO: Duration = Duration::from_nanos(crate::common::limits::SIGNAL_ECHO_NANOSECONDS as u64);
    /// How long busy work gets to notice an interrupt.
    pub const TIME_TO_ANSWER: Duration = Duration::from_millis(200);
}

#[test]
fn only_the_os_folders_name_a_system() {
    let words = [
        "libc::",
        "rustix",
        "signal_hook",
        "windows_sys",
        "os::unix",
        "os::windows",
        "os::fd",
        "cfg(unix",
        "cfg(windows",
        "cfg!(unix",
        "cfg!(windows",
        "target_os",
        "raw-dylib",
        "extern \"system\"",
        "\"/proc",
        "\"/dev/",
        "\"/bin/",
        "SIGINT",
        "SIGTERM",
        "SIGPIPE",
    ];
    let files = ["src", "runtime"].into_iter().flat_map(walkdir::WalkDir::new).map(|entry| entry.unwrap().into_path());
    for file in files.filter(|file| file.extension().is_some_and(|extension| extension == "rs")) {
        if ["src/os", "runtime/os", "src/testing"].iter().any(|folder| file.starts_with(folder)) {
            continue;
        }
        let text = std::fs::read_to_string(&file).unwrap();
        assert_eq!(words.iter().find(|word| text.contains(*word)), None, "{file:?}");
        // A foreign function can be named only where it is declared, and the runtime declares just the program's own.
        for block in text.split("unsafe extern").skip(1).map(|rest| rest.split('}').next().unwrap()) {
            assert!(block.lines().skip(1).all(|line| line.contains(" befc_")), "{file:?} declares {block}");
        }
    }
}
