//! One Vm's machine code, which never moves and is never writable and executable at once.

use core::ops::Range;
use std::collections::BTreeMap;
use std::io;
use std::sync::LazyLock;

use vm_codegen::layout::ALIGNMENT;

use super::pages::Pages;
use super::regions::Region;
use crate::os::system::{self, Access, page_size, protect};

/// A Vm's share of the region doubles until it grows by this much at a time.
const LARGEST_STEP: usize = 1 << 20;

/// Pages this near to writable ones are opened with them, to save system calls.
const NEARBY_BYTES: usize = 128 << 10;

pub struct CodeMemory {
    region: &'static Region,
    owner: *const (),
    data: *mut u8,
    blocks: Vec<Range<usize>>,
    unused: Range<usize>,
    /// The end of each run of freed bytes, by its start. None touches another.
    holes: BTreeMap<usize, usize>,
    used: usize,
    limit: usize,
    writable: Vec<Range<usize>>,
}

impl CodeMemory {
    /// Why there can be no machine code, if the system gives no reason to hope for any.
    pub fn obstacle() -> Option<&'static str> {
        static OBSTACLE: LazyLock<Option<&str>> = LazyLock::new(|| {
            Region::roomy().err().map(|error| match error.kind() {
                io::ErrorKind::OutOfMemory => "there is no address space left for machine code",
                _ => "the system refuses executable memory",
            })
        });
        *OBSTACLE
    }

    /// Checks, on a page that nothing needs, that the system still lets written pages become
    /// executable. Except on macOS, a process can give that right up at any time.
    pub fn check_sealable() -> io::Result<()> {
        if system::is_macos() {
            return Ok(());
        }
        // The pages around it keep the system from joining it to a neighbour each time.
        static PAGE: LazyLock<Option<usize>> = LazyLock::new(|| {
            let pages = core::mem::ManuallyDrop::new(Pages::reserve(3 * page_size())?);
            Some(pages.base().expose_provenance() + page_size())
        });
        let start = PAGE.ok_or(io::ErrorKind::OutOfMemory)?;
        let page = start..start + page_size();
        // SAFETY: nothing reads, writes or runs the page.
        unsafe { protect(&page, Access::Write).and_then(|()| protect(&page, Access::Execute)) }
            .map_err(refusal)
    }

    /// Memory without a limit, for which `owner_of_code` gives `owner`.
    pub fn new(owner: *const ()) -> io::Result<Self> {
        let mut memory = Self {
            region: Region::roomy().map_err(refusal)?,
            owner,
            data: core::ptr::null_mut(),
            blocks: Vec::new(),
            unused: 0..0,
            holes: BTreeMap::new(),
            used: 0,
            limit: usize::MAX,
            writable: Vec::new(),
        };
        memory.grow(1)?;
        memory.data = memory.region.data_of(memory.unused.start);
        Ok(memory)
    }

    /// Seals what has been written for good: its pages are never opened again. From here on at
    /// most `limit` bytes can be reserved.
    pub fn finish_fixed_part(&mut self, limit: usize) -> io::Result<()> {
        self.unused.start = self.unused.start.next_multiple_of(page_size());
        (self.used, self.limit) = (0, limit);
        self.seal()
    }

    /// All code of this Vm lies within this.
    pub fn region(&self) -> Range<usize> {
        self.region.bounds()
    }

    /// 56 bytes of this Vm's own that are always writable.
    #[inline]
    pub fn nearby_data(&self) -> *mut u8 {
        self.data
    }

    fn grow(&mut self, bytes: usize) -> io::Result<()> {
        let added = self
            .region
            .take(bytes.max(self.used.min(LARGEST_STEP)), self.owner);
        let added = added.ok_or_else(|| io::Error::other("code memory is full"))?;
        match self
            .blocks
            .last_mut()
            .filter(|last| last.end == added.start)
        {
            Some(last) => (last.end, self.unused.end) = (added.end, added.end),
            None => {
                self.blocks.push(added.clone());
                self.unused = added;
            }
        }
        Ok(())
    }

    /// The address of `bytes` bytes that are not yet written, at the alignment that code wants.
    pub fn reserve(&mut self, bytes: usize) -> io::Result<usize> {
        if bytes > self.limit.saturating_sub(self.used) {
            return Err(io::Error::other(format!(
                "code memory is limited to {} bytes",
                self.limit
            )));
        }
        let bytes = bytes.next_multiple_of(ALIGNMENT);
        if let Some((&start, &end)) = self
            .holes
            .iter()
            .find(|(start, end)| **start + bytes <= **end)
        {
            self.holes.remove(&start);
            self.holes
                .extend((start + bytes < end).then_some((start + bytes, end)));
            self.used += bytes;
            return Ok(start);
        }
        if self.unused.start + bytes > self.unused.end {
            self.grow(bytes)?;
        }
        let start = self.unused.start;
        (self.unused.start, self.used) = (start + bytes, self.used + bytes);
        Ok(start)
    }

    /// Takes back what `reserve` gave. None of it will run again.
    pub fn free(&mut self, Range { mut start, end }: Range<usize>) {
        let mut end = end.next_multiple_of(ALIGNMENT);
        self.used -= end - start;
        // Code must lie within one block, and two of those may touch.
        let is_inside = |address: usize| !self.blocks.iter().any(|block| block.start == address);
        if is_inside(end) {
            end = self.holes.remove(&end).unwrap_or(end);
        }
        if let Some((&before, _)) = self
            .holes
            .range(..start)
            .next_back()
            .filter(|(_, end)| **end == start && is_inside(start))
        {
            start = before;
        }
        self.holes.insert(start, end);
    }

    /// Writes over reserved bytes. No code may run until `seal`.
    pub fn write(&mut self, address: usize, bytes: &[u8]) -> io::Result<()> {
        let (range, start) = (
            address..address + bytes.len(),
            core::ptr::with_exposed_provenance_mut::<u8>(address),
        );
        // SAFETY: the bytes are this Vm's, which is not running them. They are writable when they are copied.
        unsafe {
            let copy = || start.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            if system::protects_by_thread() {
                system::write_by_thread(&range, copy).map_err(refusal)?;
            } else {
                self.open(range)?;
                copy();
            }
            system::flush_instructions(core::slice::from_raw_parts(start, bytes.len()));
        }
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
        // SAFETY: the pages are this Vm's, which runs on one thread.
        unsafe { protect(&pages, Access::Write) }.map_err(refusal)
    }

    /// Whether all of the code can run.
    #[inline]
    pub fn is_sealed(&self) -> bool {
        self.writable.is_empty()
    }

    /// Makes all that has been written executable. After a failure, so is none of the code that
    /// shares a page with it.
    pub fn seal(&mut self) -> io::Result<()> {
        while let Some(pages) = self.writable.last() {
            // SAFETY: as in `open`.
            unsafe { protect(pages, Access::Execute) }.map_err(refusal)?;
            self.writable.pop();
        }
        Self::prepare_thread();
        Ok(())
    }

    /// Drops what this thread's CPU may have fetched before code was written, by whichever thread.
    #[inline]
    pub fn prepare_thread() {
        dynasmrt::cache_control::prepare_for_execution(&[]);
    }
}

fn refusal(error: io::Error) -> io::Error {
    io::Error::other(format!("the system refuses executable memory: {error}"))
}

impl Drop for CodeMemory {
    fn drop(&mut self) {
        // Pages that stay writable do no harm: their next owner seals them before they run.
        _ = self.seal();
        for blocks in &self.blocks {
            // SAFETY: the blocks are this Vm's, and none of its code will run again.
            unsafe { self.region.give_back(blocks) };
        }
    }
}
