//! Values, and pointers to objects.

use std::any::Any;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;
use std::rc::Rc;

use super::object::{Cell, Closure, Thread, Userdata};
use super::string::Str;
use super::table::Table;
pub use crate::machine::Value;
use crate::number::Number;

/// A pointer to a live object.
///
/// The crate's memory safety rests on three rules that types don't enforce. Whatever may collect is given
/// only when every `Gc` and [`Value`] that is still needed is a root. A store of one object in another
/// is followed by `Heap::touch`. A reference into an object lasts no longer than an expression.
#[repr(transparent)]
pub struct Gc<T>(NonNull<T>);

impl<T> Gc<T> {
    /// `object` is live.
    #[inline(always)]
    pub fn new(object: *mut T) -> Self {
        debug_assert!(!object.is_null());
        // SAFETY: an object is not null.
        Self(unsafe { NonNull::new_unchecked(object) })
    }

    #[inline(always)]
    pub fn nullable(object: *mut T) -> Option<Self> {
        NonNull::new(object).map(Self)
    }

    #[inline(always)]
    pub fn raw(self) -> *mut T {
        self.0.as_ptr()
    }

    /// What follows the object's fixed part.
    #[inline(always)]
    pub(super) fn tail<U>(self) -> *mut U {
        self.raw().wrapping_add(1).cast()
    }
}

impl<T> Clone for Gc<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Gc<T> {}

impl<T> PartialEq for Gc<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> Deref for Gc<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: the type's rules.
        unsafe { self.0.as_ref() }
    }
}

impl<T> DerefMut for Gc<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: the type's rules.
        unsafe { self.0.as_mut() }
    }
}

macro_rules! objects {
    ($($variant:ident $object:ident $accessor:ident;)*) => {$(
        impl From<Gc<$object>> for Value {
            #[inline(always)]
            fn from(object: Gc<$object>) -> Self {
                Self::$variant(object.raw())
            }
        }

        impl Value {
            #[inline(always)]
            pub(crate) fn $accessor(self) -> Option<Gc<$object>> {
                if let Self::$variant(object) = self { Some(Gc::new(object)) } else { None }
            }
        }
    )*};
}

objects! {
    Str Str as_string;
    Table Table as_table;
    Function Closure as_function;
    Userdata Userdata as_userdata;
    Thread Thread as_thread;
    Cell Cell as_cell;
}

impl From<bool> for Value {
    #[inline]
    fn from(test: bool) -> Self {
        if test { Self::True } else { Self::False }
    }
}

impl From<Number> for Value {
    #[inline]
    fn from(number: Number) -> Self {
        match number {
            Number::Int(i) => Self::Int(i),
            Number::Float(x) => x.into(),
        }
    }
}

impl From<i64> for Value {
    #[inline]
    fn from(i: i64) -> Self {
        Self::Int(i)
    }
}

impl From<f64> for Value {
    #[inline]
    fn from(x: f64) -> Self {
        Self::Float(x.to_bits())
    }
}

impl From<usize> for Value {
    #[inline]
    fn from(count: usize) -> Self {
        Self::Int(count as i64)
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    #[inline]
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Nil, Into::into)
    }
}

/// In the order of the table's `type_number`.
pub const TYPE_NAMES: [&str; 8] = [
    "nil", "boolean", "number", "string", "table", "function", "userdata", "thread",
];

impl Value {
    #[inline]
    pub(crate) fn is_nil(self) -> bool {
        matches!(self, Self::Nil)
    }

    #[inline]
    pub(crate) fn non_nil(self) -> Option<Self> {
        (!self.is_nil()).then_some(self)
    }

    #[inline]
    pub(crate) fn is_truthy(self) -> bool {
        !matches!(self, Self::Nil | Self::False)
    }

    /// The address of an object.
    #[inline]
    pub(crate) fn address(self) -> Option<usize> {
        Some(match self {
            Self::Str(object) => object.addr(),
            Self::Table(object) => object.addr(),
            Self::Function(object) => object.addr(),
            Self::Userdata(object) => object.addr(),
            Self::Thread(object) => object.addr(),
            Self::Cell(object) => object.addr(),
            _ => return None,
        })
    }

    /// The Rust value of a userdata.
    pub(crate) fn downcast<T: Any>(self) -> Option<Rc<T>> {
        Rc::clone(&self.as_userdata()?.data).downcast().ok()
    }

    /// What `%p` shows.
    pub(crate) fn pointer(self) -> Option<usize> {
        if let Self::Light(address) = self {
            Some(address)
        } else {
            self.address()
        }
    }

    #[inline]
    pub(crate) fn type_number(self) -> usize {
        match self {
            Self::Nil => 0,
            Self::False | Self::True => 1,
            Self::Int(_) | Self::Float(_) => 2,
            Self::Str(_) => 3,
            Self::Table(_) => 4,
            Self::Function(_) => 5,
            Self::Thread(_) => 7,
            _ => 6,
        }
    }

    pub(crate) fn type_name(self) -> &'static str {
        TYPE_NAMES[self.type_number()]
    }

    #[inline]
    pub(crate) fn as_number(self) -> Option<Number> {
        match self {
            Self::Int(i) => Some(Number::Int(i)),
            _ => self.as_float().map(Number::Float),
        }
    }

    #[inline]
    pub(crate) fn as_float(self) -> Option<f64> {
        match self {
            Self::Float(bits) => Some(f64::from_bits(bits)),
            _ => None,
        }
    }

    /// A number, or a string that reads as one.
    #[inline]
    pub(crate) fn to_number(self) -> Option<Number> {
        self.as_number()
            .or_else(|| Number::parse(self.as_string()?.bytes()))
    }

    /// Appends a string or a number, and tells whether it was one.
    #[inline]
    pub(crate) fn write_text(self, out: &mut Vec<u8>) -> bool {
        match (self.as_string(), self.as_number()) {
            (Some(text), _) => out.extend_from_slice(text.bytes()),
            (_, Some(number)) => number.write(out),
            _ => return false,
        }
        true
    }

    /// What `rawequal` gives.
    pub(crate) fn is_same(self, other: Self) -> bool {
        match (self, other) {
            (Self::Str(a), Self::Str(b)) => Gc::new(a).is_same(Gc::new(b)),
            (Self::Light(a), Self::Light(b)) => a == b,
            _ => match (self.as_number(), other.as_number()) {
                (Some(a), Some(b)) => a.compare(b).is_some_and(|order| order.is_eq()),
                _ => {
                    std::mem::discriminant(&self) == std::mem::discriminant(&other)
                        && self.address() == other.address()
                }
            },
        }
    }
}
