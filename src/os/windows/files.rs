//! Which file a name stands for, and the permissions of new files.

use std::fs::File;
use std::io;
use std::os::windows::ffi::OsStrExt;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::AsRawHandle;
use std::path::Path;
use std::ptr::null_mut;
use windows_sys::Win32::Security::{DACL_SECURITY_INFORMATION, GetFileSecurityW, SetFileSecurityW};
use windows_sys::Win32::Storage::FileSystem::{
    BY_HANDLE_FILE_INFORMATION, FILE_TYPE_DISK, GetFileInformationByHandle, GetFileType,
};

pub const NO_INPUT: &str = "NUL";

pub type Identity = (u64, u64);

pub fn identity(file: &File) -> Option<Identity> {
    let (handle, mut found) = (file.as_raw_handle(), BY_HANDLE_FILE_INFORMATION::default());
    // SAFETY: the handle is open, and the record is of the type that the call fills.
    let is_on_a_disk =
        unsafe { GetFileType(handle) == FILE_TYPE_DISK && GetFileInformationByHandle(handle, &mut found) != 0 };
    let index = u64::from(found.nFileIndexHigh) << 32 | u64::from(found.nFileIndexLow);
    is_on_a_disk.then_some((found.dwVolumeSerialNumber.into(), index))
}

pub fn identity_at(path: &Path) -> Option<Identity> {
    // Opening a pipe would use up its connection. Asking for no access needs no permission.
    identity(&File::options().access_mode(0).open(Some(path).filter(|path| !is_a_stream(path))?).ok()?)
}

/// Devices such as `NUL` and `CON`, and pipes, all have full names that start so.
pub fn is_a_stream(path: &Path) -> bool {
    std::path::absolute(path).is_ok_and(|full| full.as_os_str().as_encoded_bytes().starts_with(br"\\.\"))
}

/// A new file inherits its folder's permissions.
pub fn permit_as_usual(_builder: &mut tempfile::Builder, _executable: bool) {}

/// Copies the access list. A file system without such lists has nothing to copy.
pub fn inherit_permissions(_file: &File, name: &Path, old: &Path) -> io::Result<()> {
    let [name, old] = [name, old].map(|path| Vec::from_iter(path.as_os_str().encode_wide().chain([0])));
    let mut len = 0;
    // SAFETY: the name ends with a zero, and with no room the call only gives the length.
    unsafe { GetFileSecurityW(old.as_ptr(), DACL_SECURITY_INFORMATION, null_mut(), 0, &mut len) };
    let mut room = vec![0_u64; (len as usize).div_ceil(8)];
    let descriptor = room.as_mut_ptr().cast();
    // SAFETY: both names end with a zero, and the descriptor has room for `len` bytes, which the first call fills.
    let is_copied = len == 0
        || unsafe {
            GetFileSecurityW(old.as_ptr(), DACL_SECURITY_INFORMATION, descriptor, len, &mut len) != 0
                && SetFileSecurityW(name.as_ptr(), DACL_SECURITY_INFORMATION, descriptor) != 0
        };
    if is_copied { Ok(()) } else { Err(io::Error::last_os_error()) }
}
