//! Runs a child process and measures its peak resident memory.

use std::io;
use std::process::{Child, ExitStatus};

/// Call this before starting a child. On Linux, a child inherits its parent's peak.
pub fn reset() -> io::Result<()> {
    // The new peak is what is resident now, so first return the memory that glibc has kept.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: The call only releases memory that is already free.
    unsafe {
        libc::malloc_trim(0);
    }
    if cfg!(target_os = "linux") { std::fs::write("/proc/self/clear_refs", "5") } else { Ok(()) }
}

/// Waits for `child`, and returns its status and its peak in bytes.
#[cfg(unix)]
pub fn wait(child: Child) -> io::Result<(ExitStatus, u64)> {
    use std::os::unix::process::ExitStatusExt;

    const UNIT: u64 = if cfg!(target_vendor = "apple") { 1 } else { 1024 };
    let mut status = 0;
    // SAFETY: `rusage` holds only integers, so all zeros is a valid value.
    let mut usage = unsafe { std::mem::zeroed() };
    // SAFETY: The process ID is that of our own child, which nothing has waited for yet, and both
    // pointers are to local variables.
    if unsafe { libc::wait4(child.id() as libc::pid_t, &mut status, 0, &mut usage) } < 0 {
        return Err(io::Error::last_os_error());
    }
    Ok((ExitStatus::from_raw(status), usage.ru_maxrss as u64 * UNIT))
}

/// Waits for `child`, and returns its status and its peak in bytes.
#[cfg(windows)]
pub fn wait(mut child: Child) -> io::Result<(ExitStatus, u64)> {
    use std::os::windows::io::AsRawHandle;

    use windows_sys::Win32::System::ProcessStatus::{
        GetProcessMemoryInfo, PROCESS_MEMORY_COUNTERS,
    };

    let status = child.wait()?;
    let mut counters = PROCESS_MEMORY_COUNTERS::default();
    let size = size_of_val(&counters) as u32;
    // SAFETY: `child` keeps the handle open after the process has ended, and `size` is the size of
    // `counters`.
    if unsafe { GetProcessMemoryInfo(child.as_raw_handle(), &mut counters, size) } == 0 {
        return Err(io::Error::last_os_error());
    }
    Ok((status, counters.PeakWorkingSetSize as u64))
}
