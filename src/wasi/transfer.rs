//! Reading, writing and seeking.

use std::io::{self, IoSlice, Read, Seek, SeekFrom, Write};

use super::abi::{FileType, Snapshot, check_offset};
use super::descriptors::Resource;
use super::errno::{Errno, Result};
use super::memory::{Memory, Span};
use super::rights::{FD_READ, FD_SEEK, FD_TELL, FD_WRITE};
use super::{Wasi, system};

/// The most that one read from a stream is spread over several buffers: what a pipe holds.
const SPREAD_BYTES: usize = 1 << 16;

impl Wasi {
    pub(super) fn fd_read(
        &mut self,
        memory: &mut Memory,
        fd: u32,
        buffers: Span,
        out: u32,
    ) -> Result {
        let descriptor = self.descriptors.get_mut(fd, FD_READ)?;
        let nonblocking = descriptor.is_nonblocking();
        let buffers = memory.buffers(buffers)?;
        memory.check(out, 4)?;
        let count = match &mut descriptor.resource {
            Resource::File(open) => {
                let mut file = open.for_reading()?;
                match open.file_type {
                    FileType::RegularFile => scatter(memory, &buffers, |bytes, _| file.read(bytes)),
                    _ => scatter_once(memory, &buffers, |bytes| file.read(bytes)),
                }
            }
            Resource::Input(input) => {
                scatter_once(memory, &buffers, |bytes| input.read(bytes, nonblocking))
            }
            Resource::Directory(_) => Err(Errno::ISDIR),
            Resource::Output(_) => Err(Errno::BADF),
        }?;
        memory.put_size(out, count)
    }

    pub(super) fn fd_write(
        &mut self,
        memory: &mut Memory,
        fd: u32,
        buffers: Span,
        out: u32,
    ) -> Result {
        let descriptor = self.descriptors.get_mut(fd, FD_WRITE)?;
        let nonblocking = descriptor.is_nonblocking();
        let appends = descriptor.flags & super::abi::fdflags::APPEND != 0;
        let buffers = memory.buffers(buffers)?;
        memory.check(out, 4)?;
        let count = match &mut descriptor.resource {
            Resource::File(open) => {
                let mut file = open.for_writing()?;
                if appends && !system::APPENDS_BY_ITSELF {
                    file.seek(SeekFrom::End(0))?;
                }
                gather(memory, &buffers, |slices, _| file.write_vectored(slices))?
            }
            Resource::Output(output) => {
                let count = gather(memory, &buffers, |slices, _| {
                    output.write(slices, nonblocking)
                })?;
                // The guest has its own buffer, and expects what it writes to be seen.
                output.flush()?;
                count
            }
            Resource::Input(_) | Resource::Directory(_) => return Err(Errno::BADF),
        };
        memory.put_size(out, count)
    }

    pub(super) fn fd_pread(
        &self,
        memory: &mut Memory,
        fd: u32,
        buffers: Span,
        offset: u64,
        out: u32,
    ) -> Result {
        let file = match self.descriptors.resource(fd, FD_READ | FD_SEEK)? {
            Resource::Directory(_) => return Err(Errno::ISDIR),
            other => other.seekable_file()?.for_reading()?,
        };
        check_offset(offset)?;
        let buffers = memory.buffers(buffers)?;
        memory.check(out, 4)?;
        let count = scatter(memory, &buffers, |bytes, done| {
            system::read_at(file, bytes, offset + done)
        })?;
        memory.put_size(out, count)
    }

    pub(super) fn fd_pwrite(
        &self,
        memory: &mut Memory,
        fd: u32,
        buffers: Span,
        offset: u64,
        out: u32,
    ) -> Result {
        let resource = self.descriptors.resource(fd, FD_WRITE | FD_SEEK)?;
        let file = resource.seekable_file()?.for_writing()?;
        check_offset(offset)?;
        let buffers = memory.buffers(buffers)?;
        memory.check(out, 4)?;
        let count = gather(memory, &buffers, |slices, done| {
            system::write_at(file, &slices[0], offset + done)
        })?;
        memory.put_size(out, count)
    }

    pub(super) fn fd_seek(
        &self,
        memory: &mut Memory,
        snapshot: Snapshot,
        fd: u32,
        offset: i64,
        whence: u32,
        out: u32,
    ) -> Result {
        use Snapshot::{Preview0, Preview1};
        let from = match (snapshot, whence) {
            (Preview1, 0) | (Preview0, 2) => u64::try_from(offset).ok().map(SeekFrom::Start),
            (Preview1, 1) | (Preview0, 0) => Some(SeekFrom::Current(offset)),
            (Preview1, 2) | (Preview0, 1) => Some(SeekFrom::End(offset)),
            _ => None,
        };
        if from == Some(SeekFrom::Current(0)) {
            return self.fd_tell(memory, fd, out);
        }
        let mut file = &self
            .descriptors
            .resource(fd, FD_SEEK)?
            .seekable_file()?
            .file;
        memory.check(out, 8)?;
        memory.put(out, &file.seek(from.ok_or(Errno::INVAL)?)?.to_le_bytes())
    }

    pub(super) fn fd_tell(&self, memory: &mut Memory, fd: u32, out: u32) -> Result {
        let with = |right| self.descriptors.resource(fd, right);
        let mut file = &with(FD_TELL)
            .or_else(|_| with(FD_SEEK))?
            .seekable_file()?
            .file;
        memory.put(out, &file.stream_position()?.to_le_bytes())
    }
}

/// A guest has no signals, so one of the host's must not fail its call.
fn uninterrupted(mut transfer: impl FnMut() -> io::Result<usize>) -> io::Result<usize> {
    loop {
        match transfer() {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            outcome => return outcome,
        }
    }
}

/// Fills `buffers` in turn, telling `read` how much is done. As in POSIX, an error after some
/// progress is a short count.
fn scatter(
    memory: &mut Memory,
    buffers: &[Span],
    mut read: impl FnMut(&mut [u8], u64) -> io::Result<usize>,
) -> Result<usize> {
    let mut total = 0;
    for &buffer in buffers {
        let count = match memory.fill(buffer, |bytes| uninterrupted(|| read(bytes, total as u64))) {
            Ok(count) => count,
            Err(_) if total > 0 => break,
            Err(errno) => return Err(errno),
        };
        total += count;
        if count < buffer.len as usize {
            break;
        }
    }
    Ok(total)
}

/// Spreads one `read` over `buffers`. A second might block, with data in hand that the guest is
/// waiting for.
fn scatter_once(
    memory: &mut Memory,
    buffers: &[Span],
    mut read: impl FnMut(&mut [u8]) -> io::Result<usize>,
) -> Result<usize> {
    match buffers {
        [] => Ok(0),
        [first, rest @ ..] if rest.is_empty() || first.len as usize >= SPREAD_BYTES => {
            scatter(memory, &[*first], |bytes, _| read(bytes))
        }
        _ => {
            let room: usize = buffers.iter().map(|buffer| buffer.len as usize).sum();
            let mut bytes = vec![0; room.min(SPREAD_BYTES)];
            let count = uninterrupted(|| read(&mut bytes))?;
            let mut rest = &bytes[..count];
            scatter(memory, buffers, |buffer, _| rest.read(buffer))
        }
    }
}

/// Writes all of `buffers`, unless an error cuts it short. `write` gets what is left, which starts
/// with a slice that isn't empty, and how much is done.
fn gather(
    memory: &Memory,
    buffers: &[Span],
    mut write: impl FnMut(&[IoSlice], u64) -> io::Result<usize>,
) -> Result<usize> {
    let mut slices = buffers
        .iter()
        .map(|&buffer| memory.peek(buffer).map(IoSlice::new))
        .collect::<Result<Vec<_>>>()?;
    let mut rest = slices.as_mut_slice();
    let mut total = 0;
    while !rest.is_empty() {
        match uninterrupted(|| write(rest, total as u64)) {
            Ok(0) => break,
            Ok(count) => {
                total += count;
                memory.pay_for(count);
                IoSlice::advance_slices(&mut rest, count);
            }
            Err(_) if total > 0 => break,
            Err(error) => return Err(error.into()),
        }
    }
    Ok(total)
}
