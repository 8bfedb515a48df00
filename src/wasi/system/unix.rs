//! The system calls that neither std nor cap-std offers.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, IoSlice, Write};
pub use std::os::fd::AsFd as Pollable;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::time::Duration;

use cap_std::fs::Dir;
use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::fs::{FileType as HostType, OFlags};
use rustix::io::Errno as HostErrno;

use crate::wasi::abi::{FileType, Interest, Readiness, fdflags};
use crate::wasi::errno::{Errno, Result};

/// Some systems count a timeout in 31 bits of milliseconds.
const LONGEST_POLL: Duration = Duration::from_secs(24 * 60 * 60);

pub const APPENDS_BY_ITSELF: bool = true;

pub fn set_flags(file: &File, new: u32) -> Result {
    let mut wanted = OFlags::empty();
    wanted.set(OFlags::APPEND, new & fdflags::APPEND != 0);
    wanted.set(OFlags::NONBLOCK, new & fdflags::NONBLOCK != 0);
    Ok(rustix::fs::fcntl_setfl(file, wanted).map_err(io::Error::from)?)
}

pub fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
    file.read_at(buffer, offset)
}

pub fn write_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<usize> {
    file.write_at(bytes, offset)
}

/// Reserves blocks, if the file system can.
#[cfg(target_os = "linux")]
pub fn reserve(file: &File, offset: u64, len: u64) -> io::Result<()> {
    match rustix::fs::fallocate(file, rustix::fs::FallocateFlags::empty(), offset, len) {
        Err(HostErrno::OPNOTSUPP) => Ok(()),
        outcome => Ok(outcome?),
    }
}

/// On macOS, rustix's `fallocate` would cut a longer file short.
#[cfg(not(target_os = "linux"))]
pub fn reserve(_: &File, _: u64, _: u64) -> io::Result<()> {
    Ok(())
}

/// Each name but `.` and `..`, with its inode and type. cap-std would open `.` again for this,
/// which takes permission to search the directory.
pub fn entries(readable: Dir) -> io::Result<Vec<(OsString, u64, FileType)>> {
    let mut stream = rustix::fs::Dir::new(readable.into_std_file())?;
    stream.rewind();
    let mut entries = Vec::new();
    for entry in stream {
        let entry = entry?;
        let name = OsStr::from_bytes(entry.file_name().to_bytes());
        let file_type = match entry.file_type() {
            HostType::BlockDevice => FileType::BlockDevice,
            HostType::CharacterDevice => FileType::CharacterDevice,
            HostType::Directory => FileType::Directory,
            HostType::RegularFile => FileType::RegularFile,
            HostType::Socket => FileType::Socket,
            HostType::Symlink => FileType::SymbolicLink,
            HostType::Fifo | HostType::Unknown => FileType::Unknown,
        };
        if name != "." && name != ".." {
            entries.push((name.to_owned(), entry.ino(), file_type));
        }
    }
    Ok(entries)
}

/// Waits until a source is ready or `timeout` has passed. It may return before either.
pub fn poll(
    sources: &[(&dyn Pollable, Interest)],
    timeout: Duration,
) -> io::Result<Vec<Option<Readiness>>> {
    let mut fds: Vec<_> = sources
        .iter()
        .map(|&(source, interest)| poll_fd(source, interest))
        .collect();
    wait(&mut fds, timeout)?;
    let readiness = |(fd, &(source, interest)): (&PollFd, &(&dyn Pollable, Interest))| {
        (!fd.revents().is_empty()).then(|| Readiness {
            bytes: match interest {
                Interest::Read => rustix::io::ioctl_fionread(source).unwrap_or(0),
                Interest::Write => 0,
            },
            hangup: fd.revents().intersects(PollFlags::HUP | PollFlags::ERR),
        })
    };
    Ok(fds.iter().zip(sources).map(readiness).collect())
}

fn poll_fd(source: &dyn Pollable, interest: Interest) -> PollFd<'_> {
    let events = match interest {
        Interest::Read => PollFlags::IN,
        Interest::Write => PollFlags::OUT,
    };
    PollFd::from_borrowed_fd(source.as_fd(), events)
}

/// Whether any became ready.
fn wait(fds: &mut [PollFd], timeout: Duration) -> io::Result<bool> {
    let timeout = Timespec::try_from(timeout.min(LONGEST_POLL)).map_err(io::Error::other)?;
    match rustix::event::poll(fds, Some(&timeout)) {
        Err(HostErrno::INTR) => Ok(false),
        ready => Ok(ready? > 0),
    }
}

/// Reads past Rust's buffer, which would take input that the guest never asked for.
pub fn read_stream(
    stream: &mut impl Pollable,
    buffer: &mut [u8],
    nonblocking: bool,
) -> io::Result<usize> {
    transfer(stream, Interest::Read, nonblocking, || {
        rustix::io::read(&*stream, &mut *buffer)
    })
}

/// Writes past Rust's buffer, which would keep output that the guest was told had failed.
pub fn write_stream(
    stream: &mut (impl Pollable + Write),
    slices: &[IoSlice],
    nonblocking: bool,
) -> io::Result<usize> {
    // What the host has printed comes first.
    stream.flush()?;
    let stream = &*stream;
    transfer(stream, Interest::Write, nonblocking, || {
        // A pipe that is ready is only known to have room for this much.
        let fits = || slices.iter().map(|slice| slice.len()).sum::<usize>() <= libc::PIPE_BUF;
        if !nonblocking
            || fits()
            || HostType::from_raw_mode(rustix::fs::fstat(stream)?.st_mode).is_file()
        {
            return rustix::io::writev(stream, slices);
        }
        rustix::io::write(stream, &slices[0][..slices[0].len().min(libc::PIPE_BUF)])
    })
}

/// Blocks or not as the guest asks, whatever the stream's own `O_NONBLOCK` says. That flag is
/// shared with the shell and other processes, so it is never changed.
fn transfer(
    stream: &dyn Pollable,
    interest: Interest,
    nonblocking: bool,
    mut attempt: impl FnMut() -> rustix::io::Result<usize>,
) -> io::Result<usize> {
    let is_ready = |timeout| wait(&mut [poll_fd(stream, interest)], timeout);
    if nonblocking && !is_ready(Duration::ZERO)? {
        return Err(HostErrno::AGAIN.into());
    }
    loop {
        match attempt() {
            Err(HostErrno::AGAIN) if !nonblocking => is_ready(Duration::MAX)?,
            outcome => return Ok(outcome?),
        };
    }
}

/// A guest runs on one thread, so that thread's time stands for its process's too.
pub fn cpu_time() -> Result<Duration> {
    use rustix::time::{ClockId, clock_gettime};
    Duration::try_from(clock_gettime(ClockId::ThreadCPUTime)).map_err(|_| Errno::OVERFLOW)
}
