//! Private objects taken apart into plain values, from which others just like them can be made.

use super::holders::{ObjectId, Pointer};
use super::{Builder, Place};
use crate::ir::Value;
use crate::primitive::{Access, Binary, Width};

/// A pointer, with its object's position in place of the object.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Link {
    object: usize,
    offset: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Content {
    Link(Link),
    /// The next of `Parts::values`.
    Value(Width),
}

/// How some objects hang together, and which variables hold them.
#[derive(Clone, PartialEq, Eq)]
pub struct Structure {
    holders: Vec<(Value, Link)>,
    /// The stores that make each object.
    objects: Vec<Vec<(u32, Access, Content)>>,
}

pub struct Parts {
    pub structure: Structure,
    pub objects: Vec<ObjectId>,
    /// The allocator's two arguments for each object, and then the fields that are no links.
    pub values: Vec<Value>,
}

impl Parts {
    fn link(&mut self, Pointer { object, offset }: Pointer) -> Link {
        let known = self.objects.iter().position(|it| *it == object);
        let object = known.unwrap_or_else(|| {
            self.objects.push(object);
            self.objects.len() - 1
        });
        Link { object, offset }
    }
}

impl Structure {
    pub fn object_count(&self) -> usize {
        self.objects.len()
    }

    pub fn has_holder(&self, variable: Value) -> bool {
        self.holders.iter().any(|(holder, _)| *holder == variable)
    }
}

impl Builder {
    /// The private objects that the frame can reach, if there are from one to `most` and all is known of each.
    pub fn take_apart(&mut self, most: usize) -> Option<Parts> {
        let mut parts = Parts {
            structure: Structure {
                holders: Vec::new(),
                objects: Vec::new(),
            },
            objects: Vec::new(),
            values: Vec::new(),
        };
        let mut holders = self.holding_variables(false);
        holders.sort_unstable_by_key(|&(slot, variable)| (slot, variable.index()));
        for (_, variable) in holders {
            if let Some(pointer) = self.pointer_in(variable) {
                let link = parts.link(pointer);
                parts.structure.holders.push((variable, link));
            }
        }
        let mut plain = Vec::new();
        while let Some(&object) = parts.objects.get(parts.structure.objects.len()) {
            let (arguments, fields) = self.describe(object)?;
            self.objects.note_copy(object);
            parts.values.extend(arguments);
            let mut stores = Vec::new();
            for field in fields {
                let content = match self.pointer_in(field.value) {
                    Some(pointer) => Content::Link(parts.link(pointer)),
                    None => {
                        plain.push(field.value);
                        Content::Value(field.value.width())
                    }
                };
                stores.push((field.offset, field.access, content));
            }
            parts.structure.objects.push(stores);
        }
        parts.values.extend(plain);
        // Looking at one can make another escape.
        let are_private = parts.objects.iter().all(|it| self.is_private(*it));
        (are_private && (1..=most).contains(&parts.objects.len())).then_some(parts)
    }

    /// Fills the new objects at `addresses` from `fields`, and gives them to the holders.
    pub fn put_together(&mut self, structure: &Structure, addresses: &[Value], fields: &[Value]) {
        let follow = |b: &mut Self, link: Link| {
            b.binary_with(Binary::Add, addresses[link.object], link.offset)
        };
        let mut fields = fields.iter();
        for (&address, stores) in addresses.iter().zip(&structure.objects) {
            self.pointer_in(address)
                .inspect(|it| self.objects.note_copy(it.object));
            for &(offset, access, content) in stores {
                let value = match content {
                    Content::Link(link) => follow(self, link),
                    Content::Value(_) => *fields.next().expect("each has its value"),
                };
                self.store(access, Place::at(address, offset as i32), value);
            }
        }
        for &(variable, link) in &structure.holders {
            let pointer = follow(self, link);
            self.set(variable, pointer);
        }
    }

    /// Whether two values are known to be equal here.
    pub fn are_equal(&self, a: Value, b: Value) -> bool {
        let [first, second] = [a, b].map(|it| Some(self.settled(self.known_number(it)?)));
        first.is_some() && first == second && a.width() == b.width()
    }
}
