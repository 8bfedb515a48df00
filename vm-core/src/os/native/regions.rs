//! The process's address space for machine code.
//!
//! Vms share regions small enough that a direct call reaches across one, and take whole blocks.
//!
//! ```text
//! region ->  | a header for each block | block | block | ...
//!              read and write            read and execute, but while being written
//! ```
//!
//! On macOS the headers are a mapping apart, since a thread there can't write to a mapping of code while it runs some.

use core::ops::Range;
use core::sync::atomic::{AtomicPtr, Ordering};
use std::io;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use super::pages::Pages;
use crate::os::system::{self, address_space_limit, page_size};

const LARGEST_REGION: usize = 128 << 20;
const SMALLEST_REGION: usize = 1 << 20;
const SMALLEST_BLOCK: usize = 16 << 10;

/// Under a limit on address space, a region takes one part in this many. Since it is always taken,
/// and first, a higher limit never leaves less for anything else.
const LIMIT_PARTS: u64 = 16;

#[repr(C, align(64))]
struct Header {
    /// For the block's owner.
    data: [u64; 7],
    owner: AtomicPtr<()>,
}

/// It is never unmapped, but the pages of its blocks are given back.
pub struct Region {
    /// Their address.
    headers: usize,
    /// The addresses of all its blocks.
    code: Range<usize>,
    block_bytes: usize,
    blocks: Mutex<Blocks>,
    /// The list only grows, so a signal handler can follow it.
    next: OnceLock<&'static Region>,
}

static FIRST: OnceLock<&'static Region> = OnceLock::new();

struct Blocks {
    taken: Vec<bool>,
    free: usize,
    /// No block before this one is free.
    first_free: usize,
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

fn all() -> impl Iterator<Item = &'static Region> {
    core::iter::successors(FIRST.get(), |region| region.next.get()).copied()
}

/// What the block at `address` was taken for, or null. A signal handler may ask.
pub fn owner_of_code(address: usize) -> *const () {
    let region = all().find(|region| region.code.contains(&address));
    region.map_or(core::ptr::null(), |region| {
        let block = (address - region.code.start) / region.block_bytes;
        region.owner(block).load(Ordering::Relaxed)
    })
}

impl Region {
    /// A region with room for a Vm to grow in.
    pub fn roomy() -> io::Result<&'static Self> {
        static ADDING: Mutex<()> = Mutex::new(());
        let _adding = lock(&ADDING);
        let is_roomy = |region: &&Self| {
            let blocks = lock(&region.blocks);
            2 * blocks.free >= blocks.taken.len()
        };
        if let Some(region) = all().find(is_roomy) {
            return Ok(region);
        }
        let region: &'static Self = match Self::new() {
            Ok(region) => Box::leak(Box::new(region)),
            Err(error) if system::is_macos() => return all().next().ok_or(error),
            Err(error) => return Err(error),
        };
        Ok(all()
            .last()
            .map_or(&FIRST, |last| &last.next)
            .get_or_init(|| region))
    }

    fn new() -> io::Result<Self> {
        let share = address_space_limit().map_or(u64::MAX, |limit| limit / LIMIT_PARTS);
        let block_bytes = page_size().max(SMALLEST_BLOCK);
        let blocks = (share as usize).clamp(SMALLEST_REGION, LARGEST_REGION) / block_bytes;
        let header_bytes = (blocks * size_of::<Header>()).next_multiple_of(block_bytes);
        let code_bytes = blocks * block_bytes - header_bytes;
        let near_bytes = if system::is_macos() { 0 } else { code_bytes };
        let mapping = Pages::reserve(header_bytes + near_bytes)
            .and_then(|mut pages| pages.grow(header_bytes).map(|()| pages))
            .ok_or(io::ErrorKind::OutOfMemory)?;
        let headers = mapping.base().expose_provenance();
        let start = match system::is_macos() {
            true => system::map_code(code_bytes)?,
            false => headers + header_bytes,
        };
        let code = start..start + code_bytes;
        if !system::protects_by_thread() {
            // SAFETY: the mapping is new.
            unsafe { system::prepare_for_code(&code)? };
        }
        core::mem::forget(mapping);
        let free = code.len() / block_bytes;
        Ok(Self {
            headers,
            code,
            block_bytes,
            blocks: Mutex::new(Blocks {
                taken: vec![false; free],
                free,
                first_free: 0,
            }),
            next: OnceLock::new(),
        })
    }

    /// All of its code, and its headers if they are beside that.
    pub fn bounds(&self) -> Range<usize> {
        let start = if system::is_macos() {
            self.code.start
        } else {
            self.headers
        };
        start..self.code.end
    }

    fn header(&self, block: usize) -> *mut Header {
        core::ptr::with_exposed_provenance_mut::<Header>(self.headers).wrapping_add(block)
    }

    fn owner(&self, block: usize) -> &AtomicPtr<()> {
        // SAFETY: every block has a header, which starts as zeros and is never unmapped.
        unsafe { &(*self.header(block)).owner }
    }

    /// 56 bytes that are always writable, and belong to whoever has the block at `address`.
    pub fn data_of(&self, address: usize) -> *mut u8 {
        self.header((address - self.code.start) / self.block_bytes)
            .cast()
    }

    /// The addresses of adjacent blocks that hold at least `bytes`.
    pub fn take(&self, bytes: usize, owner: *const ()) -> Option<Range<usize>> {
        let count = bytes.div_ceil(self.block_bytes);
        let Blocks {
            taken,
            free,
            first_free,
        } = &mut *lock(&self.blocks);
        *first_free += taken[*first_free..]
            .iter()
            .take_while(|taken| **taken)
            .count();
        let mut length = 0;
        let end = 1
            + (*first_free..taken.len()).find(|block| {
                length = if taken[*block] { 0 } else { length + 1 };
                length == count
            })?;
        taken[end - count..end].fill(true);
        *free -= count;
        (end - count..end)
            .for_each(|block| self.owner(block).store(owner.cast_mut(), Ordering::Relaxed));
        let address = |block| self.code.start + block * self.block_bytes;
        Some(address(end - count)..address(end))
    }

    /// # Safety
    ///
    /// `take` gave these addresses to the caller, and none of their code will run again.
    pub unsafe fn give_back(&self, addresses: &Range<usize>) {
        // SAFETY: the caller's promise.
        unsafe { system::discard(addresses) };
        let block = |address: usize| (address - self.code.start) / self.block_bytes;
        let given = block(addresses.start)..block(addresses.end);
        given.clone().for_each(|block| {
            self.owner(block)
                .store(core::ptr::null_mut(), Ordering::Relaxed)
        });
        let blocks = &mut *lock(&self.blocks);
        blocks.free += given.len();
        blocks.first_free = blocks.first_free.min(given.start);
        blocks.taken[given].fill(false);
    }
}
