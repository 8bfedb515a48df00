//! Values as the embedder has them.

use std::borrow::Cow;
use std::fmt;
use std::rc::Rc;

use super::handle::Handle;
use super::{AnyUserData, Error, Function, Lua, Result, Table, Thread};
use crate::heap::value::{Gc, Value as Raw};
use crate::runtime::State;

/// Any Lua value. Two objects are equal if they are the same one.
#[derive(Clone, Debug, Default, PartialEq)]
#[allow(missing_docs, reason = "they are Lua's types")]
pub enum Value {
    #[default]
    Nil,
    Boolean(bool),
    Integer(i64),
    Number(f64),
    String(LuaString),
    Table(Table),
    Function(Function),
    Thread(Thread),
    UserData(AnyUserData),
    LightUserData(usize),
}

/// A copy of a string, which can hold any bytes.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct LuaString(Rc<[u8]>);

impl LuaString {
    /// Copies the bytes.
    pub fn new(bytes: impl AsRef<[u8]>) -> Self {
        Self(bytes.as_ref().into())
    }

    /// Its bytes.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// Its text, if that is UTF-8.
    pub fn to_str(&self) -> Result<&str> {
        str::from_utf8(&self.0).map_err(|_| Error::Conversion {
            expected: "UTF-8 text",
            found: "other bytes",
        })
    }

    /// Its text, with replacement characters for what is not UTF-8.
    pub fn to_string_lossy(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.0)
    }
}

impl fmt::Debug for LuaString {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\"{}\"", self.0.escape_ascii())
    }
}

impl Value {
    /// What Lua's `type` gives.
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Nil => "nil",
            Self::Boolean(_) => "boolean",
            Self::Integer(_) | Self::Number(_) => "number",
            Self::String(_) => "string",
            Self::Table(_) => "table",
            Self::Function(_) => "function",
            Self::Thread(_) => "thread",
            Self::UserData(_) | Self::LightUserData(_) => "userdata",
        }
    }

    /// Whether it is `nil`.
    pub fn is_nil(&self) -> bool {
        matches!(self, Self::Nil)
    }

    pub(super) fn of_raw(lua: &Lua, raw: Raw) -> Self {
        match raw {
            Raw::False | Raw::True => Self::Boolean(raw.is_truthy()),
            Raw::Int(i) => Self::Integer(i),
            Raw::Float(bits) => Self::Number(f64::from_bits(bits)),
            Raw::Light(address) => Self::LightUserData(address),
            Raw::Str(text) => Self::String(LuaString::new(Gc::new(text).bytes())),
            Raw::Table(_) => Self::Table(Table(Handle::new(lua, raw))),
            Raw::Function(_) => Self::Function(Function(Handle::new(lua, raw))),
            Raw::Thread(_) => Self::Thread(Thread(Handle::new(lua, raw))),
            Raw::Userdata(_) => Self::UserData(AnyUserData(Handle::new(lua, raw))),
            Raw::Nil | Raw::Pending(_) | Raw::Cell(_) => Self::Nil,
        }
    }

    /// A string is new, and no root.
    pub(super) fn to_raw(&self, state: &mut State) -> Result<Raw> {
        Ok(match self {
            Self::Nil => Raw::Nil,
            &Self::Boolean(test) => test.into(),
            &Self::Integer(i) => Raw::Int(i),
            &Self::Number(x) => x.into(),
            &Self::LightUserData(address) => Raw::Light(address),
            Self::String(text) => state.string(text.as_bytes()).map_err(|_| Error::Memory)?,
            Self::Table(Table(handle))
            | Self::Function(Function(handle))
            | Self::Thread(Thread(handle))
            | Self::UserData(AnyUserData(handle)) => handle.raw_in(state)?,
        })
    }
}
