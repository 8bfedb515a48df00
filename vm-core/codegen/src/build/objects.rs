//! Objects that speculative code allocates. One is *private* until it *escapes*, which is any use but to
//! copy its address, add a constant to that, or reach one of its fields. A private object's fields are read from what
//! was stored there. One that never escapes is *sunk*: only the exits that can see it make it.

use core::ops::Range;

use smallvec::SmallVec;

use super::holders::{Holders, ObjectId, Pointer, Pointing};
use super::scopes::Scope;
use super::{Builder, Place};
use crate::ir::{Op, Value};
use crate::primitive::{Access, Binary, Width};
use crate::range;

/// An object with more stores escapes, which bounds the searches here.
const MOST_STORES: usize = 48;

/// An allocator's addresses have no more, so the rest can hold a tag.
const ADDRESS_BITS: u64 = 48;
const ADDRESS_MASK: u64 = (1 << ADDRESS_BITS) - 1;

/// What has been stored in a private object.
#[derive(Clone, Copy)]
pub struct Field {
    pub offset: u32,
    pub access: Access,
    pub value: Value,
    /// What that adds to the object's own address, if it points into it.
    pub own_offset: Option<u64>,
    scope: Scope,
    position: u32,
}

impl Field {
    fn overlaps(&self, offset: u32, access: Access) -> bool {
        self.offset < offset + access.bytes() && offset < self.offset + self.access.bytes()
    }
}

struct Object {
    /// The instructions that give its address. The last one is a copy.
    allocation: Range<u32>,
    /// What the allocator was given.
    arguments: [Value; 2],
    scope: Scope,
    /// In order, on whichever path.
    stores: Vec<Field>,
    /// Those that escape if it does.
    contents: SmallVec<[ObjectId; 2]>,
    /// The instructions that exits need only if it is sunk.
    descriptions: Vec<Range<u32>>,
    has_escaped: bool,
    is_read: bool,
    /// It has been made of another's parts, or another of its own.
    is_copied: bool,
}

#[derive(Default)]
pub(super) struct Objects {
    all: Vec<Object>,
    private: u32,
    /// By the index of a variable or a temporary. Those past the end are `Never`.
    pub pointing: Vec<Pointing>,
    pub holders: Holders,
}

impl Objects {
    pub fn reset(&mut self) {
        self.all.clear();
        self.pointing.clear();
        self.holders.reset();
        self.private = 0;
    }

    #[inline]
    pub fn has_private(&self) -> bool {
        self.private != 0
    }

    pub fn is_private(&self, object: ObjectId) -> bool {
        !self.all[object.0 as usize].has_escaped
    }

    pub fn note_copy(&mut self, object: ObjectId) {
        self.all[object.0 as usize].is_copied = true;
    }

    pub fn escape(&mut self, object: ObjectId) {
        let mut due = SmallVec::<[ObjectId; 8]>::from_slice(&[object]);
        while let Some(ObjectId(index)) = due.pop() {
            let object = &mut self.all[index as usize];
            if !core::mem::replace(&mut object.has_escaped, true) {
                self.private -= 1;
                due.extend_from_slice(&object.contents);
            }
        }
    }
}

impl Builder {
    /// Says that the instructions from `start` on give the `address` of zeroed memory, and do nothing else that a program
    /// can see. `describe` gives `arguments` back, which are no variables.
    pub fn new_object(&mut self, arguments: [Value; 2], start: u32, address: Value) -> Value {
        if !self.is_numbering() {
            return address;
        }
        let address = self.compute(Op::Move, Width::I64, &[address], 0);
        let object = ObjectId(self.objects.all.len() as u32);
        self.objects.all.push(Object {
            allocation: start..self.position(),
            arguments,
            scope: self.facts.current.scope,
            stores: Vec::new(),
            contents: SmallVec::new(),
            descriptions: Vec::new(),
            has_escaped: false,
            is_read: false,
            is_copied: false,
        });
        self.objects.private += 1;
        self.give_pointer(address, Some(Pointer { object, offset: 0 }));
        self.bound(address, |_| range::Range::between(1, ADDRESS_MASK as i64))
    }

    /// Whether no call and no loop's head has come since it was allocated.
    pub(super) fn is_undisturbed_object(&self, object: ObjectId) -> bool {
        let object = &self.objects.all[object.0 as usize];
        self.scopes.dominates(object.scope) && object.allocation.end >= self.facts.current.last_call
    }

    /// Follows pointers through an instruction that is about to be emitted.
    #[inline(never)]
    pub(super) fn follow_pointers(&mut self, op: Op, dst: Value, args: &[Value]) {
        if self.facts.current.is_exit {
            return;
        } else if matches!(op, Op::Load { guarded, .. } | Op::Store { guarded, .. } if guarded) {
            self.expose_objects();
        }
        if !args.iter().chain([&dst]).any(|&it| self.may_point(it)) {
            return;
        }
        let pointers: SmallVec<[_; 4]> = args.iter().map(|&it| self.pointer_in(it)).collect();
        let result = match (op, &pointers[..]) {
            (Op::Move, &[pointer]) => pointer,
            (Op::Binary(op), &[Some(pointer), None]) => {
                self.bits(args[1]).and_then(|bits| moved(pointer, op, bits))
            }
            _ => None,
        };
        if result.is_none() {
            (pointers.into_iter().flatten()).for_each(|it| self.objects.escape(it.object));
        }
        if dst.is_variable() {
            self.give_pointer(dst, result);
        }
    }

    /// The tag of a boxed pointer to a private object, if `op` takes that out.
    pub(super) fn tag_of_pointer(&mut self, op: Binary, value: Value, bits: u64) -> Option<u64> {
        let is_tag = op == Binary::ShrUnsigned && (ADDRESS_BITS..64).contains(&bits);
        let pointer = (is_tag && self.objects.has_private()).then(|| self.pointer_in(value))??;
        (pointer.offset & ADDRESS_MASK == 0).then_some(pointer.offset >> bits)
    }

    /// The private object that `place` is in, and where.
    fn field_at(&mut self, place: Place) -> Option<(ObjectId, u32)> {
        let is_fit = self.objects.has_private() && self.reachable && !self.facts.current.is_exit;
        let pointer =
            (is_fit && place.index == Value::NONE).then(|| self.pointer_in(place.base))??;
        let offset = u16::try_from(pointer.offset.wrapping_add_signed(place.offset.into()));
        Some((pointer.object, offset.ok()?.into()))
    }

    /// What a load gives, if it is from a private object and that is known.
    #[inline]
    pub(super) fn load_field(&mut self, access: Access, from: Place) -> Option<Value> {
        let (ObjectId(index), offset) = self.field_at(from)?;
        self.objects.all[index as usize].is_read = true;
        let mut stores = self.objects.all[index as usize].stores.iter();
        let Some(&last) = stores.rfind(|it| it.overlaps(offset, access)) else {
            return Some(self.constant(access.width(), 0));
        };
        let is_same = last.offset == offset && last.access.bytes() == access.bytes();
        if !is_same || !self.scopes.dominates(last.scope) {
            return None;
        }
        match access {
            Access::U8 | Access::U16 if last.value.width() == Width::I32 => {
                let mask = u64::MAX >> (64 - 8 * access.bytes());
                Some(self.binary_with(Binary::And, last.value, mask))
            }
            _ => (access == last.value.width().access()).then_some(last.value),
        }
    }

    /// Makes a store, if it is to a private object. No other load can see that.
    #[inline]
    pub(super) fn store_field(&mut self, access: Access, to: Place, value: Value) -> bool {
        let Some((object, offset)) = self.field_at(to) else {
            return false;
        };
        let value = self.snapshot(value);
        let pointer = self.pointer_in(value);
        let content = pointer.map(|it| it.object);
        let field = Field {
            offset,
            access,
            value,
            own_offset: pointer.filter(|it| it.object == object).map(|it| it.offset),
            scope: self.facts.current.scope,
            position: self.position(),
        };
        let is_plain = self.is_single(value) && (content.is_none() || access == Access::I64);
        let record = &mut self.objects.all[object.0 as usize];
        if record.has_escaped || record.stores.len() == MOST_STORES || !is_plain {
            return false;
        }
        record.stores.push(field);
        record.contents.extend(content);
        let address = self.graph.insts[record.allocation.end as usize - 1].dst;
        self.mark_changed();
        let stored = self.without_narrowing(access, self.uncopied(value));
        let op = Op::Store {
            access,
            shift: 0,
            guarded: false,
        };
        self.push(op, Value::NONE, &[address, Value::NONE, stored], offset);
        true
    }

    /// The allocator's arguments and the stores that would make a private object as it is here, in order. It escapes if
    /// they depend on the path.
    pub fn describe(&mut self, object: ObjectId) -> Option<([Value; 2], Vec<Field>)> {
        let record = &self.objects.all[object.0 as usize];
        let mut fields: Vec<Field> = Vec::new();
        for store in &record.stores {
            fields.retain(|it| (it.offset, it.access) != (store.offset, store.access));
            fields.push(*store);
        }
        let arguments = record.arguments;
        if !fields.iter().all(|it| self.scopes.dominates(it.scope)) {
            self.objects.escape(object);
        }
        self.objects
            .is_private(object)
            .then_some((arguments, fields))
    }

    /// Says that the instructions from `start` on are needed only if `object` is sunk.
    pub fn end_description(&mut self, object: ObjectId, start: u32) {
        let description = start..self.position();
        (self.objects.all[object.0 as usize].descriptions).push(description);
    }

    pub fn let_escape(&mut self, object: ObjectId) {
        self.objects.escape(object);
    }

    /// Whether it has not escaped so far.
    pub fn is_private(&self, object: ObjectId) -> bool {
        self.objects.is_private(object)
    }

    /// Whether any of its fields has been loaded while it was private.
    pub fn is_read(&self, object: ObjectId) -> bool {
        self.objects.all[object.0 as usize].is_read
    }

    /// Drops the code of each object that has not escaped, whose address is then 0. It gives their number.
    pub fn sink_objects(&mut self) -> u32 {
        // A program that waits for a collection makes objects that it never looks at.
        for object in (0..self.objects.all.len() as u32).map(ObjectId) {
            if !self.is_read(object) && !self.objects.all[object.0 as usize].is_copied {
                self.objects.escape(object);
            }
        }
        let null = self.constant(Width::I64, 0);
        let insts = &mut self.graph.insts;
        for object in &self.objects.all {
            if object.has_escaped {
                let described = object.descriptions.iter().cloned().flatten();
                described.for_each(|position| insts[position as usize].remove());
                continue;
            }
            let Range { start, end } = object.allocation;
            insts[end as usize - 1].args[0] = null;
            let stores = object.stores.iter().map(|it| it.position);
            (stores.chain(start..end - 1)).for_each(|position| insts[position as usize].remove());
        }
        self.objects.private
    }
}

/// What an operation with a constant makes of a pointer, if that is the object's address plus a constant again.
fn moved(Pointer { object, offset }: Pointer, op: Binary, bits: u64) -> Option<Pointer> {
    let is_start = offset & ADDRESS_MASK == 0;
    let offset = match op {
        Binary::Add => offset.wrapping_add(bits),
        Binary::Or if is_start && bits & ADDRESS_MASK == 0 => offset | bits,
        Binary::And if is_start && bits & ADDRESS_MASK == ADDRESS_MASK => offset & bits,
        _ => return None,
    };
    Some(Pointer { object, offset })
}
