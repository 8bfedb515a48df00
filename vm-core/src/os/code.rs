//! Memory for machine code, which never moves and is never writable and executable at once.
//!
//! Vms share regions small enough that a direct call reaches across one, and take whole pages.
//!
//! ```text
//! region ->  | a little data for each block | block | block | ...
//!              read and write                 read and execute, but while being written
//! ```

use core::ops::Range;
use std::io;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use memmap2::{MmapOptions, MmapRaw};

use super::page_size;

const REGION_BYTES: usize = 128 << 20;
const SMALLEST_BLOCK: usize = 16 << 10;
const DATA_PER_BLOCK: usize = 64;
const DATA_BYTES: usize = REGION_BYTES / SMALLEST_BLOCK * DATA_PER_BLOCK;

/// A Vm's share of the region doubles until it grows by this much at a time.
const LARGEST_STEP: usize = 1 << 20;

/// Pages this near to writable ones are opened with them, to save system calls.
const NEARBY_BYTES: usize = 128 << 10;

/// Regions are never unmapped, but the pages of a Vm's blocks are given back.
static REGIONS: Mutex<Vec<Region>> = Mutex::new(Vec::new());

struct Region {
    map: MmapRaw,
    taken: Vec<bool>,
    free_blocks: usize,
    /// No block before this one is free.
    first_free: usize,
}

fn regions() -> MutexGuard<'static, Vec<Region>> {
    REGIONS.lock().unwrap_or_else(PoisonError::into_inner)
}

fn block_bytes() -> usize {
    page_size().max(SMALLEST_BLOCK)
}

fn protect(pages: &Range<usize>, access: libc::c_int) -> io::Result<()> {
    let start = core::ptr::with_exposed_provenance_mut(pages.start);
    // SAFETY: the pages are a region's, and only the Vm that asks can be running code in them.
    let status = unsafe { libc::mprotect(start, pages.len(), libc::PROT_READ | access) };
    if status == 0 {
        Ok(())
    } else {
        Err(io::Error::last_os_error())
    }
}

impl Region {
    fn new() -> io::Result<Self> {
        let map = MmapRaw::from(
            MmapOptions::new()
                .len(REGION_BYTES)
                .no_reserve_swap()
                .map_anon()?,
        );
        let start = map.as_mut_ptr().expose_provenance();
        protect(&(start + DATA_BYTES..start + REGION_BYTES), libc::PROT_EXEC)?;
        let free_blocks = (REGION_BYTES - DATA_BYTES) / block_bytes();
        Ok(Self {
            map,
            taken: vec![false; free_blocks],
            free_blocks,
            first_free: 0,
        })
    }

    /// The index of a region with room for a Vm to grow in.
    fn roomy(regions: &mut Vec<Region>) -> io::Result<usize> {
        if let Some(index) = regions
            .iter()
            .position(|region| 2 * region.free_blocks >= region.taken.len())
        {
            return Ok(index);
        }
        regions.push(Region::new()?);
        Ok(regions.len() - 1)
    }

    fn take(&mut self, count: usize) -> Option<Range<usize>> {
        self.first_free += self.taken[self.first_free..]
            .iter()
            .take_while(|taken| **taken)
            .count();
        let mut length = 0;
        let last = (self.first_free..self.taken.len()).find(|block| {
            length = if self.taken[*block] { 0 } else { length + 1 };
            length == count
        })?;
        let blocks = last + 1 - count..last + 1;
        self.taken[blocks.clone()].fill(true);
        self.free_blocks -= count;
        Some(blocks)
    }
}

/// One Vm's code.
pub struct CodeMemory {
    region: usize,
    start: usize,
    data: usize,
    blocks: Vec<Range<usize>>,
    unused: Range<usize>,
    used: usize,
    limit: usize,
    writable: Vec<Range<usize>>,
}

impl CodeMemory {
    /// Whether the system allows executable memory.
    pub fn is_permitted() -> bool {
        static PERMITTED: LazyLock<bool> = LazyLock::new(|| Region::roomy(&mut regions()).is_ok());
        *PERMITTED
    }

    pub fn new(limit: usize) -> io::Result<Self> {
        let (region, start) = {
            let mut regions = regions();
            let region = Region::roomy(&mut regions)?;
            (region, regions[region].map.as_ptr().addr())
        };
        let (blocks, writable) = Default::default();
        let mut memory = Self {
            region,
            start,
            data: 0,
            blocks,
            unused: 0..0,
            used: 0,
            limit,
            writable,
        };
        memory.grow(1)?;
        memory.data = start + memory.blocks[0].start * DATA_PER_BLOCK;
        Ok(memory)
    }

    /// All code of this Vm, and its nearby data, lie within this.
    pub fn region(&self) -> Range<usize> {
        self.start..self.start + REGION_BYTES
    }

    /// 64 bytes of this Vm's own that are always writable.
    #[inline]
    pub fn nearby_data(&self) -> *mut u8 {
        core::ptr::with_exposed_provenance_mut(self.data)
    }

    fn addresses(&self, blocks: &Range<usize>) -> Range<usize> {
        let address = |block| self.start + DATA_BYTES + block * block_bytes();
        address(blocks.start)..address(blocks.end)
    }

    fn grow(&mut self, bytes: usize) -> io::Result<()> {
        let count = bytes
            .max(self.used.min(LARGEST_STEP))
            .div_ceil(block_bytes());
        let blocks = regions()[self.region]
            .take(count)
            .ok_or_else(|| io::Error::other("code memory is full"))?;
        let added = self.addresses(&blocks);
        match self
            .blocks
            .last_mut()
            .filter(|last| last.end == blocks.start)
        {
            Some(last) => (last.end, self.unused.end) = (blocks.end, added.end),
            None => {
                self.blocks.push(blocks);
                self.unused = added;
            }
        }
        Ok(())
    }

    /// The address of `bytes` bytes that are not yet written. `alignment` is at most a page.
    pub fn reserve(&mut self, bytes: usize, alignment: usize) -> io::Result<usize> {
        if bytes > self.limit - self.used {
            return Err(io::Error::other(format!(
                "code memory is limited to {} bytes",
                self.limit
            )));
        }
        if self.unused.start.next_multiple_of(alignment) + bytes > self.unused.end {
            self.grow(bytes)?;
        }
        let start = self.unused.start.next_multiple_of(alignment);
        (self.unused.start, self.used) = (start + bytes, self.used + bytes);
        Ok(start)
    }

    /// Writes over reserved bytes. No code may run until `seal`.
    pub fn write(&mut self, address: usize, bytes: &[u8]) -> io::Result<()> {
        self.open(address..address + bytes.len())?;
        // SAFETY: the bytes are this Vm's and now writable, and nothing else refers to them.
        let code = unsafe {
            core::slice::from_raw_parts_mut(
                core::ptr::with_exposed_provenance_mut(address),
                bytes.len(),
            )
        };
        code.copy_from_slice(bytes);
        dynasmrt::cache_control::synchronize_icache(code);
        Ok(())
    }

    fn open(&mut self, bytes: Range<usize>) -> io::Result<()> {
        if self
            .writable
            .iter()
            .any(|open| open.start <= bytes.start && bytes.end <= open.end)
        {
            return Ok(());
        }
        let mut pages =
            bytes.start / page_size() * page_size()..bytes.end.next_multiple_of(page_size());
        let owned = self
            .blocks
            .iter()
            .map(|blocks| self.addresses(blocks))
            .find(|owned| owned.contains(&bytes.start));
        let owned = owned
            .filter(|owned| bytes.end <= owned.end)
            .expect("the bytes were reserved");
        self.writable.retain(|open| {
            let is_near =
                open.start <= pages.end + NEARBY_BYTES && pages.start <= open.end + NEARBY_BYTES;
            let merges = is_near && owned.contains(&open.start);
            if merges {
                pages = pages.start.min(open.start)..pages.end.max(open.end);
            }
            !merges
        });
        self.writable.push(pages.clone());
        protect(&pages, libc::PROT_WRITE).inspect_err(|_| self.seal())
    }

    /// Makes all that has been written executable.
    #[inline]
    pub fn seal(&mut self) {
        while let Some(pages) = self.writable.pop() {
            // This only joins mappings, so it needs nothing that the system could have run out of.
            protect(&pages, libc::PROT_EXEC).expect("pages that were executable can be again");
        }
        dynasmrt::cache_control::prepare_for_execution(&[]);
    }
}

impl Drop for CodeMemory {
    fn drop(&mut self) {
        self.seal();
        for blocks in &self.blocks {
            let pages = self.addresses(blocks);
            // SAFETY: the pages are this Vm's, and none of its code will run again.
            unsafe {
                libc::madvise(
                    core::ptr::with_exposed_provenance_mut(pages.start),
                    pages.len(),
                    libc::MADV_DONTNEED,
                )
            };
            let region = &mut regions()[self.region];
            region.taken[blocks.clone()].fill(false);
            region.free_blocks += blocks.len();
            region.first_free = region.first_free.min(blocks.start);
        }
    }
}
