//! The systems that befc compiles for.

use crate::error::Error;
use std::fmt;
use std::str::FromStr;
use target_lexicon::{Aarch64Architecture, Architecture, Environment, OperatingSystem, Triple};

/// A system to compile for: x86-64, AArch64 or RISC-V 64 Linux, or x86-64 Windows. The default is befc's own.
///
/// It is parsed from a triple, such as `aarch64-unknown-linux-gnu` or `aarch64-linux-gnu`, or from an
/// architecture alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    pub(crate) processor: Processor,
    pub(crate) system: System,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum System {
    Gnu,
    Musl,
    Windows,
    /// befc runs there, but cannot compile for it.
    MacOs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Processor {
    X86_64,
    Aarch64,
    Riscv64,
}

impl Target {
    /// Whether the runtime that befc carries is for this target.
    pub(crate) fn is_host(self) -> bool {
        self == Self::default()
    }

    pub(crate) fn is_windows(self) -> bool {
        self.system == System::Windows
    }

    pub(crate) fn check_support(self) -> Result<(), Error> {
        if self.system == System::MacOs { Err(Error::NotSupportedYet) } else { Ok(()) }
    }

    /// The short triple that cross tools are named after.
    pub(crate) fn gnu_name(self) -> String {
        self.to_string().replace("-unknown", "").replace("64gc", "64")
    }
}

impl Default for Target {
    fn default() -> Self {
        env!("BEFC_HOST").parse().expect("build.rs refuses any other host")
    }
}

impl FromStr for Target {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let unsupported = || Error::UnsupportedTarget(name.into());
        let spelled =
            name.replacen("x86-64", "x86_64", 1).replacen("amd64", "x86_64", 1).replacen("-none-linux", "-linux", 1);
        let full = if spelled.contains('-') { spelled } else { spelled + "-linux" };
        let triple = Triple::from_str(&full).map_err(|_| unsupported())?;
        let processor = match triple.architecture {
            Architecture::X86_64 => Processor::X86_64,
            Architecture::Aarch64(Aarch64Architecture::Aarch64) => Processor::Aarch64,
            Architecture::Riscv64(_) => Processor::Riscv64,
            _ => return Err(unsupported()),
        };
        let system = match (triple.operating_system, triple.environment) {
            (OperatingSystem::Linux, Environment::Gnu | Environment::Unknown) => System::Gnu,
            (OperatingSystem::Linux, Environment::Musl) => System::Musl,
            // An executable uses no toolchain's C library, so all of Windows is one target.
            (OperatingSystem::Windows, _) if processor == Processor::X86_64 => System::Windows,
            (OperatingSystem::Darwin(_), _) => System::MacOs,
            _ => return Err(unsupported()),
        };
        Ok(Self { processor, system })
    }
}

/// The triple as `rustc` spells it.
impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let processor = match self.processor {
            Processor::X86_64 => "x86_64",
            Processor::Aarch64 => "aarch64",
            Processor::Riscv64 => "riscv64gc",
        };
        let system = match self.system {
            System::Gnu => "unknown-linux-gnu",
            System::Musl => "unknown-linux-musl",
            System::Windows => "pc-windows-msvc",
            System::MacOs => "apple-darwin",
        };
        write!(f, "{processor}-{system}")
    }
}
