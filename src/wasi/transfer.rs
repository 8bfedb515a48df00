//! Reading, writing and seeking.

use std::io::{self, IoSlice, Read, Seek, SeekFrom, Write};

use cap_std::fs::File;

use super::Wasi;
use super::descriptors::Descriptor;
use super::errno::{Errno, Result};
use super::memory::{Memory, Span};

impl Wasi {
    pub(super) fn fd_read(
        &mut self,
        memory: &mut Memory,
        fd: u32,
        buffers: Span,
        out: u32,
    ) -> Result {
        let mut buffers = memory.buffers(buffers)?;
        memory.check(out, 4)?;
        let reader: &mut dyn Read = match self.descriptors.get_mut(fd)? {
            Descriptor::File(file) => file.for_reading()?,
            Descriptor::Input(stream) => {
                // A second read might block, with data in hand that the guest is waiting for.
                buffers.truncate(1);
                &mut stream.io
            }
            Descriptor::Directory(_) => return Err(Errno::ISDIR),
            Descriptor::Output(_) => return Err(Errno::BADF),
        };
        let count = scatter(reader, memory, &buffers)?;
        memory.put_size(out, count)
    }

    pub(super) fn fd_write(
        &mut self,
        memory: &mut Memory,
        fd: u32,
        buffers: Span,
        out: u32,
    ) -> Result {
        let buffers = memory.buffers(buffers)?;
        memory.check(out, 4)?;
        let writer: &mut dyn Write = match self.descriptors.get_mut(fd)? {
            Descriptor::File(file) => file.for_writing()?,
            Descriptor::Output(stream) => &mut stream.io,
            Descriptor::Input(_) | Descriptor::Directory(_) => return Err(Errno::BADF),
        };
        let count = gather(writer, memory, &buffers)?;
        memory.put_size(out, count)
    }

    pub(super) fn fd_pread(
        &mut self,
        memory: &mut Memory,
        fd: u32,
        buffers: Span,
        offset: u64,
        out: u32,
    ) -> Result {
        let buffers = memory.buffers(buffers)?;
        let file = self.descriptors.file(fd)?.for_reading()?;
        let count = at_offset(file, offset, |file| scatter(file, memory, &buffers))?;
        memory.put_size(out, count)
    }

    pub(super) fn fd_pwrite(
        &mut self,
        memory: &mut Memory,
        fd: u32,
        buffers: Span,
        offset: u64,
        out: u32,
    ) -> Result {
        let buffers = memory.buffers(buffers)?;
        memory.check(out, 4)?;
        let file = self.descriptors.file(fd)?.for_writing()?;
        let count = at_offset(file, offset, |file| gather(file, memory, &buffers))?;
        memory.put_size(out, count)
    }

    pub(super) fn fd_seek(
        &mut self,
        memory: &mut Memory,
        fd: u32,
        offset: i64,
        whence: u32,
        out: u32,
    ) -> Result {
        memory.check(out, 8)?;
        let from = match whence {
            0 => SeekFrom::Start(u64::try_from(offset).map_err(|_| Errno::INVAL)?),
            1 => SeekFrom::Current(offset),
            2 => SeekFrom::End(offset),
            _ => return Err(Errno::INVAL),
        };
        let position = self.descriptors.file(fd)?.file.seek(from)?;
        memory.put(out, &position.to_le_bytes())
    }

    pub(super) fn fd_tell(&mut self, memory: &mut Memory, fd: u32, out: u32) -> Result {
        let position = self.descriptors.file(fd)?.file.stream_position()?;
        memory.put(out, &position.to_le_bytes())
    }
}

/// Runs `transfer` at `offset` and puts the file's position back. No one else shares that position.
fn at_offset(
    file: &mut File,
    offset: u64,
    transfer: impl FnOnce(&mut File) -> Result<usize>,
) -> Result<usize> {
    let position = file.stream_position()?;
    file.seek(SeekFrom::Start(offset))?;
    let count = transfer(file);
    file.seek(SeekFrom::Start(position))?;
    count
}

/// Fills `buffers` in turn. As in POSIX, an error after some progress is a short count.
fn scatter(reader: &mut dyn Read, memory: &mut Memory, buffers: &[Span]) -> Result<usize> {
    let mut total = 0;
    for &buffer in buffers {
        let count = match memory.fill(buffer, |bytes| reader.read(bytes)) {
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

/// Writes all of `buffers`, unless an error cuts it short.
fn gather(writer: &mut dyn Write, memory: &Memory, buffers: &[Span]) -> Result<usize> {
    let mut slices = buffers
        .iter()
        .map(|&buffer| memory.get(buffer).map(IoSlice::new))
        .collect::<Result<Vec<_>>>()?;
    let mut rest = slices.as_mut_slice();
    let mut total = 0;
    while !rest.is_empty() {
        match writer.write_vectored(rest) {
            Ok(0) => break,
            Ok(count) => {
                total += count;
                IoSlice::advance_slices(&mut rest, count);
            }
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(_) if total > 0 => break,
            Err(error) => return Err(error.into()),
        }
    }
    // The guest has its own buffer, and expects what it writes to be seen.
    writer.flush()?;
    Ok(total)
}
