//! Puts blocks in order, gives each jump its shortest form, and appends the data.

use hashbrown::HashMap;

use crate::assembler::{Assembler, BlockId, Mark, Section, StopPoint, Target};
use crate::backend::Backend;
use crate::registers::Flags;

/// Functions and hot loops start at a multiple of this.
pub const ALIGNMENT: usize = 16;

/// The greatest distance within a code region.
const FAR: i64 = (1 << 27) - 4;

#[derive(Clone, Copy)]
struct Jump {
    flags: Option<Flags>,
    to: BlockId,
    size: u8,
}

/// Where everything goes. Nothing here depends on the code's address until `write`.
#[derive(Default)]
pub struct Layout {
    placed: Vec<(BlockId, [Option<Jump>; 2])>,
    /// Each block, or the one that it only jumps to.
    forwarded: Vec<BlockId>,
    offsets: Vec<u32>,
    constants: HashMap<u64, u32>,
    vectors: HashMap<[u64; 2], u32>,
    table_offsets: Vec<u32>,
    pub code_bytes: usize,
    pub tables_start: usize,
    pub total_bytes: usize,
    pub bytes: Vec<u8>,
    pub stop_points: Vec<StopPoint>,
    /// Where the code of each bytecode instruction starts, if the assembler was told.
    pub sources: Vec<(u32, u32)>,
}

impl Layout {
    pub fn plan(&mut self, asm: &mut Assembler, backend: &dyn Backend) {
        self.forward_empty_blocks(asm);
        self.spread_coldness(asm);
        self.order_blocks(asm, backend);
        // Every size only shrinks, so a jump that fits keeps fitting.
        for _ in 0..2 {
            self.assign_offsets(asm, |_| ALIGNMENT as u32 - 1);
            self.shorten_jumps(asm, backend);
        }
        self.code_bytes = self.assign_offsets(asm, |at| at.wrapping_neg() % ALIGNMENT as u32);
        self.place_data(asm);
    }

    pub fn offset(&self, block: BlockId) -> usize {
        self.offsets[self.forwarded[block.index()].index()] as usize
    }

    fn forward_empty_blocks(&mut self, asm: &mut Assembler) {
        self.forwarded.clear();
        self.forwarded
            .extend((0..asm.blocks.len() as u32).map(BlockId));
        // The first block stays, as the entry. A block is forwarded only to one that is settled,
        // so an empty loop keeps one of its blocks.
        for &id in asm.order[1..].iter().rev() {
            let block = &asm.blocks[id.index()];
            if let (Some(next), None, true) = (block.next, block.branch, block.bytes.is_empty()) {
                let (next, aligned) = (self.resolve(next), block.aligned);
                self.forwarded[id.index()] = next;
                asm.blocks[next.index()].aligned |= aligned;
            }
        }
        for index in 0..asm.blocks.len() {
            self.resolve(BlockId(index as u32));
        }
    }

    fn resolve(&mut self, mut block: BlockId) -> BlockId {
        let mut last = block;
        while self.forwarded[last.index()] != last {
            last = self.forwarded[last.index()];
        }
        while block != last {
            block = core::mem::replace(&mut self.forwarded[block.index()], last);
        }
        last
    }

    /// A block that leads only to cold ones is cold.
    fn spread_coldness(&self, asm: &mut Assembler) {
        for &id in asm.order[1..].iter().rev() {
            let is_cold = |to: BlockId| {
                asm.blocks[self.forwarded[to.index()].index()].section == Section::Cold
            };
            let block = &asm.blocks[id.index()];
            if block.next.is_some_and(is_cold) && block.branch.is_none_or(|(_, to)| is_cold(to)) {
                asm.blocks[id.index()].section = Section::Cold;
            }
        }
    }

    fn order_blocks(&mut self, asm: &Assembler, backend: &dyn Backend) {
        self.placed.clear();
        for section in [Section::Hot, Section::Aside, Section::Cold] {
            let belongs = |id: &&BlockId| {
                asm.blocks[id.index()].section == section && self.forwarded[id.index()] == **id
            };
            self.placed
                .extend(asm.order.iter().filter(belongs).map(|&id| (id, [None; 2])));
        }
        let jump = |flags, to| Jump {
            flags,
            to,
            size: backend.jump_size(flags, FAR),
        };
        for position in 0..self.placed.len() {
            let following = self.placed.get(position + 1).map(|placed| placed.0);
            let block = &asm.blocks[self.placed[position].0.index()];
            let Some(next) = block.next.map(|next| self.forwarded[next.index()]) else {
                continue;
            };
            let branch = block
                .branch
                .map(|(flags, to)| (flags, self.forwarded[to.index()]));
            let is_cold = |block: BlockId| asm.blocks[block.index()].section == Section::Cold;
            let (branch, next) = match branch {
                Some((flags, to))
                    if Some(to) == following || (Some(next) != following && is_cold(next)) =>
                {
                    (Some((flags.negated(), next)), to)
                }
                _ => (branch, next),
            };
            self.placed[position].1 = [
                branch.map(|(flags, to)| jump(Some(flags), to)),
                (Some(next) != following).then(|| jump(None, next)),
            ];
        }
    }

    fn assign_offsets(&mut self, asm: &Assembler, padding: impl Fn(u32) -> u32) -> usize {
        self.offsets.resize(asm.blocks.len(), 0);
        let mut at = 0;
        for (id, jumps) in &self.placed {
            let block = &asm.blocks[id.index()];
            if block.aligned {
                at += padding(at);
            }
            self.offsets[id.index()] = at;
            at += block.bytes.len() as u32;
            at += jumps
                .iter()
                .flatten()
                .map(|jump| u32::from(jump.size))
                .sum::<u32>();
        }
        at as usize
    }

    fn shorten_jumps(&mut self, asm: &Assembler, backend: &dyn Backend) {
        for (id, jumps) in &mut self.placed {
            let mut at = self.offsets[id.index()] + asm.blocks[id.index()].bytes.len() as u32;
            for jump in jumps.iter_mut().flatten() {
                let distance = i64::from(self.offsets[jump.to.index()]) - i64::from(at);
                at += u32::from(jump.size);
                jump.size = backend.jump_size(jump.flags, distance);
            }
        }
    }

    fn place_data(&mut self, asm: &Assembler) {
        let mut at = self.code_bytes.next_multiple_of(8);
        self.constants.clear();
        self.vectors.clear();
        let mut take = |bytes: usize| {
            at = at.next_multiple_of(bytes) + bytes;
            (at - bytes) as u32
        };
        for (_, mark) in &asm.marks {
            let Mark::Reference { target, .. } = *mark else {
                continue;
            };
            match target {
                Target::Constant(bits) => _ = self.constants.entry(bits).or_insert_with(|| take(8)),
                Target::Vector(halves) => {
                    _ = self.vectors.entry(halves).or_insert_with(|| take(16))
                }
                _ => {}
            }
        }
        self.tables_start = at;
        self.table_offsets.clear();
        for table in &asm.tables {
            self.table_offsets.push(at as u32);
            at += 8 * table.len();
        }
        self.total_bytes = at;
    }

    /// Fills `bytes`, `stop_points` and `sources` for code that will start at `address`.
    pub fn write(&mut self, asm: &Assembler, backend: &dyn Backend, address: usize) {
        let mut bytes = core::mem::take(&mut self.bytes);
        bytes.clear();
        self.stop_points.clear();
        self.sources.clear();
        for position in 0..self.placed.len() {
            let (id, jumps) = self.placed[position];
            let (block, start) = (&asm.blocks[id.index()], self.offsets[id.index()]);
            if block.aligned {
                let padding = start as usize - bytes.len();
                backend.pad(&mut bytes, padding);
            }
            bytes.extend_from_slice(
                &asm.bytes[block.bytes.start as usize..block.bytes.end as usize],
            );
            for &(at, mark) in &asm.marks[block.marks.start as usize..block.marks.end as usize] {
                let offset = start + (at - block.bytes.start);
                match mark {
                    Mark::StopPoint { source, call } => self.stop_points.push(StopPoint {
                        offset,
                        source,
                        call,
                    }),
                    Mark::Source(source) => self.sources.push((offset, source)),
                    Mark::Reference { kind, target } => {
                        let (offset, target) = (offset as usize, self.address_of(target, address));
                        backend.relocate(&mut bytes[offset..], kind, address + offset, target);
                    }
                }
            }
            for jump in jumps.iter().flatten() {
                let distance = i64::from(self.offsets[jump.to.index()]) - bytes.len() as i64;
                backend.jump(&mut bytes, jump.flags, distance, jump.size);
            }
        }
        bytes.resize(self.total_bytes, 0);
        let mut put = |at: usize, word: u64| bytes[at..at + 8].copy_from_slice(&word.to_le_bytes());
        for (&bits, &offset) in &self.constants {
            put(offset as usize, bits);
        }
        for (&[low, high], &offset) in &self.vectors {
            put(offset as usize, low);
            put(offset as usize + 8, high);
        }
        for (table, &offset) in asm.tables.iter().zip(&self.table_offsets) {
            for (entry, &block) in table.iter().enumerate() {
                put(
                    offset as usize + 8 * entry,
                    (address + self.offset(block)) as u64,
                );
            }
        }
        self.bytes = bytes;
    }

    fn address_of(&self, target: Target, start: usize) -> usize {
        match target {
            Target::Absolute(address) => address,
            Target::Constant(bits) => start + self.constants[&bits] as usize,
            Target::Vector(halves) => start + self.vectors[&halves] as usize,
            Target::Table(table) => start + self.table_offsets[table as usize] as usize,
        }
    }
}
