//! Values that are outside any frame, and so carry their types.

use alloc::vec::Vec;
use core::fmt;
use core::marker::PhantomData;

use crate::program::{Code, StackId};
use crate::spec::{MachineSpec, Type};
use crate::value::{SlotValue, is_type};

/// One slot. An enum is two of these in a row.
#[derive(Clone, Copy)]
pub struct Slot {
    pub ty: Type,
    pub bits: u64,
}

/// The slots of a value of `ty`.
#[inline]
pub(super) fn slots_of(
    spec: &MachineSpec,
    ty: Type,
    words: [u64; 2],
) -> impl Iterator<Item = Slot> + use<> {
    spec.slots_of(ty)
        .zip(words)
        .map(|(ty, bits)| Slot { ty, bits })
}

#[inline(always)]
pub(super) fn have_types(slots: &[Slot], types: &[Type]) -> bool {
    slots.len() == types.len() && slots.iter().zip(types).all(|(slot, ty)| slot.ty == *ty)
}

/// The words of the default of `ty`.
#[inline]
pub(super) fn default_words(spec: &MachineSpec, ty: Type) -> [u64; 2] {
    let payload = spec
        .as_enum(ty)
        .map_or(0, |it| spec.default_bits(it.payload));
    [spec.default_bits(ty), payload]
}

/// Appends the top `count` slots of `stack`, whose bottom is at `operands`.
///
/// # Safety
///
/// Those operands are in their slots.
#[inline]
pub(super) unsafe fn push_operands(
    list: &mut Vec<Slot>,
    code: &Code,
    stack: StackId,
    operands: *const u64,
    count: u32,
) {
    let (first, depths) = (list.len(), (0..code.stacks.height(stack) as usize).rev());
    for (depth, ty) in depths.zip(code.stacks.top_down(stack)).take(count as usize) {
        // SAFETY: the caller's promise.
        let bits = unsafe { *operands.add(depth) };
        list.push(Slot { ty, bits });
    }
    list[first..].reverse();
}

/// A traced value that the guest holds.
pub struct Root<'a> {
    spec: &'a MachineSpec,
    ty: Type,
    /// An enum's two words need not be neighbours.
    words: [*mut u64; 2],
    lifetime: PhantomData<&'a mut u64>,
}

/// Is given each root in turn.
pub(super) type VisitRoot<'a> = &'a mut dyn FnMut(Root<'_>);

impl<'a> Root<'a> {
    /// # Safety
    ///
    /// The words hold a value of `ty`, which is traced, and nothing else uses them for `'a`.
    pub(super) unsafe fn new(spec: &'a MachineSpec, ty: Type, words: [*mut u64; 2]) -> Self {
        Self {
            spec,
            ty,
            words,
            lifetime: PhantomData,
        }
    }

    /// Its type.
    pub fn ty(&self) -> Type {
        self.ty
    }

    pub(crate) fn slots(&self) -> impl Iterator<Item = Slot> + use<> {
        let words = self
            .spec
            .as_enum(self.ty)
            .map_or(self.words(), |spec| spec.canonical(self.words()));
        slots_of(self.spec, self.ty, words)
    }

    fn words(&self) -> [u64; 2] {
        // SAFETY: see `new`.
        unsafe {
            match self.spec.as_enum(self.ty) {
                Some(_) => [*self.words[0] & u64::from(u32::MAX), *self.words[1]],
                None => [*self.words[0], 0],
            }
        }
    }

    /// The value, if it is a `T`.
    pub fn get<T: SlotValue>(&self) -> Option<T> {
        // SAFETY: the words hold a `T`.
        is_type::<T>(self.spec, self.ty).then(|| unsafe { T::clone_from_slots(self.words()) })
    }

    /// Replaces the value, as a collector does that has moved its object.
    ///
    /// # Panics
    ///
    /// If the root is not a `T`, or the table does not say that a `T` `moves`, or the value is another variant.
    #[track_caller]
    pub fn set<T: SlotValue>(&mut self, value: T) {
        let moves =
            matches!(self.ty, Type::Value(index) if self.spec.value_types[index as usize].moves);
        assert!(
            moves && is_type::<T>(self.spec, self.ty),
            "a root can only be set to its own type, which needs `moves = true`"
        );
        let [first, second] = value.into_slots();
        // Machine code remembers a tag that it has tested.
        let keeps_variant =
            self.spec.as_enum(self.ty).is_none() || self.words()[0] as u32 == first as u32;
        assert!(keeps_variant, "a root must keep its variant");
        // SAFETY: see `new`.
        unsafe {
            match self.spec.as_enum(self.ty) {
                Some(_) => *self.words[1] = second,
                None => *self.words[0] = first,
            }
        }
    }
}

impl fmt::Debug for Root<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Root")
            .field(&self.spec.type_name(self.ty))
            .finish()
    }
}

/// Visits the value that starts in the first of `words`, if it is traced.
///
/// # Safety
///
/// The first word is a slot of `ty`, and if that is an enum the second is its payload.
#[inline]
pub(super) unsafe fn visit_value(
    spec: &MachineSpec,
    ty: Type,
    words: [*mut u64; 2],
    visit: VisitRoot<'_>,
) {
    if spec.is_traced(ty) && !spec.is_payload(ty) {
        // SAFETY: the caller's promise.
        visit(unsafe { Root::new(spec, ty, words) });
    }
}

pub(super) fn visit_list(spec: &MachineSpec, list: &mut [Slot], visit: VisitRoot<'_>) {
    let (first, len) = (list.as_mut_ptr(), list.len());
    for index in 0..len {
        // SAFETY: both are in the list, where a payload follows its tag.
        unsafe {
            let word = |index: usize| &raw mut (*first.add(index.min(len - 1))).bits;
            visit_value(
                spec,
                (*first.add(index)).ty,
                [word(index), word(index + 1)],
                visit,
            );
        }
    }
}
