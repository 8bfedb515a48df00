//! The process's address space for machine code.
//!
//! Vms share regions small enough that a direct call reaches across one, and take whole blocks.
//!
//! ```text
//! region ->  | a header for each block | block | block | ...
//!              read and write            read and execute, but while being written
//! ```

use core::ops::Range;
use core::sync::atomic::{AtomicPtr, Ordering};
use std::io;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use memmap2::{MmapOptions, MmapRaw};

use super::pages::{address_space_limit, page_size};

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
    map: MmapRaw,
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

/// Makes pages readable, and either writable or executable.
///
/// # Safety
///
/// The pages are the caller's, and no other thread is using them.
pub unsafe fn protect(pages: &Range<usize>, access: libc::c_int) -> io::Result<()> {
    let start = core::ptr::with_exposed_provenance_mut(pages.start);
    // SAFETY: the caller's promise.
    match unsafe { libc::mprotect(start, pages.len(), libc::PROT_READ | access) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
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
        let region: &'static Self = Box::leak(Box::new(Self::new()?));
        Ok(all()
            .last()
            .map_or(&FIRST, |last| &last.next)
            .get_or_init(|| region))
    }

    fn new() -> io::Result<Self> {
        let share = address_space_limit().map_or(u64::MAX, |limit| limit / LIMIT_PARTS);
        let block_bytes = page_size().max(SMALLEST_BLOCK);
        let blocks = (share as usize).clamp(SMALLEST_REGION, LARGEST_REGION) / block_bytes;
        let bytes = blocks * block_bytes;
        let map = MmapRaw::from(MmapOptions::new().len(bytes).no_reserve_swap().map_anon()?);
        let start = map.as_mut_ptr().expose_provenance();
        let code =
            start + (blocks * size_of::<Header>()).next_multiple_of(block_bytes)..start + bytes;
        // SAFETY: the mapping is new.
        unsafe { protect(&code, libc::PROT_EXEC)? };
        let free = code.len() / block_bytes;
        Ok(Self {
            map,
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

    /// All of its code and headers.
    pub fn bounds(&self) -> Range<usize> {
        self.map.as_ptr().addr()..self.code.end
    }

    fn header(&self, block: usize) -> *mut Header {
        self.map.as_mut_ptr().cast::<Header>().wrapping_add(block)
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
        let start = core::ptr::with_exposed_provenance_mut(addresses.start);
        // SAFETY: the caller's promise.
        unsafe { libc::madvise(start, addresses.len(), libc::MADV_DONTNEED) };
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
