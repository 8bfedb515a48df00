//! Checked access to the guest's memory: a pointer outside it is `EFAULT`.

use std::cell::Cell;
use std::io;
use std::ops::Range;

use super::errno::{Errno, Result};

/// Linux's `IOV_MAX` and `PATH_MAX`.
const MAX_BUFFERS: u32 = 1024;
const MAX_PATH_BYTES: u32 = 4096;

/// A stretch of guest memory that has not been checked yet.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub at: u32,
    pub len: u32,
}

pub(super) struct Memory<'a> {
    bytes: &'a mut [u8],
    touched: Cell<u64>,
}

impl<'a> Memory<'a> {
    pub fn new(bytes: &'a mut [u8]) -> Self {
        Self {
            bytes,
            touched: Cell::new(0),
        }
    }

    /// How many bytes the call has read or written, which is what it pays fuel for.
    pub fn touched(&self) -> u64 {
        self.touched.get()
    }

    /// Calls check where their result goes before they do anything that can't be undone.
    pub fn check(&self, at: u32, len: u32) -> Result<Range<usize>> {
        let start = at as usize;
        match start.checked_add(len as usize) {
            Some(end) if end <= self.bytes.len() => Ok(start..end),
            _ => Err(Errno::FAULT),
        }
    }

    pub fn pay_for(&self, bytes: usize) {
        self.touched.set(self.touched() + bytes as u64);
    }

    /// Like `get`, for a call that pays afterwards for the part that it used.
    pub fn peek(&self, span: Span) -> Result<&[u8]> {
        Ok(&self.bytes[self.check(span.at, span.len)?])
    }

    fn touch(&self, span: Span) -> Result<Range<usize>> {
        let range = self.check(span.at, span.len)?;
        self.pay_for(span.len as usize);
        Ok(range)
    }

    pub fn get(&self, span: Span) -> Result<&[u8]> {
        Ok(&self.bytes[self.touch(span)?])
    }

    pub fn get_mut(&mut self, span: Span) -> Result<&mut [u8]> {
        let range = self.touch(span)?;
        Ok(&mut self.bytes[range])
    }

    /// Lets `read` fill the start of `span`, and gives its count. Only that much is paid for.
    pub fn fill(
        &mut self,
        span: Span,
        read: impl FnOnce(&mut [u8]) -> io::Result<usize>,
    ) -> Result<usize> {
        let range = self.check(span.at, span.len)?;
        let count = read(&mut self.bytes[range])?;
        self.pay_for(count);
        Ok(count)
    }

    pub fn put(&mut self, at: u32, bytes: &[u8]) -> Result {
        let len = u32::try_from(bytes.len()).map_err(|_| Errno::FAULT)?;
        self.get_mut(Span { at, len })?.copy_from_slice(bytes);
        Ok(())
    }

    pub fn put_size(&mut self, at: u32, size: usize) -> Result {
        let size = u32::try_from(size).map_err(|_| Errno::OVERFLOW)?;
        self.put(at, &size.to_le_bytes())
    }

    /// Writes as much of `bytes` as fits `buffer`, and stores at `used` how much that was.
    pub fn put_truncated(&mut self, buffer: Span, bytes: &[u8], used: u32) -> Result {
        self.check(buffer.at, buffer.len)?;
        let len = bytes.len().min(buffer.len as usize);
        self.put(buffer.at, &bytes[..len])?;
        self.put_size(used, len)
    }

    /// An array of `count` structures of `N` bytes each.
    fn records<const N: usize>(&self, at: u32, count: u32) -> Result<&[[u8; N]]> {
        let len = count.checked_mul(N as u32).ok_or(Errno::FAULT)?;
        Ok(self.get(Span { at, len })?.as_chunks().0)
    }

    pub fn path(&self, span: Span) -> Result<&str> {
        if span.len > MAX_PATH_BYTES {
            return Err(Errno::NAMETOOLONG);
        }
        str::from_utf8(self.get(span)?).map_err(|_| Errno::ILSEQ)
    }

    /// The non-empty buffers of an `iovec` array. They are in bounds, and their total fits 32 bits.
    pub fn buffers(&self, array: Span) -> Result<Vec<Span>> {
        if array.len > MAX_BUFFERS {
            return Err(Errno::INVAL);
        }
        let mut total = 0_u32;
        let mut buffers = Vec::new();
        for record in self.records::<8>(array.at, array.len)? {
            let at = u32::from_le_bytes(field(record, 0));
            let len = u32::from_le_bytes(field(record, 4));
            if len > 0 {
                self.check(at, len)?;
                total = total.checked_add(len).ok_or(Errno::INVAL)?;
                buffers.push(Span { at, len });
            }
        }
        Ok(buffers)
    }
}

/// The field at `offset` of a structure.
pub(super) fn field<const N: usize>(record: &[u8], offset: usize) -> [u8; N] {
    std::array::from_fn(|i| record[offset + i])
}

/// A structure in which every field, with its padding, takes one 64-bit word.
pub(super) fn record<const N: usize>(words: [u64; N]) -> Vec<u8> {
    words.into_iter().flat_map(u64::to_le_bytes).collect()
}
