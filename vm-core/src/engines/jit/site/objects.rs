//! Allocations in speculative code. The builder finds those that can be sunk. The site tells it which variables
//! are part of the frame, and has each exit leave what it takes to make the objects.

use core::mem::offset_of;

use smallvec::SmallVec;
use vm_codegen::build::{Builder, Field, ObjectId, Place, Region};
use vm_codegen::ir::{Label, Op, Storage, Value};
use vm_codegen::primitive::{Access, Width};

use super::state::{ExitObjects, JitSite, Mode, PendingRecipe};
use crate::engines::jit::sunk::{
    Buffer, MOST_WORDS, Recipe, Source, SunkField, SunkObject, rebuild,
};
use crate::engines::native::{Allocator, NativeSite, width_of};

/// With more, an exit's further objects escape.
pub const MOST_OBJECTS: usize = 16;

impl JitSite<'_> {
    pub(super) fn allocate_object(
        &mut self,
        allocator: &Allocator,
        arguments: [Value; 2],
    ) -> Value {
        let arguments = arguments.map(|it| self.b.snapshot(it));
        let start = self.b.position();
        let address = self.bump(allocator, arguments);
        // The others reach their slots by address.
        let is_plain_frame =
            !self.spec.owns && !self.code.has_addressed && self.first_memory_slot == u32::MAX;
        if !matches!(self.mode, Mode::Speculative(_)) || self.shared.is_cautious || !is_plain_frame
        {
            return address;
        }
        self.shared.allocator = Some(*allocator);
        self.b.new_object(arguments, start, address)
    }

    /// Before an instruction, takes the private objects out of the variables that nothing can look at.
    #[cold]
    pub(super) fn tidy_holders(&mut self) {
        let mut visible = SmallVec::<[Value; 8]>::new();
        for (slot, variable) in self.b.holding_variables(true) {
            let depth = slot.checked_sub(self.slot_at(0));
            let is_operand =
                depth.is_some_and(|it| it < self.materialized && self.operand(it) == variable);
            let is_local = self.work.locals.contains(&variable);
            // Retiring one that is carried would change a tag which the first iteration has left alone.
            let is_carried = self
                .cargo()
                .is_some_and(|it| it.structure.has_holder(variable));
            if is_operand
                || self.work.pending.contains(&variable)
                || is_local && (is_carried || !self.retire(slot))
            {
                visible.push(variable);
            }
        }
        self.b.hide_holders(self.offset, &visible);
    }

    /// Gives the local that has `slot` its default, if no program could tell.
    fn retire(&mut self, slot: u32) -> bool {
        if self.callers.is_some() || slot >= self.code.named_locals(self.spec).len() as u32 {
            return false;
        }
        let first = slot - u32::from(self.spec.is_payload(self.code.locals[slot as usize]));
        let is_unseen = match self.function.is_in_scope(self.instruction, first) {
            Some(is_in_scope) => !is_in_scope,
            None => {
                !self.options.is_debuggable && !self.code.may_read(self.spec, self.index, first)
            }
        };
        for slot in (first..=slot).filter(|_| is_unseen) {
            let ty = self.code.locals[slot as usize];
            let default = self
                .b
                .constant(width_of(self.spec, ty), self.spec.default_bits(ty));
            self.b.set(self.work.locals[slot as usize], default);
        }
        is_unseen
    }

    /// Finds the private objects that an exit from here can see.
    #[cold]
    pub(super) fn find_exit_objects(&mut self, exit: Label) {
        let mut frame = self.b.holding_variables(false).to_vec();
        let mut stored = self.unsaved(self.height());
        stored.splice(
            ..0,
            self.callers
                .iter()
                .flat_map(|it| it.unsaved.iter().copied()),
        );
        frame.retain(|(slot, _)| !stored.iter().any(|(other, _)| other == slot));
        frame.extend(stored);

        let (mut found, mut order, mut words) = (ExitObjects::default(), Vec::new(), 0);
        let position_of = |order: &mut Vec<ObjectId>, object| {
            order
                .iter()
                .position(|it| *it == object)
                .unwrap_or_else(|| {
                    order.push(object);
                    order.len() - 1
                }) as u8
        };
        for (slot, value) in frame {
            if let Some(pointer) = self.b.pointer_in(value) {
                let place = (slot, position_of(&mut order, pointer.object));
                found.slots.retain(|(other, _)| *other != slot);
                found.slots.push(place);
            }
        }
        while let Some(&object) = order.get(found.objects.len()) {
            let (arguments, fields) = self
                .b
                .describe(object)
                .unwrap_or(([Value::NONE; 2], Vec::new()));
            words += 2 + fields.len();
            if found.objects.len() >= MOST_OBJECTS || words > MOST_WORDS {
                self.b.let_escape(object);
            }
            let link = |field: Field| {
                let pointer = self.b.pointer_in(field.value);
                (field, pointer.map(|it| position_of(&mut order, it.object)))
            };
            let fields = fields.into_iter().map(link).collect();
            found.objects.push((object, arguments, fields));
        }
        self.work.exit_objects = found;
        self.b.rebuild_objects_at(exit);
    }

    /// In an exit, leaves the values of those objects in the buffer.
    pub(super) fn describe_exit_objects(&mut self) {
        let ExitObjects { objects, slots } = core::mem::take(&mut self.work.exit_objects);
        let is_private = |(object, ..): &(ObjectId, _, _)| self.b.is_private(*object);
        let Some(allocator) = self
            .shared
            .allocator
            .filter(|_| objects.iter().any(is_private))
        else {
            return;
        };
        let mut recipe = Box::new(Recipe {
            objects: Vec::new(),
            slots,
        });
        let (buffer, mut words) = (self.b.address(self.options.sunk), 0);
        let buffer = self.b.compute(Op::Move, Width::I64, &[buffer], 0);
        for (object, arguments, fields) in &objects {
            if !self.b.is_private(*object) {
                recipe.objects.push(None);
                continue;
            }
            let (start, address) = (self.b.position(), self.b.address(&raw const *recipe));
            put(self.b, buffer, offset_of!(Buffer, recipe), address);
            let mut source = |value: Value| {
                self.b.bits(value).map(Source::Constant).unwrap_or_else(|| {
                    put(self.b, buffer, offset_of!(Buffer, words) + 8 * words, value);
                    words += 1;
                    Source::Word(words as u8 - 1)
                })
            };
            let arguments = arguments.map(&mut source);
            let field = |&(field, points_to): &(Field, _)| SunkField {
                offset: field.offset,
                bytes: field.access.bytes() as u8,
                source: field
                    .own_offset
                    .map_or_else(|| source(field.value), Source::Constant),
                points_to,
            };
            recipe.objects.push(Some(SunkObject {
                allocator: self.options.generated.host_thunks[allocator.function],
                arguments,
                fields: fields.iter().map(field).collect(),
            }));
            self.b.end_description(*object, start);
        }
        self.work.has_recipes = true;
        self.shared.recipes.push(PendingRecipe {
            recipe,
            objects: objects.into_iter().map(|(object, ..)| object).collect(),
        });
    }

    /// At the end of the exits, once every value is in its slot.
    pub(super) fn rebuild_objects(&mut self) {
        if !self.work.has_recipes {
            return;
        }
        let (buffer, onwards) = (self.b.address(self.options.sunk), self.b.label());
        let place = Place::at(buffer, offset_of!(Buffer, recipe) as i32);
        let recipe = self.b.load(Access::I64, place);
        self.b.branch(recipe, false, onwards);
        // The call may need that word for itself.
        let target = self
            .options
            .context
            .wrapping_byte_add(offset_of!(crate::runtime::Context, save_area.target));
        let entry = self.load_absolute(Width::I64, target);
        self.call_quietly(rebuild as *const () as usize, &[buffer]);
        self.store_absolute(target, entry);
        self.b.bind(onwards);
    }
}

fn put(b: &mut Builder, buffer: Value, offset: usize, value: Value) {
    debug_assert!(matches!(b.storage(value), None | Some(Storage::Temporary)));
    let place = Place::at(buffer, offset as i32).within(Region::Frame);
    b.store(value.width().access(), place, value);
}

/// Takes out of each recipe the objects that have escaped since, and gives the recipes that have any left.
#[expect(clippy::vec_box, reason = "machine code holds their addresses")]
pub(super) fn finish_recipes(b: &Builder, pending: Vec<PendingRecipe>) -> Vec<Box<Recipe>> {
    let finish = |PendingRecipe {
                      mut recipe,
                      objects,
                  }| {
        for (sunk, object) in recipe.objects.iter_mut().zip(objects) {
            sunk.take_if(|_| !b.is_private(object));
        }
        recipe.objects.iter().any(Option::is_some).then_some(recipe)
    };
    pending.into_iter().filter_map(finish).collect()
}
