//! Memory for objects that need no destructor. Nothing moves.
//!
//! A small object is a cell of a block, all of whose cells have one size. A block starts with a mark
//! bit for each word. Marks stay set until a major collection, so a marked object is old. There is no
//! sweep: the allocator takes the runs of cells between the marks.

use std::alloc::{self, Layout};
use std::mem;
use std::ops::Range;
use std::ptr::{self, NonNull};

/// Anything larger comes from the system's allocator.
pub const MAX_SMALL: usize = 4096;
pub const BLOCK: usize = 32 << 10;
const BLOCKS_IN_CHUNK: usize = 32;
const CHUNK: Layout = match Layout::from_size_align(BLOCK * BLOCKS_IN_CHUNK, BLOCK) {
    Ok(layout) => layout,
    Err(_) => panic!("the alignment is a power of two"),
};
/// A run is zeroed when it is taken, and should still be in the cache when it is used.
const LONGEST_RUN: usize = 4 << 10;
const CLASSES: usize = 39;
/// Between two looks at `Run::is_due`, a row allocates one object of its class, and an exit up to 16.
const RESERVED_BLOCKS: usize = CLASSES + 16;

const SIZES: [u16; CLASSES] = {
    let (mut sizes, mut class) = ([16u16; CLASSES], 1);
    while class < CLASSES {
        let last = sizes[class - 1];
        sizes[class] = last
            + if last < 128 {
                8
            } else if last < 256 {
                16
            } else {
                1 << (last.ilog2() - 2)
            };
        class += 1;
    }
    assert!(sizes[CLASSES - 1] as usize == MAX_SMALL);
    sizes
};

static CLASS_OF_WORDS: [u8; MAX_SMALL / 8 + 1] = {
    let (mut classes, mut words, mut class) = ([0; MAX_SMALL / 8 + 1], 0, 0);
    while words < classes.len() {
        class += (words * 8 > SIZES[class] as usize) as usize;
        classes[words] = class as u8;
        words += 1;
    }
    classes
};

#[inline]
pub const fn class_of(bytes: usize) -> u8 {
    CLASS_OF_WORDS[bytes.div_ceil(8)]
}

#[inline]
pub fn size_of_class(class: u8) -> usize {
    SIZES[usize::from(class)].into()
}

/// Free cells of one class, which are zero.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Run {
    pub next: usize,
    pub end: usize,
    /// The row that next allocates from it must first let the host collect, or run finalizers.
    pub is_due: bool,
}

#[repr(C, align(16))]
struct Block {
    marks: [u64; BLOCK / 8 / 64],
    cell_bytes: u32,
    marked_bytes: u32,
    class: u8,
}

#[repr(C, align(16))]
struct Large {
    bytes: usize,
    /// Its position in `Blocks::large`.
    place: u32,
    is_marked: bool,
}

#[derive(Default)]
struct Class {
    /// From where the search for a run goes on, to the end of that block's cells.
    rest: Range<usize>,
    with_room: Vec<*mut Block>,
}

pub struct Blocks {
    /// Compiled code reaches them too, so they stay behind a raw pointer.
    runs: NonNull<[Run; CLASSES]>,
    classes: [Class; CLASSES],
    /// Those that may have young objects.
    in_use: Vec<*mut Block>,
    full: Vec<*mut Block>,
    free: Vec<*mut Block>,
    chunks: Vec<*mut u8>,
    large: Vec<*mut Large>,
    /// The size of what is marked, and of what has been handed out since the last collection.
    pub old_bytes: usize,
    pub young_bytes: usize,
    /// Makes each run one cell, so that every allocation asks for more.
    pub is_frugal: bool,
}

fn block_of<T>(object: *mut T) -> *mut Block {
    object.map_addr(|address| address & !(BLOCK - 1)).cast()
}

fn large_layout(bytes: usize) -> Option<Layout> {
    Layout::from_size_align(bytes.checked_add(size_of::<Large>())?, align_of::<Large>()).ok()
}

/// The size of the cell that holds a small object.
///
/// # Safety
///
/// The object is live.
#[inline]
pub unsafe fn cell_bytes<T>(object: *mut T) -> usize {
    // SAFETY: a small object is in a block.
    unsafe { (*block_of(object)).cell_bytes as usize }
}

/// # Safety
///
/// The object was allocated with this size, or with any if it is small, and its memory has not been used again.
#[inline]
pub unsafe fn is_marked<T>(object: *mut T, bytes: usize) -> bool {
    let word = object.addr() % BLOCK / 8;
    // SAFETY: its size tells which header it has.
    unsafe {
        match bytes > MAX_SMALL {
            true => (*object.cast::<Large>().sub(1)).is_marked,
            false => (*block_of(object)).marks[word / 64] >> (word % 64) & 1 != 0,
        }
    }
}

impl Blocks {
    pub fn new() -> Self {
        Self {
            runs: NonNull::from(Box::leak(Box::new([Run::default(); CLASSES]))),
            classes: std::array::from_fn(|_| Class::default()),
            in_use: Vec::new(),
            full: Vec::new(),
            free: Vec::new(),
            chunks: Vec::new(),
            large: Vec::new(),
            old_bytes: 0,
            young_bytes: 0,
            is_frugal: false,
        }
    }

    pub fn runs(&self) -> *mut Run {
        self.runs.as_ptr().cast()
    }

    #[inline]
    fn run(&mut self, class: u8) -> &mut Run {
        // SAFETY: the runs live as long as `self`, and no guest code runs meanwhile.
        unsafe { &mut self.runs.as_mut()[usize::from(class)] }
    }

    /// What the runs have left, which counts as young.
    pub fn unused_bytes(&self) -> usize {
        // SAFETY: as in `run`.
        unsafe { self.runs.as_ref() }
            .iter()
            .map(|run| run.end - run.next)
            .sum()
    }

    /// The size of the blocks that hold objects.
    pub fn footprint(&self) -> usize {
        (self.chunks.len() * BLOCKS_IN_CHUNK - self.free.len()) * BLOCK
    }

    #[inline]
    pub fn has_room(&mut self, class: u8) -> bool {
        let run = self.run(class);
        run.next < run.end
    }

    /// Takes a cell of a class that `has_room`.
    #[inline]
    pub fn bump(&mut self, class: u8) -> *mut u8 {
        let run = self.run(class);
        let cell = run.next;
        run.next += size_of_class(class);
        ptr::with_exposed_provenance_mut(cell)
    }

    /// Whether there are the free blocks that rows may take before they next let the host fail. It gets them if it can.
    pub fn has_reserve(&mut self) -> bool {
        while self.free.len() <= RESERVED_BLOCKS && self.add_chunk().is_some() {}
        self.free.len() > RESERVED_BLOCKS
    }

    /// Finds the next run of a class. It takes at most one free block, and fails if there is none.
    pub fn refill(&mut self, class: u8) -> Option<()> {
        let bytes = size_of_class(class);
        loop {
            let Range { mut start, end } = self.classes[usize::from(class)].rest;
            let marked = |cell: usize| {
                // SAFETY: it is a cell of a block.
                unsafe { is_marked(ptr::with_exposed_provenance_mut::<u8>(cell), 0) }
            };
            while start < end && marked(start) {
                start += bytes;
            }
            if start == end {
                self.open_block(class)?;
                continue;
            }
            let cells = if self.is_frugal {
                1
            } else {
                LONGEST_RUN / bytes
            };
            let stop = Self::next_mark(start, end.min(start + cells * bytes));
            // SAFETY: these cells are in one block, and nothing live is in them.
            unsafe { ptr::with_exposed_provenance_mut::<u8>(start).write_bytes(0, stop - start) };
            self.classes[usize::from(class)].rest.start = stop;
            let run = self.run(class);
            (run.next, run.end) = (start, stop);
            self.young_bytes += stop - start;
            return Some(());
        }
    }

    /// The first marked cell from `start` on, or else `end`.
    fn next_mark(start: usize, end: usize) -> usize {
        // SAFETY: `start` is in a block.
        let block = unsafe { &*block_of(ptr::with_exposed_provenance_mut::<u8>(start)) };
        let mut at = start;
        while at < end {
            let word = at % BLOCK / 8;
            match block.marks[word / 64] >> (word % 64) {
                0 => at += (64 - word % 64) * 8,
                marks => return end.min(at + marks.trailing_zeros() as usize * 8),
            }
        }
        end
    }

    fn open_block(&mut self, class: u8) -> Option<()> {
        let bytes = size_of_class(class);
        let block = match self.classes[usize::from(class)].with_room.pop() {
            Some(block) => block,
            None => {
                let block = self.free.pop()?;
                // SAFETY: a free block is ours, and aligned.
                unsafe {
                    block.write(Block {
                        marks: [0; _],
                        cell_bytes: bytes as u32,
                        marked_bytes: 0,
                        class,
                    })
                };
                block
            }
        };
        self.in_use.push(block);
        let next = block.expose_provenance() + size_of::<Block>();
        self.classes[usize::from(class)].rest =
            next..next + (BLOCK - size_of::<Block>()) / bytes * bytes;
        Some(())
    }

    fn add_chunk(&mut self) -> Option<()> {
        // SAFETY: the layout is not empty.
        let chunk = NonNull::new(unsafe { alloc::alloc(CHUNK) })?.as_ptr();
        self.chunks.push(chunk);
        // The blocks that are free already go first, since they may be in the cache.
        let blocks = (0..BLOCKS_IN_CHUNK)
            .rev()
            .map(|block| chunk.wrapping_add(block * BLOCK).cast());
        self.free.splice(..0, blocks);
        Some(())
    }

    pub fn allocate_large(&mut self, bytes: usize, is_zeroed: bool) -> Option<*mut u8> {
        let layout = large_layout(bytes)?;
        // SAFETY: the layout is not empty, and starts with room for the header.
        unsafe {
            let memory = if is_zeroed {
                alloc::alloc_zeroed(layout)
            } else {
                alloc::alloc(layout)
            };
            let header = NonNull::new(memory)?.cast::<Large>().as_ptr();
            header.write(Large {
                bytes,
                place: self.large.len() as u32,
                is_marked: false,
            });
            self.large.push(header);
            self.young_bytes += bytes;
            Some(header.add(1).cast())
        }
    }

    /// Makes a large object larger, with zeros.
    ///
    /// # Safety
    ///
    /// It is live, and if this succeeds its old address is not used again.
    pub unsafe fn grow_large(&mut self, object: *mut u8, bytes: usize) -> Option<*mut u8> {
        // SAFETY: the caller's promise, and the header has the size that it was allocated with.
        unsafe {
            let header = object.cast::<Large>().sub(1);
            let old = (*header).bytes;
            let memory = alloc::realloc(
                header.cast(),
                large_layout(old)?,
                large_layout(bytes)?.size(),
            );
            let header = NonNull::new(memory)?.cast::<Large>().as_ptr();
            header
                .add(1)
                .cast::<u8>()
                .add(old)
                .write_bytes(0, bytes - old);
            (*header).bytes = bytes;
            *self.account_of(header) += bytes - old;
            self.large[(*header).place as usize] = header;
            Some(header.add(1).cast())
        }
    }

    /// # Safety
    ///
    /// It is a live large object, and is not used again.
    pub unsafe fn free_large(&mut self, object: *mut u8) {
        // SAFETY: the caller's promise, and each header knows its place in the list.
        unsafe {
            let header = object.cast::<Large>().sub(1);
            let Large { bytes, place, .. } = *header;
            *self.account_of(header) -= bytes;
            self.large.swap_remove(place as usize);
            if let Some(&moved) = self.large.get(place as usize) {
                (*moved).place = place;
            }
            alloc::dealloc(
                header.cast(),
                large_layout(bytes).expect("it was allocated"),
            );
        }
    }

    unsafe fn account_of(&mut self, header: *mut Large) -> &mut usize {
        // SAFETY: the caller has a live header.
        if unsafe { (*header).is_marked } {
            &mut self.old_bytes
        } else {
            &mut self.young_bytes
        }
    }

    /// Marks an object, and tells whether it was not marked yet.
    ///
    /// # Safety
    ///
    /// As for `is_marked`.
    #[inline]
    pub unsafe fn mark<T>(&mut self, object: *mut T, bytes: usize) -> bool {
        // SAFETY: the caller's promise.
        unsafe {
            if is_marked(object, bytes) {
                return false;
            } else if bytes > MAX_SMALL {
                let header = object.cast::<Large>().sub(1);
                (*header).is_marked = true;
                self.young_bytes -= (*header).bytes;
                self.old_bytes += (*header).bytes;
            } else {
                let (block, word) = (&mut *block_of(object), object.addr() % BLOCK / 8);
                block.marks[word / 64] |= 1 << (word % 64);
                block.marked_bytes += block.cell_bytes;
                self.old_bytes += block.cell_bytes as usize;
            }
        }
        true
    }

    /// Makes every object young.
    pub fn clear_marks(&mut self) {
        self.in_use.append(&mut self.full);
        self.classes
            .iter_mut()
            .for_each(|class| self.in_use.append(&mut class.with_room));
        // SAFETY: the lists hold live blocks and headers.
        unsafe {
            for &block in &self.in_use {
                ((*block).marks, (*block).marked_bytes) = ([0; _], 0);
            }
            self.large
                .iter()
                .for_each(|&header| (*header).is_marked = false);
        }
        self.young_bytes += mem::take(&mut self.old_bytes);
    }

    /// Frees whatever is not marked.
    pub fn reclaim(&mut self) {
        for class in 0..CLASSES {
            let run = self.run(class as u8);
            (run.next, run.end) = (0, 0);
            self.classes[class].rest = 0..0;
        }
        for block in self.in_use.drain(..) {
            // SAFETY: the list holds live blocks.
            let Block {
                marked_bytes,
                class,
                ..
            } = unsafe { &*block };
            match *marked_bytes as usize {
                0 => self.free.push(block),
                bytes if bytes > BLOCK / 4 * 3 => self.full.push(block),
                _ => self.classes[usize::from(*class)].with_room.push(block),
            }
        }
        for place in (0..self.large.len()).rev() {
            let header = self.large[place];
            // SAFETY: the list holds live headers, and nothing reaches an object that is not marked.
            unsafe {
                if !(*header).is_marked {
                    self.free_large(header.add(1).cast());
                }
            }
        }
        self.young_bytes = 0;
    }

    /// Gives the system the chunks that are wholly free, but keeps about `wanted` bytes free.
    pub fn trim(&mut self, wanted: usize) {
        let wanted = wanted + (RESERVED_BLOCKS + 1) * BLOCK;
        let mut spare = (self.free.len() * BLOCK).saturating_sub(wanted) / CHUNK.size();
        if spare == 0 {
            return;
        }
        self.free.sort_unstable();
        let mut kept = vec![true; self.free.len()];
        self.chunks.retain(|&chunk| {
            let first = self
                .free
                .partition_point(|block| block.addr() < chunk.addr());
            let last = chunk.wrapping_add(CHUNK.size() - BLOCK).cast();
            if spare == 0 || self.free.get(first + BLOCKS_IN_CHUNK - 1) != Some(&last) {
                return true;
            }
            spare -= 1;
            kept[first..][..BLOCKS_IN_CHUNK].fill(false);
            // SAFETY: all its blocks are free, and are about to leave the list.
            unsafe { alloc::dealloc(chunk, CHUNK) };
            false
        });
        let mut kept = kept.into_iter();
        self.free.retain(|_| kept.next() == Some(true));
    }
}

impl Default for Blocks {
    fn default() -> Self {
        Self::new()
    }
}

impl Drop for Blocks {
    fn drop(&mut self) {
        // SAFETY: each was allocated so, and no object is used once the heap is gone.
        unsafe {
            while let Some(&header) = self.large.last() {
                self.free_large(header.add(1).cast());
            }
            self.chunks
                .iter()
                .for_each(|&chunk| alloc::dealloc(chunk, CHUNK));
            drop(Box::from_raw(self.runs.as_ptr()));
        }
    }
}
