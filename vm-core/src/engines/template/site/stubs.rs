//! The template of an opcode that has no emitter: it runs the Rust body, and goes where that said.

use super::opcode::TemplateSite;
use crate::engines::native::NativeSite;
use crate::engines::stub::Stub;
use crate::engines::template::callbacks;
use crate::runtime::StubExit;
use crate::spec::{ImmediateKind, Properties};
use vm_codegen::primitive::{Condition, Width};

impl TemplateSite<'_, '_> {
    /// The cache is empty. If the opcode falls through, its outputs are then in their slots.
    pub(super) fn call_stub(&mut self, stub: Stub) {
        let stub = self.cpu.b.address(stub as *const ());
        self.cpu.call_rust(callbacks::on_stub, &[stub], true);
        for (position, immediate) in self.op.immediates.iter().enumerate() {
            let exit = StubExit::JUMP + position as u64;
            match immediate.kind {
                ImmediateKind::Label => self.on_exit(exit, |site| site.jump(position)),
                ImmediateKind::LabelTable => self.on_exit(exit, |site| {
                    let index = site.cpu.rust_result(1, Width::I32);
                    site.jump_table(position, index);
                }),
                _ => {}
            }
        }
        if self.op.can(Properties::RETURNS) {
            self.on_exit(StubExit::RETURN, |site| {
                let count = match site.op.returns.len() {
                    0 => site.window_len(),
                    count => site.constant(Width::I64, count as u64),
                };
                site.return_placed(count);
            });
        }
        if self.op.can(Properties::CALLS) {
            self.on_exit(StubExit::CALL, |site| {
                let [callee, env] = [1, 2].map(|index| site.cpu.rust_result(index, Width::I64));
                site.call(callee, Some(env));
            });
        }
        if !self.op.can(Properties::FALLS_THROUGH) {
            self.unreachable();
        }
    }

    fn on_exit(&mut self, code: u64, leave: impl FnOnce(&mut Self)) {
        let (exit, otherwise) = (self.cpu.rust_result(0, Width::I32), self.label());
        let matches = self.cpu.b.compare_with(Condition::Eq, exit, code);
        self.branch(matches, false, otherwise);
        leave(self);
        self.bind(otherwise);
    }
}
