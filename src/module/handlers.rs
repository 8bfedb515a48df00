//! `try_table`: a range of instructions, and after it the handler that picks one of its clauses.
//! The older `try` has the code of its clauses in that handler.

use vm_core::{Label, Signature, SignatureIndex, UnitBuilder};
use wasmparser::{BlockType, Catch, FrameKind, TryTable};

use super::translator::{Block, Clause, Handler, Translator, Unpackings};
use crate::decode::Sections;
use crate::machine::{Builder, Wasm};

pub fn declare_unpackings(module: &Sections, unit: &mut UnitBuilder<Wasm>) -> Unpackings {
    let mut unpackings = Unpackings::new();
    for &ty in &module.tags {
        unpackings.entry(ty).or_insert_with(|| {
            [None, Some(Wasm::EXN_REF)].map(|last| {
                let payload = module.types[ty as usize].params().iter();
                let results = payload.map(|ty| ty.to_machine()).chain(last);
                unit.signature(Signature::new([Wasm::EXN_REF], results))
            })
        });
    }
    unpackings
}

impl Handler {
    /// Ends the range, which began above `height` operands and goes on at `after`. The handler
    /// lies inside any outer range, which so gets what no clause takes.
    fn close(self, out: &mut Builder, height: u32, after: Label) {
        let (end, handler) = (out.label(), out.label());
        out.catch(self.start, end, handler, height);
        out.bind(end);
        out.br(after);
        out.bind(handler);
        for Clause { tag, target } in self.clauses {
            let Some((tag, unpacking)) = tag else {
                out.br(target);
                return;
            };
            let next = out.label();
            out.br_unless_tag(tag, next)
                .exception_unpack(unpacking, tag)
                .br(target)
                .bind(next);
        }
        out.throw_ref();
    }
}

impl Translator<'_> {
    pub fn throw(&mut self, tag: u32) {
        let ty = self.module.tags[tag as usize];
        self.out.throw(self.source.signatures[ty as usize], tag);
    }

    fn unpacking(&self, tag: u32, wants_exception: bool) -> SignatureIndex {
        self.source.unpackings[&self.module.tags[tag as usize]][usize::from(wants_exception)]
    }

    pub fn open_try_table(&mut self, table: &TryTable) {
        let clause = |catch: &Catch| {
            let (tag, wants_exception, depth) = match *catch {
                Catch::One { tag, label } => (Some(tag), false, label),
                Catch::OneRef { tag, label } => (Some(tag), true, label),
                Catch::All { label } => (None, false, label),
                Catch::AllRef { label } => (None, true, label),
            };
            Clause {
                tag: tag.map(|tag| (tag, self.unpacking(tag, wants_exception))),
                target: self.label(depth),
            }
        };
        let clauses: Vec<_> = table.catches.iter().map(clause).collect();
        match clauses.is_empty() {
            true => self.open(FrameKind::Block, table.ty),
            false => self.open_range(FrameKind::TryTable, table.ty, clauses),
        }
    }

    pub fn open_try(&mut self, ty: BlockType) {
        self.open_range(FrameKind::LegacyTry, ty, Vec::new());
    }

    fn open_range(&mut self, kind: FrameKind, ty: BlockType, clauses: Vec<Clause>) {
        self.open(kind, ty);
        let start = self.out.label();
        self.out.bind(start);
        self.handlers.open.push(Handler { start, clauses });
    }

    fn take_range(&mut self) -> Handler {
        self.handlers
            .open
            .pop()
            .expect("it was opened with its block")
    }

    /// Ends the range of a `try`, whose exceptions go to `handler` above `height` operands.
    fn end_range(&mut self, handler: Label, height: u32) {
        let (start, end) = (self.take_range().start, self.out.label());
        self.out.catch(start, end, handler, height).bind(end);
    }

    /// `catch`, or without a tag `catch_all`.
    pub fn start_clause(&mut self, tag: Option<u32>) {
        let mut block = self.blocks.pop().expect("the reader checks nesting");
        self.rethrow_delegated(&mut block);
        if let Some(clause) = block.next_clause.take() {
            self.out.br(block.label).bind(clause);
        } else {
            let handler = self.out.label();
            self.end_range(handler, block.height);
            let caught =
                (self.handlers.spare.pop()).unwrap_or_else(|| self.out.local(Wasm::EXN_REF));
            self.out.br(block.label).bind(handler);
            self.out.local_tee(caught);
            block.caught = Some(caught);
        }
        self.height = block.height;
        if let Some(tag) = tag {
            let (next, unpacking) = (self.out.label(), self.unpacking(tag, false));
            self.out
                .br_unless_tag(tag, next)
                .exception_unpack(unpacking, tag);
            let ty = &self.module.types[self.module.tags[tag as usize] as usize];
            self.adjust_height(0, ty.params().len());
            (block.kind, block.next_clause) = (FrameKind::LegacyCatch, Some(next));
        } else {
            self.out.drop();
            block.kind = FrameKind::LegacyCatchAll;
        }
        self.blocks.push(block);
    }

    pub fn rethrow(&mut self, depth: u32) {
        let block = &self.blocks[self.blocks.len() - 1 - depth as usize];
        self.out
            .local_get(block.caught.expect("the validator checks the label"))
            .throw_ref();
    }

    /// Ends a `try`, whose exceptions are thrown again at the end of the block at `depth` outside it.
    pub fn delegate(&mut self, depth: u32) {
        let mut block = self.blocks.pop().expect("the reader checks nesting");
        self.rethrow_delegated(&mut block);
        let position = self.blocks.len() - 1 - depth as usize;
        let target = &mut self.blocks[position];
        let (handler, height) = (
            *target.delegated.get_or_insert_with(|| self.out.label()),
            target.height,
        );
        self.end_range(handler, height);
        block.kind = FrameKind::Block;
        self.blocks.push(block);
        self.close();
    }

    fn rethrow_delegated(&mut self, block: &mut Block) {
        if let Some(handler) = block.delegated.take() {
            let over = self.out.label();
            self.out.br(over).bind(handler);
            self.out.throw_ref().bind(over);
        }
    }

    /// What the `end` of any block does about exceptions.
    #[inline]
    pub fn end_handlers(&mut self, block: &mut Block) {
        self.rethrow_delegated(block);
        self.handlers.spare.extend(block.caught);
        match (block.kind, block.next_clause) {
            (FrameKind::TryTable, _) => {
                self.take_range().close(self.out, block.height, block.label)
            }
            (FrameKind::LegacyTry, _) => drop(self.take_range()),
            (_, Some(no_clause)) => {
                self.out.br(block.label).bind(no_clause);
                self.out.throw_ref();
            }
            _ => {}
        }
    }
}
