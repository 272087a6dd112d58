//! What a Befunge-98 program can do beside its input and output.

use super::Stop;
use crate::os;
use std::fs::{self, File};
use std::io::{ErrorKind, Read};
use std::process::Stdio;
use std::time::SystemTime;
use time::{OffsetDateTime, UtcOffset};

#[derive(Clone, Copy)]
pub enum Effect<'a> {
    /// A file's name, and the most bytes to read.
    ReadFile(&'a [u8], usize),
    WriteFile(&'a [u8], &'a [u8]),
    RunCommand(&'a [u8]),
    ReadClock,
    /// Asks for the local time zone's offset at this Unix time.
    ReadTimeZone(i64),
}

#[derive(Clone, Default)]
pub struct Reply {
    /// A command's status, the clock's microseconds, the time zone's seconds, or else 0. `None` if the effect failed.
    pub number: Option<i64>,
    /// What a file holds, or what a command printed if that was captured.
    pub bytes: Vec<u8>,
}

impl Effect<'_> {
    /// With `shares_streams`, a command has befc's own standard streams.
    pub fn perform(self, shares_streams: bool) -> Result<Reply, Stop> {
        let mut bytes = Vec::new();
        let number = match self {
            Self::ReadFile(name, limit) => {
                match File::open(os::name_from(name)).and_then(|file| file.take(limit as u64).read_to_end(&mut bytes)) {
                    Err(error) if error.kind() == ErrorKind::OutOfMemory => return Err(Stop::OutOfMemory),
                    read => read.ok().map(|_| 0),
                }
            }
            Self::WriteFile(name, bytes) => fs::write(os::name_from(name), bytes).ok().map(|()| 0),
            Self::RunCommand(text) => {
                let mut command = os::shell(&os::name_from(text));
                if shares_streams {
                    command.stdin(Stdio::inherit()).stdout(Stdio::inherit()).stderr(Stdio::inherit());
                }
                command.output().ok().map(|output| {
                    bytes = output.stdout;
                    os::status_number(output.status).into()
                })
            }
            Self::ReadClock => SystemTime::UNIX_EPOCH.elapsed().ok().map(|time| time.as_micros() as i64),
            Self::ReadTimeZone(at) => OffsetDateTime::from_unix_timestamp(at)
                .ok()
                .and_then(|at| UtcOffset::local_offset_at(at).ok())
                .map(|offset| offset.whole_seconds().into()),
        };
        Ok(Reply { number, bytes })
    }
}
