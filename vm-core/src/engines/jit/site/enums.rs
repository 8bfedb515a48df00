//! Enums that own. A pending operand that is a local's variable is borrowed, and is cloned only once it
//! leaves the pending operands. An emitter sees only values that own nothing: it falls back otherwise.

use vm_codegen::ir::{Storage, Value};
use vm_codegen::primitive::{Binary, Condition, Width};

use super::state::{JitSite, Output};
use crate::runtime::{Context, HostThunk};
use crate::spec::{OWNING_TAG, Type};

/// With more locals that can own, a return calls the runtime without looking at them.
const MOST_TESTED_LOCALS: usize = 16;

impl JitSite<'_> {
    /// Whether `value` is the tag, of the type `ty`, of an enum that a local still owns.
    #[inline]
    pub(super) fn is_borrowed(&self, value: Value, ty: Type) -> bool {
        let locals = || self.offset..self.offset + self.code.env_slot();
        self.spec.owns
            && self.spec.is_owning(ty)
            && !self.spec.is_payload(ty)
            && matches!(self.b.storage(value), Some(Storage::Root(slot)) if locals().contains(&slot))
    }

    /// Calls a function that neither fails nor looks at the frame's operands, if `tag` owns.
    fn if_owning(
        &mut self,
        tag: Value,
        thunk: HostThunk,
        arguments: impl FnOnce(&mut Self) -> [Value; 3],
    ) {
        let (plain, owns) = (
            self.b.label(),
            self.b.compare_with(Condition::GeUnsigned, tag, OWNING_TAG),
        );
        self.b.branch(owns, false, plain);
        let arguments = arguments(self);
        self.call_runtime(thunk as usize, &arguments);
        self.b.bind(plain);
    }

    fn type_number(&mut self, ty: Type) -> Value {
        let Type::Value(index) = ty else {
            unreachable!("an enum is a value type")
        };
        self.b.constant(Width::I64, index.into())
    }

    /// Replaces the copy of an enum that is at `slot` with a clone.
    pub(super) fn clone_in_place(&mut self, tag: Value, slot: u32, ty: Type) {
        self.if_owning(tag, Context::clone_in_place, |site| {
            let ty = site.type_number(ty);
            [site.slot_address(slot), ty, ty]
        });
        self.b.overwrite(slot + 1);
    }

    pub(super) fn push_pair_local(&mut self) {
        let (slot, depth) = (self.local_index(0), self.height());
        let ty = self.code.locals[slot];
        let (tag, payload) = (self.read_slot(slot), self.read_slot(slot + 1));
        self.work.pending.extend([tag, payload]);
        if self.spec.is_owning(ty) && self.code.addressed[slot] {
            self.materialize_beneath(
                depth + 2,
                self.code.instructions[self.index as usize + 1].stack,
            );
            self.clone_in_place(tag, self.slot_at(depth), ty);
        }
    }

    /// What an opcode that only moves the top pair to a local does.
    pub(super) fn assign_pair(&mut self, keeps: bool) {
        self.floor = self.height() - 2;
        self.detach_locals();
        let slot = self.local_index(0);
        let (ty, tag) = (self.code.locals[slot], self.operand(self.floor));
        let owns = self.spec.is_owning(ty);
        if self.is_borrowed(tag, ty) {
            self.materialize_beneath(self.height(), self.instruction.stack);
        }
        let new = [0, 1].map(|word| self.operand(self.floor + word));
        if owns {
            let old = self.read_slot(slot);
            self.if_owning(old, Context::drop_words, |site| {
                [old, site.read_slot(slot + 1), site.type_number(ty)]
            });
        }
        self.write_local(slot, new[0]);
        if !self.spec.is_vector(ty) {
            self.write_local(slot + 1, new[1]);
            self.alias = None;
        }
        self.work.outputs.clear();
        if keeps && !owns {
            self.work.outputs.extend(new.map(Output::Is));
        }
        self.push_outputs();
        if keeps && owns {
            self.push_pair_local();
        }
    }

    /// Drops what the frame owns beneath the instruction's inputs, since it is about to end.
    pub(super) fn release_frame(&mut self) {
        if !self.spec.owns || !self.code.has_managed {
            return;
        }
        let (spec, code) = (self.spec, self.code);
        let is_tag = |slot: &usize| {
            spec.is_owning(code.locals[*slot]) && !spec.is_payload(code.locals[*slot])
        };
        let env = spec
            .env
            .filter(|&ty| spec.is_owning(ty))
            .map(|_| code.call_info_slot() as usize);
        let tags: Vec<_> = env
            .into_iter()
            .chain((0..code.locals.len()).filter(is_tag))
            .take(MOST_TESTED_LOCALS + 1)
            .collect();
        let beneath = code.stacks.truncate(self.instruction.stack, self.floor);
        let plain = self.b.label();
        if tags.len() <= MOST_TESTED_LOCALS && code.stacks.owned(beneath) == 0 {
            let mut all = self.b.constant(Width::I64, 0);
            for slot in tags {
                let tag = self.read_slot(slot);
                all = self.b.binary(Binary::Or, all, tag);
            }
            let owns = self.b.compare_with(Condition::AnyBits, all, OWNING_TAG);
            self.b.branch(owns, false, plain);
        }
        self.publish(self.floor, false);
        self.call_runtime(Context::release_frame as *const () as usize, &[]);
        if self.b.is_reachable() {
            // It has emptied slots, which can therefore no longer stand in for copies of them.
            self.b.forget_slots();
        }
        self.b.bind(plain);
    }
}
