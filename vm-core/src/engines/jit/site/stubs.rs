//! The code around an opcode that has no emitter: its operands go to the frame, its Rust body
//! runs there, and the code goes where the body said.

use super::state::{JitSite, Mode};
use crate::engines::jit::feedback::watch_stub;
use crate::engines::native::{NativeSite, width_of};
use crate::engines::stub::Stub;
use crate::runtime::StubExit;
use crate::spec::{ImmediateKind, Properties};
use vm_codegen::ir::{Call, CallKind, Value};
use vm_codegen::primitive::{Condition, Width};

impl JitSite<'_> {
    pub(super) fn call_stub(&mut self, stub: Stub) {
        if !self.b.is_reachable() {
            return;
        } else if self.callers.is_some()
            && self.op.can(Properties::RETURNS | Properties::TAIL_CALLS)
        {
            self.stay_apart();
        }
        let awaits = self.op.can(Properties::AWAITS);
        self.b.mark_cold();
        self.publish(self.floor, awaits);
        let mut borrowed = Vec::new();
        for depth in self.floor..self.height() {
            let value = self
                .work
                .window
                .at(depth)
                .unwrap_or_else(|| self.operand(depth));
            self.store_slot(self.slot_at(depth), value);
            borrowed.extend(
                self.is_borrowed(value, self.type_at(depth))
                    .then_some((value, depth)),
            );
        }
        for (tag, depth) in borrowed {
            self.clone_in_place(tag, self.slot_at(depth), self.type_at(depth));
        }
        let env = self.spec.env_word().map(|_| self.code.env_slot() as usize);
        let locals = self.positions(|kind| matches!(kind, ImmediateKind::Local(_)));
        let slots = |slot: usize| slot..slot + self.spec.slot_count(self.code.locals[slot]);
        let mut locals: Vec<usize> = locals
            .flat_map(|position| slots(self.local_index(position)))
            .collect();
        locals.extend(
            self.spec
                .has_call_info
                .then(|| self.code.call_info_slot() as usize),
        );
        locals.retain(|index| self.work.locals[*index] != Value::NONE);
        for &index in locals.iter().chain(&env) {
            self.store_slot(self.offset + index as u32, self.work.locals[index]);
        }
        let mut arguments = vec![
            self.b.address(self.function),
            self.b.constant(Width::I64, self.index.into()),
        ];
        let mut function = stub as usize;
        if let Mode::Recording(feedback, _) = self.mode
            && (awaits || self.cache_site().is_some())
        {
            arguments.extend([
                self.b.constant(Width::I64, function as u64),
                self.b.address(feedback),
            ]);
            function = watch_stub as *const () as usize;
        }
        let call = Call {
            kind: CallKind::Stub,
            ..self.call_to(self.options.trampolines.leave)
        };
        self.call_through_trampoline(function, &arguments, call);
        self.after_host(true);
        // Another call may have run over the spill slots.
        self.reload(self.floor, awaits);
        if self.options.is_debuggable && (awaits || self.callers.is_some()) {
            self.b.forget_slots();
        }
        for &index in locals
            .iter()
            .filter(|_| self.op.can(Properties::WRITES_LOCAL))
        {
            let value = self.load_slot(self.offset + index as u32, self.work.locals[index].width());
            self.write_local(index, value);
        }
        self.follow_stub();
    }

    fn positions(
        &self,
        has_kind: fn(ImmediateKind) -> bool,
    ) -> impl Iterator<Item = usize> + use<> {
        let immediates = self.op.immediates;
        (0..immediates.len()).filter(move |position| has_kind(immediates[*position].kind))
    }

    fn follow_stub(&mut self) {
        let exit = self.rust_result(0, Width::I32);
        for position in self.positions(|kind| kind == ImmediateKind::Label) {
            self.on_exit(exit, StubExit::JUMP + position as u64, |site| {
                site.jump(position)
            });
        }
        for position in self.positions(|kind| kind == ImmediateKind::LabelTable) {
            self.on_exit(exit, StubExit::JUMP + position as u64, |site| {
                let index = site.rust_result(1, Width::I32);
                site.jump_table(position, index);
            });
        }
        if self.op.can(Properties::THROWS) {
            self.on_exit(exit, StubExit::CAUGHT, |site| {
                site.leave_by(site.options.trampolines.land)
            });
        }
        if self.op.can(Properties::RETURNS) {
            self.on_exit(exit, StubExit::RETURN, Self::return_for_stub);
        }
        if self.op.can(Properties::CALLS) {
            self.on_exit(exit, StubExit::CALL, |site| {
                site.reload_window();
                let (callee, env) = (
                    site.rust_result(1, Width::I64),
                    site.rust_result(2, Width::I64),
                );
                if site.spec.has_call_info && !site.work.callees.is_empty() {
                    site.call_info = Some(site.take_call_info());
                }
                site.call_guest(callee, Some(env));
            });
        }
        if !self.op.can(Properties::FALLS_THROUGH) {
            self.unreachable();
        } else if self.has_output_window() {
            self.reload_window();
        } else {
            self.outputs_from_slots(true);
        }
    }

    fn on_exit(&mut self, exit: Value, code: u64, leave: impl FnOnce(&mut Self)) {
        let (otherwise, matches) = (
            self.b.label(),
            self.b.compare_with(Condition::Eq, exit, code),
        );
        self.b.branch(matches, false, otherwise);
        leave(self);
        self.b.bind(otherwise);
    }

    /// The stub has put the results in the frame's first slots.
    fn return_for_stub(&mut self) {
        match *self.function.signature().results() {
            [ty] => {
                let result = self.load_slot(0, width_of(self.spec, ty));
                self.return_each(1, |_, _| result);
            }
            _ => self.b.ret(),
        }
    }
}
