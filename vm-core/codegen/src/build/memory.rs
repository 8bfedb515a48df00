//! Loads and stores. In speculative code, a load takes what was last loaded from its place or stored there,
//! unless a store or a call may have changed that.

use hashbrown::HashMap;

use super::Builder;
use super::numbering::{Earlier, Number};
use crate::ir::{Op, Value};
use crate::primitive::{Access, Atomic, Binary};
use crate::range::Range;

/// How many stores of its own family a load looks past.
const REACH: usize = 64;

/// A part of memory. Two accesses can overlap only if their regions can.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Region {
    /// Any but the next four.
    Any,
    /// Slots that nothing has the address of.
    Frame,
    /// Words that only the runtime and the site know of.
    Runtime,
    /// A field that is reached only by its name.
    Field(u32),
    /// The same, if it holds the only such pointer to what it points to.
    UniqueField(u32),
    /// What that points to, which `Any` may reach too.
    Pointee(u32),
    /// One word of that, by its number.
    Word(u32, i32),
}

impl Region {
    /// Only regions of one family can overlap.
    fn family(self) -> Self {
        match self {
            Self::Pointee(_) | Self::Word(..) => Self::Any,
            _ => self,
        }
    }

    fn can_overlap(self, other: Self) -> bool {
        use Region::*;
        match (self, other) {
            (Any, Pointee(_) | Word(..)) | (Pointee(_) | Word(..), Any) => true,
            (Pointee(a), Word(b, _)) | (Word(a, _), Pointee(b)) => a == b,
            _ => self == other,
        }
    }
}

/// Where a pointer has come from.
#[derive(Clone, Copy)]
struct Provenance {
    /// That of a `Region::UniqueField`.
    field: u32,
    /// What has been added to it, if that is a constant.
    offset: Option<i64>,
}

impl Provenance {
    fn region(self, access: Access, place: &Place) -> Region {
        let start = self.offset.filter(|_| place.index == Value::NONE);
        let start = start.and_then(|it| i32::try_from(it).ok()?.checked_add(place.offset));
        match start.filter(|start| (start & 7) as u32 + access.bytes() <= 8) {
            Some(start) => Region::Word(self.field, start >> 3),
            None => Region::Pointee(self.field),
        }
    }
}

/// `base + (index << shift) + offset`.
#[derive(Clone, Copy)]
pub struct Place {
    pub base: Value,
    pub index: Value,
    pub shift: u8,
    pub offset: i32,
    pub guarded: bool,
    pub region: Region,
}

impl Place {
    #[inline]
    pub fn at(base: Value, offset: i32) -> Self {
        Self {
            base,
            index: Value::NONE,
            shift: 0,
            offset,
            guarded: false,
            region: Region::Any,
        }
    }

    #[inline]
    pub fn within(self, region: Region) -> Self {
        Self { region, ..self }
    }
}

/// A place, by the numbers of its terms.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Location {
    terms: ([Number; 2], u8),
    offset: i64,
    access: Access,
}

impl Location {
    fn is_apart_from(&self, other: &Self) -> bool {
        let ends_before =
            |a: &Self, b: &Self| b.offset.wrapping_sub(a.offset) >= i64::from(a.access.bytes());
        self.terms == other.terms && (ends_before(self, other) || ends_before(other, self))
    }
}

#[derive(Clone, Copy)]
struct Store {
    position: u32,
    region: Region,
    /// Absent if it may be anywhere in the region.
    location: Option<Location>,
    /// The index of the one before it in its family.
    previous: Option<u32>,
}

#[derive(Default)]
pub(super) struct Memory {
    contents: HashMap<Location, Earlier>,
    /// In order, on whichever path.
    stores: Vec<Store>,
    /// The index of the last in each family.
    newest: HashMap<Region, u32>,
    pointees: HashMap<Number, Provenance>,
    /// How many loads have been spared.
    reused: u32,
}

impl Memory {
    pub fn reset(&mut self) {
        self.contents.clear();
        self.stores.clear();
        self.newest.clear();
        self.pointees.clear();
        self.reused = 0;
    }

    /// Notes that a sum points into what one of its terms does.
    pub fn derive(&mut self, op: Op, terms: [Number; 2], sum: Number) {
        let [a, b] = match op {
            Op::Binary(Binary::Add) => terms.map(|term| self.pointees.get(&term)),
            Op::Sum { .. } => [self.pointees.get(&terms[0]), None],
            _ => return,
        };
        if let Some(&Provenance { field, offset }) = a.xor(b) {
            let offset = match (op, terms[1]) {
                (Op::Binary(_), Number::Constant(bits)) => {
                    offset.map(|it| it.wrapping_add_unsigned(bits))
                }
                _ => None,
            };
            self.pointees.insert(sum, Provenance { field, offset });
        }
    }

    fn add_store(&mut self, position: u32, region: Region, location: Option<Location>) {
        let previous = self
            .newest
            .insert(region.family(), self.stores.len() as u32);
        self.stores.push(Store {
            position,
            region,
            location,
            previous,
        });
    }

    fn is_intact(&self, location: &Location, region: Region, since: u32) -> bool {
        let at = |index: u32| &self.stores[index as usize];
        let newest = self.newest.get(&region.family()).copied().map(at);
        let mut later = core::iter::successors(newest, |it| it.previous.map(at))
            .take_while(|it| it.position >= since);
        let misses = |store: &Store| {
            !store.region.can_overlap(region)
                || store.location.is_some_and(|it| it.is_apart_from(location))
        };
        later.by_ref().take(REACH).all(misses) && later.next().is_none()
    }

    /// Each region that has been stored to from `position` on.
    pub fn regions_since(&self, position: u32) -> Vec<Region> {
        let mut regions = Vec::new();
        for store in self.stores.iter().rev() {
            if store.position < position {
                break;
            } else if !regions.contains(&store.region) {
                regions.push(store.region);
            }
        }
        regions
    }
}

impl Builder {
    pub fn load(&mut self, access: Access, from: Place) -> Value {
        match access {
            Access::Empty => return Value::EMPTY,
            Access::V128 => {}
            _ => {
                if let Some(value) = self.load_field(access, from) {
                    return value;
                }
            }
        }
        let from = self.resolve(access, from);
        let is_followed = from.region != Region::Frame && !from.guarded && access != Access::V128;
        if !self.is_numbering() || !is_followed {
            return self.emit_load(access, from);
        }
        let location = self.location(access, from);
        let earlier = self.content(&location, from.region);
        self.memory.reused += u32::from(earlier.is_some());
        if let Some(value) = earlier.and_then(|earlier| self.reuse(&earlier)) {
            return value;
        }
        let value = self.emit_load(access, from);
        earlier.inspect(|earlier| self.give_number(value, earlier.number));
        self.bound(value, |_| Range::loaded(access));
        let loaded = self.earlier(value);
        self.memory.contents.insert(location, loaded);
        if let (Region::UniqueField(field), None) = (from.region, earlier) {
            let pointees = &mut self.memory.pointees;
            let offset = Some(0);
            pointees.insert(loaded.number, Provenance { field, offset });
        }
        value
    }

    /// As `load`. If that relies on an earlier access, it also gives whether memory has changed after all.
    pub fn load_doubting(&mut self, access: Access, from: Place) -> (Value, Option<Value>) {
        let reused = self.memory.reused;
        let value = self.load(access, from);
        let differs = (self.memory.reused != reused).then(|| {
            let actual = self.emit_load(access, from);
            let [expected, actual] = [value, actual].map(|it| self.widened(it));
            self.compare(crate::primitive::Condition::Ne, actual, expected)
        });
        (value, differs)
    }

    fn emit_load(&mut self, access: Access, from: Place) -> Value {
        let op = Op::Load {
            access,
            shift: from.shift,
            guarded: from.guarded,
        };
        let address = [from.base, from.index];
        self.compute(op, access.width(), &address, from.offset as u32)
    }

    /// Gives a temporary its value again from memory, where a call has kept it or moved its object.
    pub fn reload(&mut self, temporary: Value, from: Place) {
        let op = Op::Load {
            access: temporary.width().access(),
            shift: 0,
            guarded: false,
        };
        self.emit(op, temporary, &[from.base], from.offset as u32);
    }

    pub fn store(&mut self, access: Access, to: Place, value: Value) {
        if access == Access::Empty || access != Access::V128 && self.store_field(access, to, value)
        {
            return;
        }
        let to = self.resolve(access, to);
        if self.is_numbering() && to.region != Region::Frame {
            let (location, stored) = (self.location(access, to), self.earlier(value));
            // A narrower load would have to cut it.
            let is_whole = access == value.width().access() && access != Access::V128;
            let content = self.content(&location, to.region);
            let is_there = |it: Earlier| self.settled(it.number) == self.settled(stored.number);
            if is_whole && content.is_some_and(is_there) && !to.guarded {
                return;
            }
            self.memory
                .add_store(stored.position, to.region, Some(location));
            let position = stored.position + 1;
            let content = is_whole.then_some((location, Earlier { position, ..stored }));
            self.memory.contents.extend(content);
        }
        self.mark_changed();
        let value = self.without_narrowing(access, self.uncopied(value));
        let op = Op::Store {
            access,
            shift: to.shift,
            guarded: to.guarded,
        };
        let args = [to.base, to.index, value];
        self.emit(op, Value::NONE, &args, to.offset as u32);
    }

    /// Another thread's stores can be seen after it, and so can its growing of a memory.
    pub fn atomic(
        &mut self,
        op: Atomic,
        access: Access,
        address: Value,
        values: &[Value],
    ) -> Value {
        let mut args = [address, Value::NONE, Value::NONE];
        args[1..][..values.len()].copy_from_slice(values);
        self.mark_changed();
        let found = self.compute(Op::Atomic(op, access), access.width(), &args, 0);
        self.clobber(Region::Any);
        self.clobber(Region::Runtime);
        found
    }

    /// Notes that anything in `region` may have changed.
    pub fn clobber(&mut self, region: Region) {
        if self.is_numbering() {
            self.memory.add_store(self.position(), region, None);
            // So that what comes next is later.
            self.emit(Op::Nop, Value::NONE, &[], 0);
        }
    }

    fn content(&self, location: &Location, region: Region) -> Option<Earlier> {
        let earlier = self.memory.contents.get(location)?;
        let is_current = self.is_undisturbed(earlier)
            && self.memory.is_intact(location, region, earlier.position);
        is_current.then_some(*earlier)
    }

    fn location(&mut self, access: Access, place: Place) -> Location {
        let (mut base, index) = (self.number(place.base), self.number(place.index));
        let mut offset = i64::from(place.offset);
        if let Number::Constant(bits) = base {
            (base, offset) = (Number::Constant(0), offset.wrapping_add_unsigned(bits));
        }
        Location {
            terms: ([base, index], place.shift),
            offset,
            access,
        }
    }

    /// Narrows the region by where the base has come from, and moves the arithmetic that computed that into the address.
    #[inline]
    fn resolve(&mut self, access: Access, mut place: Place) -> Place {
        if self.objects.has_private() && self.reachable && !self.facts.current.is_exit {
            // What follows may not emit the access.
            for term in [place.base, place.index] {
                self.pointer_in(term)
                    .inspect(|it| self.objects.escape(it.object));
            }
        }
        if self.is_numbering() && place.region == Region::Any {
            let pointee = self.known_number(place.base);
            let pointee = pointee.and_then(|base| self.memory.pointees.get(&base));
            place.region = pointee.map_or(Region::Any, |it| it.region(access, &place));
        }
        while place.index == Value::NONE {
            let Some(inst) = self.reusable_definition(place.base) else {
                break;
            };
            let [a, b, ..] = inst.args;
            match (inst.op, self.bits(b)) {
                (Op::Binary(Binary::Add), Some(bits)) => {
                    let sum = (bits as i64).checked_add(place.offset.into());
                    let Some(offset) = sum.and_then(|sum| i32::try_from(sum).ok()) else {
                        break;
                    };
                    (place.base, place.offset) = (a, offset);
                }
                (Op::Binary(Binary::Add), None) => (place.base, place.index) = (a, b),
                (Op::Sum { shift }, _) => (place.base, place.index, place.shift) = (a, b, shift),
                _ => break,
            }
        }
        place
    }
}
