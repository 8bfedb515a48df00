//! Memory for objects, which never move.
//!
//! A small object is a cell in a page of equal cells, with a mark bit in the page's header.
//! Allocation bumps through the runs of unmarked cells, so a dead object costs nothing to free.
//! A large object is a block of its own, after a mark word.

use std::alloc::{self, Layout};
use std::ptr;

use super::quota::{Quota, Refusal, try_push};

const WORD: usize = 8;
const PAGE_BYTES: usize = 32 << 10;
pub const MIN_CELL: usize = 2 * WORD;
pub const MAX_CELL: usize = 64 * WORD;
const SIZE_CLASSES: usize = MAX_CELL / WORD + 1;
const MARK_WORDS: usize = PAGE_BYTES / MIN_CELL / 64;

/// What can be allocated between two collections, at least. It fits a second-level cache.
const MIN_BUDGET: usize = 512 << 10;

/// Adjacent free cells of one size. The table allocates from it without a call.
#[repr(C)]
pub struct Run {
    pub next: u64,
    pub end: u64,
}

/// The start of a page, which is aligned to its size. Its cells follow.
#[repr(C, align(64))]
struct Page {
    /// 2^32 over the size of a cell, rounded up, so that marking needs no division.
    reciprocal: u64,
    marks: [u64; MARK_WORDS],
}

/// It stops short of the next page, or else the allocator's header would leave a gap of a whole one.
const PAGE: Layout = match Layout::from_size_align(PAGE_BYTES - 64, PAGE_BYTES) {
    Ok(layout) => layout,
    Err(_) => panic!("the page size is a power of two"),
};

impl Page {
    /// The first cell from `start` on whose mark is `marked`, or `cells` if there is none.
    fn find(&self, marked: bool, start: usize, cells: usize) -> usize {
        let mut cell = start;
        while cell < cells {
            let word = self.marks[cell / 64];
            let rest = if marked { word } else { !word } >> (cell % 64);
            if rest != 0 {
                return cells.min(cell + rest.trailing_zeros() as usize);
            }
            cell = (cell / 64 + 1) * 64;
        }
        cells
    }
}

/// The pages of one size, and how far allocation has come since the last collection.
#[derive(Clone, Default)]
struct SizeClass {
    pages: Vec<*mut Page>,
    page: usize,
    cell: usize,
}

pub struct Heap {
    pub quota: Quota,
    /// One for each size class. They never move, and the table holds their address.
    runs: *mut [Run; SIZE_CLASSES],
    classes: Vec<SizeClass>,
    empty_pages: Vec<*mut Page>,
    large: Vec<(*mut u64, Layout)>,
    /// Bytes handed out since the last collection, and how many call for the next.
    allocated: usize,
    budget: usize,
    /// Every allocation calls for a collection.
    stress: bool,
}

impl Heap {
    pub fn new(stress: bool) -> Self {
        let runs = [const { Run { next: 0, end: 0 } }; SIZE_CLASSES];
        Self {
            quota: Quota::new(),
            runs: Box::into_raw(Box::new(runs)),
            classes: vec![SizeClass::default(); SIZE_CLASSES],
            empty_pages: Vec::new(),
            large: Vec::new(),
            allocated: 0,
            budget: if stress { 0 } else { MIN_BUDGET },
            stress,
        }
    }

    /// The runs, by the words in a cell.
    pub fn runs(&self) -> *mut Run {
        self.runs.cast()
    }

    /// The run that objects of this size come from.
    fn run(&self, bytes: usize) -> *mut Run {
        // SAFETY: `runs` lives as long as the heap, and the index is checked.
        unsafe { &raw mut (*self.runs)[cell_size(bytes) / WORD] }
    }

    /// Takes a cell from the current run, if that has one.
    #[inline]
    fn bump(&mut self, bytes: usize) -> Option<*mut u8> {
        if bytes > MAX_CELL {
            return None;
        }
        // SAFETY: the run is this heap's, and no other reference to it is held.
        let run = unsafe { &mut *self.run(bytes) };
        (run.next < run.end).then(|| {
            let cell = ptr::with_exposed_provenance_mut(run.next as usize);
            run.next += cell_size(bytes) as u64;
            cell
        })
    }

    /// Uninitialised memory, which lasts until a collection leaves it unmarked.
    #[inline]
    pub fn allocate(&mut self, bytes: usize) -> Result<*mut u8, Refusal> {
        if bytes > MAX_CELL {
            return self.allocate_large(bytes);
        }
        loop {
            match self.bump(bytes) {
                Some(cell) => return Ok(cell),
                None => self.find_run(cell_size(bytes))?,
            }
        }
    }

    /// Moves an object into the heap, with `extra` uninitialised bytes after it.
    #[inline]
    pub fn place<T>(&mut self, object: T, extra: usize) -> Result<*mut T, Refusal> {
        const { assert!(align_of::<T>() <= WORD) };
        let place = self.allocate(size_of::<T>() + extra)?.cast::<T>();
        // SAFETY: the memory is fresh, large enough and aligned to a word.
        unsafe { place.write(object) };
        Ok(place)
    }

    /// Counts memory that an object holds outside the heap towards the next collection.
    pub fn charge(&mut self, bytes: usize) {
        self.allocated += bytes;
    }

    pub fn wants_collection(&self) -> bool {
        self.allocated >= self.budget
    }

    pub fn is_stressed(&self) -> bool {
        self.stress
    }

    /// The bytes handed out since the last collection.
    pub fn allocated(&self) -> usize {
        self.allocated
    }

    #[inline(never)]
    fn allocate_large(&mut self, bytes: usize) -> Result<*mut u8, Refusal> {
        let layout = Layout::array::<u64>(1 + bytes.div_ceil(WORD)).map_err(|_| Refusal::System)?;
        self.large.try_reserve(1)?;
        let block = allocate_block(&mut self.quota, layout)?.cast::<u64>();
        self.large.push((block, layout));
        self.allocated += layout.size();
        // SAFETY: the block has room for the mark word and the object.
        unsafe {
            block.write(0);
            Ok(block.add(1).cast())
        }
    }

    /// Moves the run for cells of `size` on to the next free ones.
    #[inline(never)]
    fn find_run(&mut self, size: usize) -> Result<(), Refusal> {
        let cells = (PAGE.size() - size_of::<Page>()) / size;
        let class = &mut self.classes[size / WORD];
        let (page, first, end) = loop {
            if class.page == class.pages.len() {
                class.pages.try_reserve(1)?;
                let page = match self.empty_pages.pop() {
                    Some(page) => page,
                    None => allocate_block(&mut self.quota, PAGE)?.cast(),
                };
                let header = Page {
                    reciprocal: (1_u64 << 32).div_ceil(size as u64),
                    marks: [0; MARK_WORDS],
                };
                // SAFETY: the page is ours, and holds no object.
                unsafe { page.write(header) };
                class.pages.push(page);
            }
            let page = class.pages[class.page];
            // SAFETY: a size class's pages have headers.
            let header = unsafe { &*page };
            let first = header.find(false, class.cell, cells);
            if first < cells {
                // Under stress a run is one cell, so that the table's next allocation comes here.
                let limit = if self.stress { first + 1 } else { cells };
                class.cell = header.find(true, first, limit);
                break (page, first, class.cell);
            }
            (class.page, class.cell) = (class.page + 1, 0);
        };
        let address = |cell| (page.expose_provenance() + size_of::<Page>() + cell * size) as u64;
        let (next, end) = (address(first), address(end));
        self.allocated += (end - next) as usize;
        // SAFETY: the run is this heap's.
        unsafe { self.run(size).write(Run { next, end }) };
        Ok(())
    }

    /// Starts a collection. Nothing may be allocated until it is swept or abandoned.
    pub fn clear_marks(&mut self) {
        self.fill_marks(0);
    }

    /// Ends a collection whose marks are incomplete. Every cell counts as taken until the next.
    pub fn abandon_collection(&mut self) {
        self.fill_marks(u64::MAX);
        for &(block, _) in &self.large {
            // SAFETY: the block starts with its mark.
            unsafe { block.write(0) };
        }
    }

    fn fill_marks(&mut self, word: u64) {
        for &page in self.classes.iter().flat_map(|class| &class.pages) {
            // SAFETY: a size class's pages have headers.
            unsafe { (*page).marks = [word; MARK_WORDS] };
        }
    }

    /// Frees what is not marked, and gives the bytes that are left. `other_work` is what the
    /// collection read outside the heap, in bytes: with the survivors it sets the next budget, which
    /// keeps the total cost linear.
    pub fn sweep(&mut self, other_work: usize) -> usize {
        let mut live = 0;
        for (words, class) in self.classes.iter_mut().enumerate() {
            class.pages.retain(|&page| {
                // SAFETY: a size class's pages have headers.
                let marks = unsafe { &(*page).marks };
                let cells: u32 = marks.iter().map(|word| word.count_ones()).sum();
                live += cells as usize * words * WORD;
                if cells == 0 && try_push(&mut self.empty_pages, page).is_err() {
                    // SAFETY: the page holds no object, and leaves its size class.
                    unsafe { free_block(&mut self.quota, page.cast(), PAGE) };
                }
                cells != 0
            });
            (class.page, class.cell) = (0, 0);
        }
        // SAFETY: `runs` lives as long as the heap, and no other reference to it is held.
        for run in unsafe { &mut *self.runs } {
            run.end = run.next;
        }
        self.large.retain(|&(block, layout)| {
            // SAFETY: the block starts with its mark, and nothing reaches an unmarked object.
            unsafe {
                let marked = block.replace(0) != 0;
                if marked {
                    live += layout.size();
                } else {
                    free_block(&mut self.quota, block.cast(), layout);
                }
                marked
            }
        });
        self.allocated = 0;
        let budget = MIN_BUDGET.max(2 * (live + other_work));
        self.budget = if self.stress { 0 } else { budget };
        self.release_empty_pages(budget / PAGE_BYTES + SIZE_CLASSES);
        live
    }

    pub fn release_empty_pages(&mut self, keep: usize) {
        for page in self.empty_pages.drain(keep.min(self.empty_pages.len())..) {
            // SAFETY: the page was allocated with this layout, and holds no object.
            unsafe { free_block(&mut self.quota, page.cast(), PAGE) };
        }
    }
}

impl Drop for Heap {
    fn drop(&mut self) {
        self.clear_marks();
        self.sweep(0);
        self.release_empty_pages(0);
        // SAFETY: `runs` came from a box, and no code runs without its heap.
        drop(unsafe { Box::from_raw(self.runs) });
    }
}

/// An object's mark.
pub struct Mark {
    word: *mut u64,
    bit: u64,
}

impl Mark {
    /// # Safety
    ///
    /// `object` came from a heap, with a size on the same side of [`MAX_CELL`] as `bytes`, and is
    /// not freed while the mark is in use.
    #[inline]
    pub unsafe fn of<T>(object: *mut T, bytes: usize) -> Self {
        if bytes > MAX_CELL {
            let word = object.cast::<u64>().wrapping_sub(1);
            return Self { word, bit: 1 };
        }
        let offset = object.addr() % PAGE_BYTES;
        let page = object.wrapping_byte_sub(offset).cast::<Page>();
        // SAFETY: a small object lies in a page, after the header.
        unsafe {
            let cell = ((offset - size_of::<Page>()) as u64 * (*page).reciprocal) >> 32;
            Self {
                word: &raw mut (*page).marks[cell as usize / 64 % MARK_WORDS],
                bit: 1 << (cell % 64),
            }
        }
    }

    /// Sets it, and says whether it was clear.
    #[inline]
    pub fn set(self) -> bool {
        // SAFETY: the object, and so its mark, has not been freed.
        let word = unsafe { &mut *self.word };
        let was_clear = *word & self.bit == 0;
        *word |= self.bit;
        was_clear
    }
}

fn cell_size(bytes: usize) -> usize {
    bytes.next_multiple_of(WORD).max(MIN_CELL)
}

fn allocate_block(quota: &mut Quota, layout: Layout) -> Result<*mut u8, Refusal> {
    quota.admit(layout.size())?;
    // SAFETY: neither a page nor a large object is empty.
    let block = unsafe { alloc::alloc(layout) };
    if block.is_null() {
        return Err(Refusal::System);
    }
    quota.held += layout.size();
    Ok(block)
}

/// # Safety
///
/// [`allocate_block`] gave `block` for this layout, and nothing uses it any more.
unsafe fn free_block(quota: &mut Quota, block: *mut u8, layout: Layout) {
    quota.held -= layout.size();
    // SAFETY: the caller vouches for it.
    unsafe { alloc::dealloc(block, layout) };
}
