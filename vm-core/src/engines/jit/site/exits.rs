//! Both ends of a loop that is compiled without the rest of its function. It takes over an
//! interpreter's frame, and hands it back with every value in its slot.

use core::mem::offset_of;

use vm_codegen::build::Place;
use vm_codegen::ir::{Op, Storage, Value};
use vm_codegen::primitive::{Access, Width};

use super::state::{JitSite, Mode, TooLarge};
use crate::runtime::Context;

impl JitSite<'_> {
    /// A variable that has not been assigned is in its slot, so there is nothing to load.
    pub(super) fn take_over_frame(&mut self) {
        self.declare_locals();
        if let Some(ty) = self.spec.env_word() {
            let env = self.slot_variable(self.code.env_slot(), ty);
            self.work.locals.push(env);
        }
        self.b.emit(Op::Enter, Value::NONE, &[], 0);
    }

    /// Ends every path that leads out of the instructions. A whole function has none.
    pub(super) fn build_exits(&mut self, most_primitives: usize) -> Result<(), TooLarge> {
        self.fall_through_to(self.range.end);
        self.build_outer_handlers();
        if self.work.exits.is_empty() {
            return Ok(());
        }
        let (exits, common) = (core::mem::take(&mut self.work.exits), self.b.source_label());
        for (index, label) in exits {
            self.b.start_opcode(index, false);
            self.b.bind(label);
            self.b.expose_objects();
            for (_, variable) in self.operand_variables_at(index) {
                self.hand_back(variable);
            }
            let resume = self
                .options
                .context
                .wrapping_byte_add(offset_of!(Context, save_area.resume));
            let (resume, next) = (
                self.b.address(resume),
                self.b.constant(Width::I32, u64::from(index) + 1),
            );
            self.b.store(Access::I32, Place::at(resume, 0), next);
            self.b.goto(common);
            if self.b.graph.insts.len() > most_primitives {
                return Err(TooLarge {
                    estimate: 2 * most_primitives,
                });
            }
        }
        self.b.bind(common);
        for index in 0..self.code.locals.len() {
            self.hand_back(self.work.locals[index]);
        }
        self.b.ret();
        Ok(())
    }

    /// Stores a variable that the loop may have changed, as the whole word that interpreters write.
    pub(super) fn hand_back(&mut self, variable: Value) {
        // The recording code may have run the paths that speculative code lacks.
        let is_partial = !self.is_whole && matches!(self.mode, Mode::Speculative(_));
        if let Some(Storage::Slot(slot) | Storage::Root(slot)) = self.b.storage(variable)
            && (self.b.is_written(slot) || is_partial)
        {
            let word = match variable.width() {
                Width::F64 | Width::V128 => variable,
                _ => self.b.widened(variable),
            };
            self.store_slot(slot, word);
        }
    }
}
