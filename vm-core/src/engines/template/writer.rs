//! Joins templates, and writes the few instructions that go between them.

use core::ops::Range;
use std::io;

use vm_codegen::assembler::{Assembler, BlockId, Section};
use vm_codegen::fragment::Exits;
use vm_codegen::pipeline::Pipeline;
use vm_codegen::primitive::{Access, Binary, Condition, Width};
use vm_codegen::registers::{Address, Operand, Reg};

use super::kind::{Distance, HANDLER, Kind};
use super::library::Library;
use super::registers::TosState;
use crate::engines::interpreter::bytecode::HEAD;
use crate::engines::native::{self, CodeCache};
use crate::os::CodeMemory;
use crate::runtime::Counters;
use crate::runtime::StubExit;

/// The entries of the dispatch table for one tos state. Those of the wide forms follow all states.
pub const ROW: usize = 256;

/// Offsets in the bytecode count from any one place.
pub struct Writer {
    pub library: &'static Library,
    pub pipeline: Pipeline,
    /// Where the pc register points. It lags until something reads it.
    pub pc: i32,
    pub cache: TosState,
    /// A jump may land on a `HEAD`.
    pub has_heads: bool,
}

impl Writer {
    /// Starts code that will be within `region`. No block is open.
    pub fn new(library: &'static Library, region: Range<usize>, has_heads: bool) -> Self {
        let mut pipeline = Pipeline::default();
        pipeline.asm.features = native::features(library.backend);
        pipeline.asm.region = region;
        Self {
            library,
            pipeline,
            pc: 0,
            cache: TosState::EMPTY,
            has_heads,
        }
    }

    pub fn asm(&mut self) -> &mut Assembler {
        &mut self.pipeline.asm
    }

    pub fn is_reachable(&self) -> bool {
        self.pipeline.asm.current().is_some()
    }

    /// Starts an entry, at which the pc is at offset 0.
    pub fn entry(&mut self, cache: TosState) -> BlockId {
        (self.pc, self.cache) = (0, cache);
        self.asm().open_entry()
    }

    /// Goes on in `block`, where the registers are as they are here.
    fn bind(&mut self, block: BlockId) {
        self.goto(block);
        self.asm().place(block, Section::Hot);
        self.asm().open(block);
    }

    /// Goes on in `block`, where the registers are as given.
    pub fn resume(&mut self, block: BlockId, pc: i32, cache: TosState) {
        self.bind(block);
        (self.pc, self.cache) = (pc, cache);
    }

    pub fn goto(&mut self, block: BlockId) {
        self.asm().close(None, Some(block));
    }

    /// Goes to `block` if `reg` compares so with `bits`.
    pub fn branch(&mut self, reg: Reg, condition: Condition, bits: u64, block: BlockId) {
        let (backend, a, b) = (self.library.backend, Operand::Reg(reg), Operand::Imm(bits));
        let flags = backend.compare(self.asm(), condition, Width::I32, a, b);
        self.asm().split(Some((flags, block)), Section::Hot);
    }

    pub fn move_pc(&mut self, to: i32) {
        let (backend, pc) = (self.library.backend, self.library.registers.pc);
        let distance = to - core::mem::replace(&mut self.pc, to);
        if distance != 0 {
            let distance = Operand::Imm(i64::from(distance) as u64);
            backend.binary(self.asm(), Binary::Add, Width::I64, pc, pc, distance);
        }
    }

    /// Copies the template for the instruction at `at`, and goes on after it if it can. Gives
    /// the position of each label that it can leave for, with the block that it then goes to.
    pub fn copy(&mut self, kind: Kind, at: i32) -> io::Result<Exits> {
        let template = self.library.template(kind, self.cache)?;
        if template.reads_pc {
            self.move_pc(at);
        }
        let mut jumps = self.asm().splice(&template.code);
        let next = jumps
            .iter()
            .position(|exit| exit.0 == StubExit::NEXT as u32);
        if let Some((next, after)) = next.zip(template.after) {
            self.resume(jumps.remove(next).1, self.pc, after);
        }
        jumps
            .iter_mut()
            .for_each(|exit| exit.0 -= StubExit::JUMP as u32);
        Ok(jumps)
    }

    pub fn spill(&mut self) -> io::Result<()> {
        if self.cache != TosState::EMPTY {
            self.copy(Kind::Spill, self.pc)?;
        }
        Ok(())
    }

    /// Loads the opcode of the instruction at `at`, or its first byte unless `wide`.
    pub fn load_opcode(&mut self, at: i32, wide: bool) -> Reg {
        let (backend, registers) = (self.library.backend, &self.library.registers);
        let access = if wide { Access::U16 } else { Access::U8 };
        let from = Address::at(registers.pc, at - self.pc + i32::from(wide));
        backend.load(self.asm(), access, registers.spare, from);
        registers.spare
    }

    fn jump_through(&mut self, from: Address) {
        let backend = self.library.backend;
        backend.jump_to(self.asm(), Operand::Mem(from));
        self.asm().close(None, None);
    }

    fn jump_through_table(&mut self, row: usize, opcode: Reg) {
        let offset = row * ROW * size_of::<usize>();
        self.jump_through(Address {
            index: Some(opcode),
            shift: 3,
            ..Address::at(self.library.registers.table, offset as i32)
        });
    }

    /// Goes to the interpreter's entry for the instruction at `at`.
    pub fn dispatch(&mut self, at: i32) {
        let opcode = self.load_opcode(at, false);
        self.move_pc(at);
        self.jump_through_table(self.cache.index(), opcode);
    }

    /// Goes to the interpreter's entry for the wide form that the pc is at.
    pub fn dispatch_wide(&mut self) -> io::Result<()> {
        self.spill()?;
        let opcode = self.load_opcode(self.pc, true);
        let states = TosState::all(self.library.generated.spec.tos_depth).len();
        self.jump_through_table(states, opcode);
        Ok(())
    }

    /// Goes to the handler of the `HEAD` at `at`.
    pub fn enter_block(&mut self, at: i32) -> io::Result<()> {
        self.spill()?;
        self.move_pc(at);
        self.jump_through(Address::at(self.library.registers.pc, HANDLER));
        Ok(())
    }

    /// Jumps as the interpreter does, to a label of the instruction at `at`.
    pub fn follow(&mut self, distance: Distance, at: i32) -> io::Result<()> {
        self.copy(Kind::Follow(distance), at)?;
        if self.has_heads {
            // Nearly every jump lands on one, and this saves a dispatch.
            let (opcode, otherwise) = (self.load_opcode(at, false), self.asm().block());
            self.branch(opcode, Condition::Ne, HEAD.into(), otherwise);
            self.enter_block(at)?;
            self.bind(otherwise);
        }
        self.dispatch(at);
        Ok(())
    }

    /// Writes an entry that goes on with a parked call.
    pub fn resume_parked(&mut self) -> io::Result<()> {
        self.entry(TosState::EMPTY);
        self.copy(Kind::Resume, 0)?;
        let (backend, target) = (self.library.backend, self.library.registers.cache[0][0]);
        backend.jump_to(self.asm(), Operand::Reg(target));
        self.asm().close(None, None);
        Ok(())
    }

    /// Lays the code out, and gives its size.
    pub fn plan(&mut self) -> usize {
        let Pipeline { layout, asm, .. } = &mut self.pipeline;
        layout.plan(asm, self.library.backend);
        layout.total_bytes
    }
}

/// Where one Vm's code goes.
pub struct Destination<'a> {
    pub library: &'static Library,
    cache: &'a mut CodeCache,
    pub counters: &'a mut Counters,
}

impl<'a> Destination<'a> {
    pub fn new(
        library: &'static Library,
        cache: &'a mut CodeCache,
        counters: &'a mut Counters,
    ) -> Self {
        Self {
            library,
            cache,
            counters,
        }
    }

    pub fn writer(&self, has_heads: bool) -> Writer {
        Writer::new(self.library, self.cache.memory.region(), has_heads)
    }

    /// Puts the code in the Vm's memory, which must then be sealed, and gives its address.
    pub fn install(&mut self, writer: &mut Writer, name: &str) -> io::Result<usize> {
        if self.cache.memory.is_sealed() {
            CodeMemory::check_sealable()?;
        }
        let bytes = writer.plan();
        let start = self.cache.install(&mut writer.pipeline, name)?;
        self.counters.machine_code_bytes += bytes as u64;
        Ok(start)
    }
}
