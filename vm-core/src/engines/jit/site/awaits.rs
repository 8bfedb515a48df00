//! A call that is awaited as a row's value. Where speculative code has met one, it makes a plain call, whose
//! frame takes the place of the row's inputs. Any other code leaves it to the stub.

use core::mem::offset_of;

use smallvec::SmallVec;
use vm_codegen::build::Place;
use vm_codegen::ir::Value;
use vm_codegen::primitive::{Access, Condition, Width};

use super::state::{JitSite, Mode};
use crate::runtime::{Context, FEW_SPILL_SLOTS, Function};
use crate::spec::{Properties, Type};

/// The macro lowers no call that sends more. They may reach past the frame, into its spill slots.
const MOST_AWAITED_SLOTS: usize = 8;
const _: () = assert!(MOST_AWAITED_SLOTS < FEW_SPILL_SLOTS);

impl JitSite<'_> {
    /// Whether the instruction at hand makes such calls itself.
    #[inline]
    pub(super) fn awaits_natively(&self) -> bool {
        matches!(self.mode, Mode::Speculative(feedback) if feedback.instruction(self.index).has_fallen_back.get())
            && self.op.can(Properties::AWAITS)
    }

    pub(super) fn call_awaited(
        &mut self,
        callee: Value,
        env: Option<Value>,
        values: &[Value],
        types: &'static [Type],
    ) {
        if !self.b.is_reachable() {
            return;
        }
        let first = self.slot_at(self.floor);
        self.overhang = self
            .overhang
            .max((first + values.len() as u32).saturating_sub(self.code.frame_slots));
        // They overwrite the inputs, which some of them are.
        let values: SmallVec<[_; MOST_AWAITED_SLOTS]> =
            values.iter().map(|value| self.b.snapshot(*value)).collect();
        let (callee, env) = (self.b.snapshot(callee), env.map(|env| self.b.snapshot(env)));

        // SAFETY: the context is live, and the compiler holds no reference into it.
        let expected = unsafe { (*self.options.context).signature_id(types, &self.output_types()) };
        let actual = self.b.load(
            Access::I32,
            Place::at(callee, offset_of!(Function, signature_id) as i32),
        );
        let (mismatch, fits) = (
            self.b.label(),
            self.b.compare_with(Condition::Eq, actual, expected.into()),
        );
        self.b.branch(fits, false, mismatch);
        self.call_with(callee, env, &values, first);

        self.b.bind(mismatch);
        for (slot, &value) in (first..).zip(&values) {
            let word = self.b.widened(value);
            self.b.store(Access::I64, self.place(slot), word);
        }
        let env = self.callee_env(env).unwrap_or(callee);
        let (address, count) = (
            self.slot_address(first),
            self.b.constant(Width::I64, types.len() as u64),
        );
        let arguments = [callee, env, address, self.b.address(types.as_ptr()), count];
        self.call_rust(
            Context::await_in_driver as *const () as usize,
            &arguments,
            true,
        );
        self.b.forget_slots();
        self.b.forget_temporaries();
        self.outputs_from_slots(true);
        self.leave_opcode();
    }
}
