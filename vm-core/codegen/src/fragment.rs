//! Machine code that is kept before layout, so that it can be copied into other code.

use smallvec::SmallVec;

use crate::assembler::{Assembler, Block, BlockId, Mark, Section};

/// Code with one entry, whose paths end in `Op::Exit` or don't come back. It has no jump table.
pub struct Fragment {
    bytes: Box<[u8]>,
    marks: Box<[(u32, Mark)]>,
    blocks: Box<[Block]>,
    order: Box<[BlockId]>,
    exits: Box<[(BlockId, u32)]>,
}

/// The number of each exit of a copy, and the block that it leads to, which has no place yet.
pub type Exits = SmallVec<[(u32, BlockId); 2]>;

impl Assembler {
    /// All that has been written.
    pub fn fragment(&self) -> Fragment {
        Fragment {
            bytes: self.bytes[..].into(),
            marks: self.marks[..].into(),
            blocks: self.blocks[..].into(),
            order: self.order[..].into(),
            exits: self.exits[..].into(),
        }
    }

    /// Ends the open block, and goes on in a copy of `fragment`.
    pub fn splice(&mut self, fragment: &Fragment) -> Exits {
        let [bytes, marks, blocks] =
            [self.bytes.len(), self.marks.len(), self.blocks.len()].map(|len| len as u32);
        let moved = |id: BlockId| BlockId(blocks + id.0);
        self.close(None, Some(moved(fragment.order[0])));
        self.bytes.extend_from_slice(&fragment.bytes);
        let copied_marks = fragment.marks.iter().map(|&(at, mark)| (bytes + at, mark));
        self.marks.extend(copied_marks);
        self.blocks
            .extend(fragment.blocks.iter().map(|block| Block {
                bytes: bytes + block.bytes.start..bytes + block.bytes.end,
                marks: marks + block.marks.start..marks + block.marks.end,
                aligned: false,
                branch: block.branch.map(|(flags, to)| (flags, moved(to))),
                next: block.next.map(moved),
                ..block.clone()
            }));
        self.order.extend(fragment.order.iter().copied().map(moved));
        let mut exits = Exits::new();
        for &(from, number) in &fragment.exits {
            let known = exits.iter().position(|exit| exit.0 == number);
            let position = known.unwrap_or_else(|| {
                exits.push((number, self.block()));
                exits.len() - 1
            });
            self.blocks[moved(from).index()].next = Some(exits[position].1);
        }
        exits
    }

    /// Starts a block that only indirect jumps reach. No other is open.
    pub fn open_entry(&mut self) -> BlockId {
        let block = self.block();
        self.place(block, Section::Hot);
        self.blocks[block.index()].aligned = true;
        self.open(block);
        block
    }
}
