//! Objects that one iteration of a peeled loop makes for the next. They go round as their fields, and the head of the
//! repeating copy makes new objects of those. Whatever leaves that copy gets new ones again, so none of the loop's own has to escape.

use core::cell::Cell;
use core::ops::Range;

use vm_codegen::build::{FirstIteration, ObjectId, Parts, Structure};
use vm_codegen::ir::{Label, Value};
use vm_codegen::primitive::Condition;

use super::objects::MOST_OBJECTS;
use super::state::{Cargo, Carry, CarryStage, JitSite, Mode};
use crate::engines::jit::feedback::LoopHead;

/// Each takes a bit of `LoopHead::varying_parts`.
const MOST_VALUES: usize = u64::BITS as usize;

impl<'a> JitSite<'a> {
    /// Before the first iteration of a loop that is peeled.
    pub(super) fn begin_carrying(&mut self, body: Range<u32>, start: FirstIteration) {
        let is_fit = !self.loop_head(body.start).carries_nothing.get();
        self.work.carry = is_fit.then_some(Carry {
            body,
            stage: CarryStage::Awaiting(start),
        });
    }

    fn loop_head(&self, head: u32) -> &'a LoopHead {
        let Mode::Speculative(feedback) = self.mode else {
            unreachable!("only speculative code is peeled")
        };
        &feedback.loops[&head]
    }

    /// Ends a path that goes back to `head`, if it takes objects there. `tags` are those that `next` takes for granted.
    pub(super) fn carry_to(&mut self, head: u32, next: Label, tags: &[(u32, u64)]) {
        let is_own = |it: &mut Carry| it.body.start == head && self.b.is_reachable();
        let Some(Carry { body, stage }) = self.work.carry.take_if(is_own) else {
            return;
        };
        let recorded = self.loop_head(head);
        let parts = self.parts_at(head);
        let stage = match (stage, parts) {
            (CarryStage::Awaiting(start), Some(parts))
                if self.b.is_free_of_calls(start) && parts.values.len() <= MOST_VALUES =>
            {
                let cargo = self.first_cargo(&parts, recorded.varying_parts.get());
                self.send_round(head, next, tags, &cargo, &parts);
                CarryStage::Loaded(cargo)
            }
            (CarryStage::Awaiting(_), _) => return,
            (CarryStage::Repeating(cargo, remade), Some(parts))
                if self.uses_any(&remade) && repeats(&cargo, &remade, &parts) =>
            {
                self.note_varying_parts(&cargo, &parts, &recorded.varying_parts);
                self.send_round(head, next, tags, &cargo, &parts);
                CarryStage::Repeating(cargo, remade)
            }
            // The first iteration has a second way back, or the copy has other objects.
            _ => return self.build_again_with(&recorded.carries_nothing),
        };
        self.work.carry = Some(Carry { body, stage });
    }

    /// A loop that never looks at its objects may be making them to bring a collection about.
    fn uses_any(&self, objects: &[ObjectId]) -> bool {
        objects.iter().any(|it| self.b.is_read(*it))
    }

    /// A value is taken to be the same in each iteration, until a build has shown that it varies.
    fn first_cargo(&mut self, parts: &Parts, varying: u64) -> Cargo {
        let with_carrier = |(position, &value): (usize, &Value)| {
            let varies = varying >> position & 1 != 0;
            (value, varies.then(|| self.b.carrier(value)))
        };
        Cargo {
            structure: parts.structure.clone(),
            values: parts.values.iter().enumerate().map(with_carrier).collect(),
        }
    }

    fn note_varying_parts(&mut self, cargo: &Cargo, parts: &Parts, varying: &Cell<u64>) {
        for (position, &(first, carrier)) in cargo.values.iter().enumerate() {
            if carrier.is_none() && !self.b.are_equal(first, parts.values[position]) {
                varying.update(|bits| bits | 1 << position);
                self.shared.is_spoiled = true;
            }
        }
    }

    fn send_round(
        &mut self,
        head: u32,
        next: Label,
        tags: &[(u32, u64)],
        cargo: &Cargo,
        parts: &Parts,
    ) {
        let retyped = self.b.label();
        for &(slot, usual) in tags {
            let tag = self.read_slot(slot as usize);
            let is_usual = self.b.compare_with(Condition::Eq, tag, usual);
            self.b
                .branch_expecting(is_usual, false, retyped, Some(false));
        }
        for (&(_, carrier), &value) in cargo.values.iter().zip(&parts.values) {
            carrier.inspect(|&carrier| self.b.fill_carrier(carrier, value));
        }
        self.b.hide_holders(0, &[]);
        self.b.goto(next);
        self.b.bind(retyped);
        self.renew_objects(head);
        let entry = self.label_at(head);
        self.b.goto(entry);
    }

    /// Once the first iteration has been built, and the head of a copy that `hoists` has been bound.
    pub(super) fn unload_objects(&mut self, hoists: bool) {
        let Some(Carry {
            body,
            stage: CarryStage::Loaded(cargo),
        }) = self.work.carry.take()
        else {
            return;
        };
        if !hoists {
            return self.build_again_with(&self.loop_head(body.start).carries_nothing);
        }
        let read = |&(first, carrier): &(Value, Option<Value>)| {
            carrier.map_or(first, |it| self.b.read_carrier(it, first.width()))
        };
        let values = Vec::from_iter(cargo.values.iter().map(read));
        let remade = self.make_objects(&cargo.structure, &values);
        self.work.carry = Some(Carry {
            body,
            stage: CarryStage::Repeating(cargo, remade),
        });
    }

    /// What the head of the copy at hand has made its objects of, if it has any.
    pub(super) fn cargo(&self) -> Option<&Cargo> {
        match &self.work.carry.as_ref()?.stage {
            CarryStage::Repeating(cargo, _) => Some(cargo),
            _ => None,
        }
    }

    /// Before a jump to the instruction at `target`.
    #[inline]
    pub(super) fn renew_objects_if_leaving(&mut self, target: u32) {
        let leaves = |it: &Carry| !it.body.contains(&target);
        if self.work.carry.as_ref().is_some_and(leaves) && self.cargo().is_some() {
            self.renew_objects(target);
        }
    }

    /// Puts copies in place of the private objects, on a path that goes straight to `target`.
    pub(super) fn renew_objects(&mut self, target: u32) {
        if let Some(parts) = self.parts_at(target) {
            self.make_objects(&parts.structure, &parts.values);
        }
    }

    fn parts_at(&mut self, target: u32) -> Option<Parts> {
        if !self.b.is_reachable() || !self.b.has_private_objects() {
            return None;
        }
        // An operand that the jump drops may share its slot with one that it keeps.
        let operands = self.operand_variables_at(target).into_iter();
        let mut visible = Vec::from_iter(operands.map(|(_, variable)| variable));
        visible.extend(&self.work.locals);
        self.b.hide_holders(0, &visible);
        self.b.take_apart(MOST_OBJECTS)
    }

    fn make_objects(&mut self, structure: &Structure, values: &[Value]) -> Vec<ObjectId> {
        let allocator = self.shared.allocator.expect("it has made the first ones");
        let (arguments, fields) = values.split_at(2 * structure.object_count());
        let allocate = |&pair| self.allocate_object(&allocator, pair);
        let addresses = Vec::from_iter(arguments.as_chunks().0.iter().map(allocate));
        self.b.put_together(structure, &addresses, fields);
        let pointers = addresses.iter().filter_map(|&it| self.b.pointer_in(it));
        pointers.map(|it| it.object).collect()
    }
}

/// An object that went round again could be made at each head, with no row to see that a collection is due.
fn repeats(cargo: &Cargo, remade: &[ObjectId], parts: &Parts) -> bool {
    parts.structure == cargo.structure && !parts.objects.iter().any(|it| remade.contains(it))
}
