//! Machine code before layout: runs of bytes, with the jumps between them still symbolic.

use core::ops::Range;

use crate::primitive::Width;
use crate::registers::{Flags, Reg};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BlockId(pub(crate) u32);

impl BlockId {
    #[inline]
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// The parts of a function's code, in the order that they are laid out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Section {
    Hot,
    /// The moves on a conditional jump's way to its label.
    Aside,
    Cold,
}

#[derive(Clone)]
pub(crate) struct Block {
    pub bytes: Range<u32>,
    pub marks: Range<u32>,
    pub section: Section,
    /// The head of a hot loop.
    pub aligned: bool,
    pub branch: Option<(Flags, BlockId)>,
    /// Where control goes if no branch is taken.
    pub next: Option<BlockId>,
}

/// What an instruction refers to, whose distance only layout knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Absolute(usize),
    /// Eight bytes that hold these bits.
    Constant(u64),
    /// Sixteen aligned bytes that hold these halves, the lower first.
    Vector([u64; 2]),
    Table(u32),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Mark {
    Reference {
        kind: u8,
        target: Target,
    },
    StopPoint {
        source: u32,
        call: u32,
    },
    /// The code of another bytecode instruction starts here.
    Source(u32),
}

/// A place where compiled code can be stopped: a return address, or one past the start of an
/// access that may fault.
#[derive(Clone, Copy, Debug)]
pub struct StopPoint {
    pub offset: u32,
    pub source: u32,
    /// An index into `Graph::calls`, or `StopPoint::ACCESS`.
    pub call: u32,
}

impl StopPoint {
    pub const ACCESS: u32 = u32::MAX;
}

/// The buffer that a backend writes to.
#[derive(Default)]
pub struct Assembler {
    pub(crate) bytes: Vec<u8>,
    pub(crate) marks: Vec<(u32, Mark)>,
    pub(crate) blocks: Vec<Block>,
    pub(crate) order: Vec<BlockId>,
    pub tables: Vec<Vec<BlockId>>,
    /// As `Graph::vectors`.
    pub(crate) vectors: Vec<u128>,
    /// The blocks that end in `Op::Exit`, each with its number.
    pub(crate) exits: Vec<(BlockId, u32)>,
    open: Option<BlockId>,
    /// The bytecode instruction that a guarded access would belong to.
    pub(crate) accessor: u32,
    /// For a backend to note a result that the flags describe, and the position after it.
    pub flags_describe: Option<(Reg, Width, usize)>,
    /// What `Backend::detect_features` found.
    pub features: u32,
    /// The address that the base register holds, if the machine has no memory.
    pub anchor: Option<usize>,
    /// The region of 128 MiB or less that the code will be in.
    pub region: Range<usize>,
}

impl Assembler {
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.marks.clear();
        self.blocks.clear();
        self.order.clear();
        self.tables.clear();
        self.exits.clear();
        self.open = None;
    }

    #[inline]
    pub fn position(&self) -> usize {
        self.bytes.len()
    }

    #[inline]
    pub fn push(&mut self, byte: u8) {
        self.bytes.push(byte);
    }

    #[inline]
    pub fn extend(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    /// The bytes from `position` on, to complete a jump within one emitter.
    pub fn since(&mut self, position: usize) -> &mut [u8] {
        &mut self.bytes[position..]
    }

    /// Notes that the bytes to come refer to `target`, in a way that `Backend::relocate` knows
    /// by `kind`.
    pub fn refer(&mut self, kind: u8, target: Target) {
        self.mark(0, Mark::Reference { kind, target });
    }

    /// Where the constant vector with this number is.
    pub fn vector_constant(&self, number: u64) -> Target {
        let bits = self.vectors[number as usize];
        Target::Vector([bits as u64, (bits >> 64) as u64])
    }

    /// Notes that the instruction to come may fault.
    pub fn note_access(&mut self) {
        self.mark(
            1,
            Mark::StopPoint {
                source: self.accessor,
                call: StopPoint::ACCESS,
            },
        );
    }

    #[inline]
    pub(crate) fn mark(&mut self, ahead: u32, mark: Mark) {
        self.marks.push((self.bytes.len() as u32 + ahead, mark));
    }

    /// An empty block, which has no place until `place` gives it one.
    #[inline]
    pub fn block(&mut self) -> BlockId {
        self.blocks.push(Block {
            bytes: 0..0,
            marks: 0..0,
            section: Section::Hot,
            aligned: false,
            branch: None,
            next: None,
        });
        BlockId(self.blocks.len() as u32 - 1)
    }

    #[inline]
    pub fn place(&mut self, block: BlockId, section: Section) {
        self.blocks[block.index()].section = section;
        self.order.push(block);
    }

    /// Starts writing `block`. No other is open.
    #[inline]
    pub fn open(&mut self, block: BlockId) {
        debug_assert!(self.open.is_none());
        (self.open, self.flags_describe) = (Some(block), None);
        let block = &mut self.blocks[block.index()];
        block.bytes.start = self.bytes.len() as u32;
        block.marks.start = self.marks.len() as u32;
    }

    #[inline]
    pub fn current(&self) -> Option<BlockId> {
        self.open
    }

    #[inline]
    pub fn close(&mut self, branch: Option<(Flags, BlockId)>, next: Option<BlockId>) {
        let Some(block) = self.open.take() else {
            return;
        };
        let block = &mut self.blocks[block.index()];
        block.bytes.end = self.bytes.len() as u32;
        block.marks.end = self.marks.len() as u32;
        (block.branch, block.next) = (branch, next);
    }

    /// Ends the open block, and goes on in a new one.
    pub fn split(&mut self, branch: Option<(Flags, BlockId)>, section: Section) {
        let next = self.block();
        self.close(branch, Some(next));
        self.place(next, section);
        self.open(next);
    }
}

// `dynasm!` calls these by name, for operands that are known only at run time.
macro_rules! push_numbers {
    ($($name:ident: $ty:ty),*) => {
        impl Assembler {$(
            #[inline]
            pub fn $name(&mut self, value: $ty) {
                self.extend(&value.to_le_bytes());
            }
        )*}
    };
}

push_numbers!(push_i8: i8, push_i16: i16, push_i32: i32, push_i64: i64, push_u32: u32);
