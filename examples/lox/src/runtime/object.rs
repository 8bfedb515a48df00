//! What the heap holds, but for strings. An object has no header: its kind is in the values that
//! point at it, and its mark is in its page.

use vm_core::Entry;

use super::Name;
use super::trie::Trie;
use super::value::{self, Value};

pub trait Object {
    /// The top 16 bits of its values.
    const TAG: u64;
}

/// The address just past an object, where its fields, captures or bytes start. An object that
/// values follow is aligned as they are, even where a pointer is smaller.
pub fn after<T, U>(object: *mut T) -> *mut U {
    object.wrapping_add(1).cast()
}

/// The home of a variable that is both captured and assigned.
#[repr(C)]
pub struct Upvalue {
    pub value: Value,
}

/// A function. The values that it captured follow.
#[repr(C, align(8))]
pub struct Closure {
    pub entry: Entry,
    pub arity: u32,
    pub captures: u32,
    pub name: Name,
}

#[repr(C)]
pub struct BoundMethod {
    pub receiver: Value,
    pub method: Value,
}

#[repr(C)]
pub struct Class {
    /// The shape of its instances that have no field yet.
    pub shape: u32,
    /// The fields that a new instance has room for: as many as earlier ones came to need.
    pub capacity: u32,
    /// The arguments that `init` takes; 0 without one.
    pub arity: u32,
    pub name: Name,
    /// The method `init`, or `ABSENT`.
    pub initializer: Value,
    /// Its own, and those that it inherits.
    pub methods: Trie,
}

#[repr(C, align(8))]
pub struct Instance {
    pub shape: u32,
    pub capacity: u32,
    /// Just after the instance, until they outgrow that and move to a block of their own.
    pub fields: *mut Value,
}

impl Object for Upvalue {
    const TAG: u64 = value::UPVALUE;
}

impl Object for Closure {
    const TAG: u64 = value::CLOSURE;
}

impl Object for BoundMethod {
    const TAG: u64 = value::BOUND_METHOD;
}

impl Object for Class {
    const TAG: u64 = value::CLASS;
}

impl Object for Instance {
    const TAG: u64 = value::INSTANCE;
}
