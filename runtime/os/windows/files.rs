//! Files and streams. They carry bytes: nothing is added, and only at a console does Ctrl-Z end the input.

use super::imports::*;
use super::wide;
use crate::global::Global;
use crate::os::Stream;
use core::cell::Cell;

const STD_INPUT_HANDLE: i32 = -10;
const INVALID_HANDLE_VALUE: Handle = -1;
const GENERIC_READ: u32 = 1 << 31;
const GENERIC_WRITE: u32 = 1 << 30;
const FILE_SHARE_ALL: u32 = 7;
const CREATE_ALWAYS: u32 = 2;
const OPEN_EXISTING: u32 = 3;
const FILE_CURRENT: u32 = 1;
const FILE_TYPE_DISK: u32 = 1;
const ERROR_INVALID_HANDLE: u32 = 6;
const ERROR_HANDLE_EOF: u32 = 38;
const ERROR_BROKEN_PIPE: u32 = 109;
const ERROR_NO_DATA: u32 = 232;
const ERROR_PIPE_NOT_CONNECTED: u32 = 233;
const ERROR_OPERATION_ABORTED: u32 = 995;
const FORMAT_A_SYSTEM_MESSAGE_ON_ONE_LINE: u32 = 0x12ff;
const MAX_TRANSFER: usize = 1 << 30;

#[derive(Clone, Copy)]
pub struct Failure(u32);

impl Failure {
    pub fn is_a_closed_pipe(self) -> bool {
        matches!(self.0, ERROR_BROKEN_PIPE | ERROR_NO_DATA | ERROR_PIPE_NOT_CONNECTED)
    }

    pub fn text(self) -> &'static [u8] {
        const LEN: usize = 256;
        static TEXT: Global<Cell<[u8; LEN]>> = Global(Cell::new([0; LEN]));
        let text = TEXT.as_ptr().cast();
        // SAFETY: the call writes at most `LEN` bytes, and returns their count. The run ends with this message.
        unsafe {
            let len = FormatMessageA(FORMAT_A_SYSTEM_MESSAGE_ON_ONE_LINE, 0, self.0, 0, text, LEN as u32, 0);
            core::slice::from_raw_parts(text, len as usize).trim_ascii_end()
        }
    }
}

pub struct File(Handle);

impl File {
    pub fn of(stream: Stream) -> Self {
        Self(GetStdHandle(STD_INPUT_HANDLE - stream as i32))
    }

    pub fn open(name: &[u8], for_writing: bool) -> Option<Self> {
        let (access, creation) =
            if for_writing { (GENERIC_WRITE, CREATE_ALWAYS) } else { (GENERIC_READ, OPEN_EXISTING) };
        // SAFETY: `wide` ends the name with a zero.
        let handle = unsafe { CreateFileW(wide(name).as_ptr(), access, FILE_SHARE_ALL, 0, creation, 0, 0) };
        (handle != INVALID_HANDLE_VALUE).then_some(Self(handle))
    }

    pub fn close(self) -> bool {
        CloseHandle(self.0) != 0
    }

    pub fn is_terminal(&self) -> bool {
        GetConsoleMode(self.0, &mut 0) != 0
    }

    pub fn read_some(&self, buffer: &[Cell<u8>]) -> Result<usize, Failure> {
        loop {
            let (start, room, mut len) = (buffer.as_ptr().cast_mut().cast(), buffer.len().min(MAX_TRANSFER), 0);
            // SAFETY: the buffer is valid for its length, and cells may be written through a shared reference.
            let has_read = unsafe { ReadFile(self.0, start, room as u32, &mut len, 0) } != 0;
            match Failure(GetLastError()) {
                // Ctrl-C ends a console's read with no bytes, which is not the end of the input.
                Failure(ERROR_OPERATION_ABORTED) if len == 0 && self.is_terminal() => SetLastError(0),
                _ if has_read => return Ok(self.as_typed(&buffer[..len as usize])),
                Failure(ERROR_HANDLE_EOF | ERROR_INVALID_HANDLE) => return Ok(0),
                failure => return if failure.is_a_closed_pipe() { Ok(0) } else { Err(failure) },
            }
        }
    }

    /// A console makes CRLF of the Enter key, which is LF on any other terminal. Returns the line's length without the CR.
    fn as_typed(&self, line: &[Cell<u8>]) -> usize {
        match line {
            [.., cr, lf] if [cr.get(), lf.get()] == *b"\r\n" && self.is_terminal() => {
                cr.set(b'\n');
                line.len() - 1
            }
            _ => line.len(),
        }
    }

    pub fn write_all(&self, mut bytes: &[u8]) -> Result<(), Failure> {
        while !bytes.is_empty() {
            let mut len = 0;
            // SAFETY: the slice is valid for its length.
            if unsafe { WriteFile(self.0, bytes.as_ptr(), bytes.len().min(MAX_TRANSFER) as u32, &mut len, 0) } == 0 {
                return Err(Failure(GetLastError()));
            }
            bytes = &bytes[len as usize..];
        }
        Ok(())
    }

    pub fn seek_back(&self, bytes: usize) {
        if GetFileType(self.0) == FILE_TYPE_DISK {
            SetFilePointerEx(self.0, -(bytes as i64), None, FILE_CURRENT);
        }
    }
}
