//! Each instruction: where its operands must be, and which emitters write it.

use smallvec::SmallVec;

use super::Allocator;
use super::moves::Transfer;
use crate::analysis::Tracking;
use crate::assembler::{Mark, Section};
use crate::ir::{CallKind, Inst, InstFlags, Op, Value};
use crate::primitive::{Access, Atomic, Binary, Condition, Conversion, Operands, Width};
use crate::registers::{Address, Flags, Operand, Reg};

impl Allocator<'_> {
    #[inline]
    pub(super) fn translate(&mut self, inst: &Inst) {
        match inst.op {
            Op::Nop | Op::Label => {}
            Op::Move | Op::Convert(Conversion::ZeroExtend) => self.copy(inst),
            Op::Convert(Conversion::Bitcast) if inst.dst.width().is_wide() => self.copy(inst),
            Op::Unary(op) => {
                let src = self.in_register(inst.args[0]);
                let dst = self.result_register(inst, Some(src), 0);
                self.backend.unary(self.asm, op, inst.dst.width(), dst, src);
                self.define(inst, dst);
            }
            Op::Convert(how) => {
                let src = self.in_register(inst.args[0]);
                let dst = self.result_register(inst, Some(src), 0);
                self.backend.convert(
                    self.asm,
                    how,
                    [inst.args[0].width(), inst.dst.width()],
                    dst,
                    src,
                );
                self.define(inst, dst);
            }
            Op::Binary(op) => self.binary(inst, op),
            Op::Compare(condition) => {
                let (condition, a, b) = self.comparison(inst, condition);
                let dst = self.result_register(inst, None, 0);
                let flags = self
                    .backend
                    .compare(self.asm, condition, inst.args[0].width(), a, b);
                self.backend.set(self.asm, flags, dst);
                self.define(inst, dst);
            }
            Op::Select(condition) => self.select(inst, condition),
            Op::Sum { shift } => {
                let base = Some(self.in_register(inst.args[0]));
                let index = Some(self.in_register(inst.args[1]));
                let dst = self.result_register(inst, None, 0);
                let terms = Address {
                    base,
                    index,
                    shift,
                    guarded: false,
                    offset: 0,
                };
                self.backend.sum(self.asm, inst.dst.width(), dst, terms);
                self.define(inst, dst);
            }
            Op::Load {
                access,
                shift,
                guarded,
            } => {
                let from = self.address(inst, shift, guarded);
                if inst.flags.contains(InstFlags::FOLDED) {
                    self.folded = Some((Operand::Mem(from), self.position));
                    return;
                }
                let dst = self.result_register(inst, None, 0);
                self.backend.load(self.asm, access, dst, from);
                self.define(inst, dst);
            }
            Op::Store {
                access,
                shift,
                guarded,
            } => {
                let to = self.address(inst, shift, guarded);
                self.store_value(access, to, inst.args[2]);
                self.release_dying(inst);
            }
            Op::Atomic(op, access) => self.atomic(inst, op, access),
            Op::Vector(operands) => self.vector(inst, operands),
            Op::StackPointer => {
                let dst = self.result_register(inst, None, 0);
                self.backend.stack_pointer(self.asm, dst);
                self.define(inst, dst);
            }
            _ => self.control(inst),
        }
        (self.locked, self.folded) = (0, None);
    }

    fn control(&mut self, inst: &Inst) {
        match inst.op {
            Op::Jump => self.jump(inst.label()),
            Op::Branch(condition) => {
                let flags = self.flags(inst, condition);
                self.branch(flags, inst.label());
            }
            Op::JumpTable => {
                let index = self.in_register(inst.args[0]);
                self.jump_table(index, &self.graph.tables[inst.aux as usize]);
            }
            Op::TrapIf(condition) => {
                let flags = self.flags(inst, condition);
                let (trap, rest, section) = (self.asm.block(), self.asm.block(), self.section());
                self.asm.close(Some((flags, trap)), Some(rest));
                self.asm.place(rest, section);
                self.asm.place(trap, Section::Cold);
                self.asm.open(trap);
                if self.plan.marks_sources {
                    self.asm.mark(0, Mark::Source(inst.source));
                }
                self.call(inst);
                self.asm.close(None, None);
                self.asm.open(rest);
            }
            Op::Trap => {
                self.call(inst);
                self.end_path();
            }
            Op::Enter => self.backend.enter(self.asm),
            Op::EnterFrom => {
                let address = self.in_register(inst.args[0]);
                self.backend.enter_from(self.asm, address);
            }
            Op::Receive(reg) => self.receive(inst, reg),
            Op::Pass(to) => {
                let (from, width) = (self.locate(inst.args[0]), inst.args[0].width());
                self.work.passed.push(Transfer { to, from, width });
                self.release_dying(inst);
            }
            Op::Call => {
                // A temporary that lingers here is for another path, as none outlives a guest call.
                let kind = self.graph.calls[inst.aux as usize].kind;
                let is_guest = matches!(kind, CallKind::Guest | CallKind::Awaited);
                for reg in Reg::each(self.dirty) {
                    if !is_guest || self.tracking(self.holders[reg.index()]) != Tracking::Temporary
                    {
                        self.clean(reg);
                    }
                }
                self.release_all();
                self.transfer_passed();
                self.call(inst);
            }
            Op::Return => {
                self.transfer_passed();
                self.backend.ret(self.asm);
                self.end_path();
            }
            Op::TailCall => {
                self.transfer_passed();
                self.backend.leave(self.asm);
                self.backend.jump_to(
                    self.asm,
                    Operand::Mem(Address::at(self.convention.callee, 0)),
                );
                self.end_path();
            }
            Op::Exit => {
                let exit = self.asm.current().map(|block| (block, inst.aux));
                self.asm.exits.extend(exit);
                self.end_path();
            }
            _ => unreachable!("`translate` has the rest"),
        }
    }

    pub(super) fn end_path(&mut self) {
        self.asm.close(None, None);
        self.release_all();
    }

    fn copy(&mut self, inst: &Inst) {
        let (src, width) = (inst.args[0], inst.args[0].width());
        let is_pinned = self.tracking(inst.dst) == Tracking::Pinned;
        let is_crowded = self.free_registers(self.class_of(inst.dst)) == 0 && !inst.dies(0);
        let needs_register = inst.flags.contains(InstFlags::WANTED) && !is_crowded
            || is_pinned
            || matches!(inst.op, Op::Convert(Conversion::ZeroExtend));
        let is_direct = self.reg_of(src).is_some() || self.immediate(width.access(), src).is_some();
        let stays_in_memory = self.is_stored_at_once(inst) || !inst.dies(0);
        if !needs_register && is_direct && stays_in_memory {
            let home = self.home(inst.dst);
            self.store_value(width.access(), home, src);
            self.release_dying(inst);
            if let Some(stale) = self.reg_of(inst.dst) {
                self.release(stale);
            }
            return;
        }
        let from = self.locate(src);
        let handy = if let Operand::Reg(reg) = from {
            Some(reg)
        } else {
            None
        };
        let dst = self.result_register(inst, handy, 0);
        if handy != Some(dst) {
            self.backend.copy(self.asm, width, dst, from);
        }
        self.define(inst, dst);
    }

    /// Registers are received in a run, so none may be taken from a later one.
    fn receive(&mut self, inst: &Inst, reg: Reg) {
        if let Some(pinned) = self.reg_of(inst.dst) {
            self.backend
                .copy(self.asm, inst.dst.width(), pinned, Operand::Reg(reg));
        }
        self.define(inst, reg);
    }

    /// Whether an instruction that overwrites its first operand is better off with the two swapped.
    #[inline]
    fn is_better_swapped(&self, inst: &Inst) -> bool {
        let [a, b, ..] = inst.args;
        let overwritable =
            |position: usize| inst.dies(position) && self.reg_of(inst.args[position]).is_some();
        let is_folded = self
            .folded
            .is_some_and(|(_, at)| self.graph.insts[at].dst == a);
        is_folded
            || (self.reg_of(b).is_some() && self.reg_of(a).is_none() && !inst.dies(0))
            || (overwritable(1) && (!overwritable(0) || b == inst.dst))
    }

    fn binary(&mut self, inst: &Inst, op: Binary) {
        let (left, right) = if op.commutes() && self.is_better_swapped(inst) {
            (1, 0)
        } else {
            (0, 1)
        };
        self.lock_arguments(inst);
        let (b, a) = (self.operand(inst, right), self.in_register(inst.args[left]));
        let clobbers = self.backend.clobbers(op);
        if clobbers != 0 {
            self.release_dying(inst);
            self.vacate(clobbers);
        }
        let dst = self.result_register(inst, Some(a), b.registers() & !a.bit());
        self.backend
            .binary(self.asm, op, inst.dst.width(), dst, a, b);
        self.define(inst, dst);
    }

    fn vector(&mut self, inst: &Inst, operands: Operands) {
        let (first, last) = match operands {
            _ if inst.args[1] == Value::NONE => (None, 0),
            Operands::Commuting if self.is_better_swapped(inst) => (Some(1), 0),
            _ => (Some(0), 1),
        };
        self.lock_arguments(inst);
        let is_number = !inst.args[last].is_variable() && inst.args[last].width() != Width::V128;
        let last = match operands == Operands::Registers || is_number {
            true => Operand::Reg(self.in_register(inst.args[last])),
            false => self.operand(inst, last),
        };
        let first = first.map(|position| self.in_register(inst.args[position]));
        let (handy, awkward) = match (first, last) {
            (Some(first), _) => (Some(first), last.registers() & !first.bit()),
            (None, Operand::Reg(only)) => (Some(only), 0),
            (None, _) => (None, 0),
        };
        let dst = self.result_register(inst, handy, awkward);
        self.backend.vector(self.asm, inst.aux, dst, first, last);
        self.define(inst, dst);
    }

    fn atomic(&mut self, inst: &Inst, op: Atomic, access: Access) {
        self.lock_arguments(inst);
        let args = inst.args.iter().take_while(|arg| **arg != Value::NONE);
        let operands: SmallVec<[Reg; 3]> = args.map(|&arg| self.in_register(arg)).collect();
        self.release_dying(inst);
        self.vacate(self.backend.atomic_clobbers(op));
        let dst = self.result_register(inst, None, 0);
        self.backend.atomic(self.asm, op, access, dst, &operands);
        self.define(inst, dst);
    }

    /// Keeps one argument from being evicted to load another.
    #[inline]
    fn lock_arguments(&mut self, inst: &Inst) {
        for &arg in &inst.args {
            self.locked |= self.reg_of(arg).map_or(0, Reg::bit);
        }
    }

    fn select(&mut self, inst: &Inst, condition: Condition) {
        self.lock_arguments(inst);
        let choices = [
            self.in_register(inst.args[2]),
            self.in_register(inst.args[3]),
        ];
        let (condition, a, b) = self.comparison(inst, condition);
        let handy = if inst.dies(3) || !inst.args[3].is_variable() {
            choices[1]
        } else {
            choices[0]
        };
        let dst = self.result_register(inst, Some(handy), 0);
        let flags = self
            .backend
            .compare(self.asm, condition, inst.args[0].width(), a, b);
        self.backend
            .select(self.asm, flags, inst.dst.width(), dst, choices);
        self.define(inst, dst);
    }

    /// Puts the operands of a comparison where `Backend::compare` takes them.
    fn comparison(&mut self, inst: &Inst, condition: Condition) -> (Condition, Operand, Operand) {
        self.lock_arguments(inst);
        let (b, a) = (self.operand(inst, 1), self.operand(inst, 0));
        let width = inst.args[0].width();
        let is_small = !width.is_float() && self.immediate(width.access(), inst.args[1]).is_some();
        match (a, b, condition.swapped()) {
            (Operand::Reg(_), ..) => (condition, a, b),
            (Operand::Mem(_), ..) if is_small => (condition, a, b),
            (_, Operand::Reg(_), Some(swapped)) => (swapped, b, a),
            _ => (condition, Operand::Reg(self.in_register(inst.args[0])), b),
        }
    }

    fn flags(&mut self, inst: &Inst, condition: Condition) -> Flags {
        let (condition, a, b) = self.comparison(inst, condition);
        self.release_dying(inst);
        if let Some((_, at)) = self.folded {
            self.release_dying(&self.graph.insts[at]);
        }
        self.backend
            .compare(self.asm, condition, inst.args[0].width(), a, b)
    }

    fn address(&mut self, inst: &Inst, shift: u8, guarded: bool) -> Address {
        let [base, index, ..] = inst.args;
        let offset = i64::from(inst.aux as i32);
        self.lock_arguments(inst);
        self.asm.accessor = inst.source;
        let index = (index != Value::NONE).then(|| self.in_register(index));
        match self.graph.bits(base).filter(|_| index.is_none()) {
            Some(bits) => Address {
                guarded,
                ..Address::absolute(bits.wrapping_add_signed(offset) as usize)
            },
            None => Address {
                base: Some(self.in_register(base)),
                index,
                shift,
                guarded,
                offset,
            },
        }
    }

    /// The bits of `value`, if it is a constant that a store by `access` can carry.
    fn immediate(&self, access: Access, value: Value) -> Option<u64> {
        self.graph.bits(value).filter(|&bits| match access.bytes() {
            ..8 => true,
            8 => i32::try_from(bits as i64).is_ok(),
            _ => false,
        })
    }

    fn store_value(&mut self, access: Access, to: Address, value: Value) {
        // An integer may be in a float register, which can't store fewer than four bytes.
        let held = self.reg_of(value).filter(|_| access.bytes() >= 4);
        let src = match self.immediate(access, value) {
            Some(bits) => Operand::Imm(bits),
            None => Operand::Reg(held.unwrap_or_else(|| self.in_register(value))),
        };
        self.backend.store(self.asm, access, to, src);
    }

    fn call(&mut self, inst: &Inst) {
        let call = self.graph.calls[inst.aux as usize];
        let target = match call.address {
            offset if call.through_frame => {
                Operand::Mem(Address::at(self.convention.frame, offset as i32))
            }
            0 => Operand::Mem(Address::at(self.convention.callee, 0)),
            address => Operand::Imm(address as u64),
        };
        self.move_frame(i64::from(call.shift));
        self.backend.call(self.asm, target);
        self.asm.mark(
            0,
            Mark::StopPoint {
                source: inst.source,
                call: inst.aux,
            },
        );
        self.move_frame(-i64::from(call.shift));
    }

    fn move_frame(&mut self, slots: i64) {
        let (frame, bytes) = (self.convention.frame, Operand::Imm((slots * 8) as u64));
        if slots != 0 {
            self.backend
                .binary(self.asm, Binary::Add, Width::I64, frame, frame, bytes);
        }
    }
}
