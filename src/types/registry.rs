//! A store's numbering of types, in which equivalent types have equal ids.
//!
//! Two types are equivalent if they have the same position in `rec` groups that are equal once
//! each reference out of the group is an id, and each reference into it a position.

use std::collections::HashMap;

use super::defined::{Composite, DefinedType};
use super::exact::{ExactType, Heap};
use super::plain::FuncType;

#[derive(Default)]
pub struct Registry {
    /// The id of each group's first type. The others follow it.
    groups: HashMap<Box<[DefinedType]>, u32>,
    types: Vec<Registered>,
}

struct Registered {
    /// It refers to others by their ids alone.
    ty: DefinedType,
    is_plain: bool,
}

impl Registry {
    /// Takes a module's next group, and appends its ids to those of the earlier ones.
    pub fn add_group(&mut self, group: &[DefinedType], ids: &mut Vec<u32>) {
        let canonical = |heap| match heap {
            Heap::Defined(index) => match ids.get(index as usize) {
                Some(&id) => Heap::Defined(id),
                None => Heap::InGroup(index - ids.len() as u32),
            },
            other => other,
        };
        let first = self.intern(group.iter().map(|ty| ty.map(canonical)).collect());
        ids.extend((first..).take(group.len()));
    }

    pub fn add_plain(&mut self, ty: &FuncType) -> u32 {
        self.intern(Box::new([ty.into()]))
    }

    fn intern(&mut self, group: Box<[DefinedType]>) -> u32 {
        *self.groups.entry(group).or_insert_with_key(|group| {
            let first = self.types.len() as u32;
            let resolved = |heap| match heap {
                Heap::InGroup(position) => Heap::Defined(first + position),
                other => other,
            };
            self.types.extend(group.iter().map(|ty| Registered {
                ty: ty.map(resolved),
                is_plain: group.len() == 1 && ty.is_plain(),
            }));
            first
        })
    }

    pub fn get(&self, id: u32) -> &DefinedType {
        &self.types[id as usize].ty
    }

    /// Whether `id` stands for the plain type `ty`.
    pub fn is_plain_type(&self, id: u32, ty: &FuncType) -> bool {
        let registered = &self.types[id as usize];
        registered.is_plain && registered.ty.erased() == *ty
    }

    /// Whether `found` is `wanted` or inherits from it. The validator keeps the chain short.
    pub fn inherits(&self, mut found: u32, wanted: u32) -> bool {
        while found != wanted {
            match self.get(found).supertype {
                Some(Heap::Defined(supertype)) => found = supertype,
                _ => return false,
            }
        }
        true
    }

    pub fn is_subtype(&self, found: ExactType, wanted: ExactType) -> bool {
        let heap_fits = match (found.heap, wanted.heap) {
            (Heap::Bottom, _) | (_, Heap::Top) => true,
            (Heap::Defined(found), Heap::Defined(wanted)) => self.inherits(found, wanted),
            (Heap::Defined(found), wanted) => matches!(
                (self.get(found).composite, wanted),
                (Composite::Struct, Heap::Struct | Heap::Eq)
                    | (Composite::Array, Heap::Array | Heap::Eq)
            ),
            (Heap::I31 | Heap::Struct | Heap::Array, Heap::Eq) => true,
            (found, wanted) => found == wanted,
        };
        found.top == wanted.top && (wanted.nullable || !found.nullable) && heap_fits
    }
}
