//! The nearest that std and cap-std come to each item of `unix.rs`.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, IoSlice, Read, Seek, SeekFrom, Write};
use std::time::Duration;

use cap_std::fs::Dir;

use crate::wasi::abi::{FileType, Interest, Readiness};
use crate::wasi::errno::{Errno, Result};

pub trait Pollable {}

impl<T> Pollable for T {}

/// A file that Windows has opened for appending can never do anything else, so each write seeks to the end.
pub const APPENDS_BY_ITSELF: bool = false;

/// `NONBLOCK` means nothing to a regular file.
pub fn set_flags(_: &File, _: u32) -> Result {
    Ok(())
}

pub fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
    if offset >= file.metadata()?.len() {
        return Ok(0);
    }
    at_offset(file, offset, |mut file| file.read(buffer))
}

pub fn write_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<usize> {
    at_offset(file, offset, |mut file| file.write(bytes))
}

/// Runs `transfer` at `offset` and puts the file's position back. No one else shares that position.
fn at_offset(
    mut file: &File,
    offset: u64,
    transfer: impl FnOnce(&File) -> io::Result<usize>,
) -> io::Result<usize> {
    let position = file.stream_position()?;
    file.seek(SeekFrom::Start(offset))?;
    let count = transfer(file);
    file.seek(SeekFrom::Start(position))?;
    count
}

pub fn reserve(_: &File, _: u64, _: u64) -> io::Result<()> {
    Ok(())
}

pub fn entries(readable: Dir) -> io::Result<Vec<(OsString, u64, FileType)>> {
    let entries = readable.entries()?;
    entries
        .map(|entry| Ok((entry?.file_name(), 0, FileType::Unknown)))
        .collect()
}

/// Streams block when they are used, so they count as ready.
pub fn poll(
    sources: &[(&dyn Pollable, Interest)],
    _: Duration,
) -> io::Result<Vec<Option<Readiness>>> {
    Ok(vec![Some(Readiness::default()); sources.len()])
}

pub fn read_stream(stream: &mut impl Read, buffer: &mut [u8], _: bool) -> io::Result<usize> {
    stream.read(buffer)
}

pub fn write_stream(stream: &mut impl Write, slices: &[IoSlice], _: bool) -> io::Result<usize> {
    let count = stream.write_vectored(slices)?;
    stream.flush()?;
    Ok(count)
}

pub fn cpu_time() -> Result<Duration> {
    Err(Errno::NOTSUP)
}
