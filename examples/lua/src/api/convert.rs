//! Between one Rust value and one Lua value.

use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasher, Hash};

use super::{AnyUserData, Error, Function, Lua, LuaString, Result, Table, Thread, UserData, Value};
use crate::number::Number;

/// A Rust value that can become a Lua value.
pub trait IntoLua {
    /// Converts it.
    fn into_lua(self, lua: &Lua) -> Result<Value>;
}

/// A Rust value that can be made of a Lua value. Numbers and strings convert to each other as they do in Lua.
pub trait FromLua: Sized {
    /// Converts one.
    fn from_lua(value: Value, lua: &Lua) -> Result<Self>;
}

fn mismatch(expected: &'static str, value: &Value) -> Error {
    Error::Conversion {
        expected,
        found: value.type_name(),
    }
}

fn number(value: &Value) -> Result<Number> {
    match value {
        &Value::Integer(i) => Some(Number::Int(i)),
        &Value::Number(x) => Some(Number::Float(x)),
        Value::String(text) => Number::parse(text.as_bytes()),
        _ => None,
    }
    .ok_or_else(|| mismatch("number", value))
}

macro_rules! into_lua {
    ($($type:ty: |$value:ident| $converted:expr;)*) => {$(
        impl IntoLua for $type {
            fn into_lua(self, _: &Lua) -> Result<Value> {
                let $value = self;
                Ok($converted)
            }
        }
    )*};
}

macro_rules! from_lua {
    ($($type:ty: |$value:ident, $lua:pat_param| $converted:expr;)*) => {$(
        impl FromLua for $type {
            fn from_lua($value: Value, $lua: &Lua) -> Result<Self> {
                $converted
            }
        }
    )*};
}

into_lua! {
    Value: |value| value;
    &Value: |value| value.clone();
    bool: |test| Value::Boolean(test);
    f32: |x| Value::Number(x.into());
    f64: |x| Value::Number(x);
    LuaString: |text| Value::String(text);
    &LuaString: |text| Value::String(text.clone());
    &str: |text| Value::String(LuaString::new(text));
    String: |text| Value::String(LuaString::new(text));
}

from_lua! {
    Value: |value, _| Ok(value);
    bool: |value, _| Ok(!matches!(value, Value::Nil | Value::Boolean(false)));
    f32: |value, _| Ok(number(&value)?.to_float() as f32);
    f64: |value, _| Ok(number(&value)?.to_float());
    String: |value, lua| Ok(LuaString::from_lua(value, lua)?.to_str()?.into());
    LuaString: |value, _| match value {
        Value::String(text) => Ok(text),
        _ => {
            let mut digits = Vec::new();
            number(&value).map_err(|_| mismatch("string", &value))?.write(&mut digits);
            Ok(LuaString::new(digits))
        }
    };
}

macro_rules! integers {
    ($($type:ty)*) => {
        into_lua! { $($type: |i| i64::try_from(i).map_or(Value::Number(i as f64), Value::Integer);)* }
        from_lua! {
            $($type: |value, _| {
                let exact = number(&value)?.to_int().and_then(|i| i.try_into().ok());
                exact.ok_or(Error::Conversion { expected: stringify!($type), found: "a number that is not one" })
            };)*
        }
    };
}

integers!(i8 u8 i16 u16 i32 u32 i64 u64 isize usize);

macro_rules! objects {
    ($($type:ident $variant:ident $name:literal)*) => {
        into_lua! { $($type: |object| Value::$variant(object); &$type: |object| Value::$variant(object.clone());)* }
        from_lua! { $($type: |value, _| if let Value::$variant(object) = value { Ok(object) } else { Err(mismatch($name, &value)) };)* }
    };
}

objects!(Table Table "table" Function Function "function" Thread Thread "thread" AnyUserData UserData "userdata");

impl<T: UserData> IntoLua for T {
    fn into_lua(self, lua: &Lua) -> Result<Value> {
        lua.create_userdata(self).map(Value::UserData)
    }
}

impl<T: IntoLua> IntoLua for Option<T> {
    fn into_lua(self, lua: &Lua) -> Result<Value> {
        self.map_or(Ok(Value::Nil), |value| value.into_lua(lua))
    }
}

impl<T: FromLua> FromLua for Option<T> {
    fn from_lua(value: Value, lua: &Lua) -> Result<Self> {
        (!value.is_nil())
            .then(|| T::from_lua(value, lua))
            .transpose()
    }
}

impl<T: IntoLua> IntoLua for Vec<T> {
    fn into_lua(self, lua: &Lua) -> Result<Value> {
        lua.create_sequence_from(self).map(Value::Table)
    }
}

impl<T: IntoLua, const N: usize> IntoLua for [T; N] {
    fn into_lua(self, lua: &Lua) -> Result<Value> {
        lua.create_sequence_from(self).map(Value::Table)
    }
}

impl<T: FromLua> FromLua for Vec<T> {
    fn from_lua(value: Value, lua: &Lua) -> Result<Self> {
        Table::from_lua(value, lua)?.sequence_values().collect()
    }
}

impl<K: IntoLua, V: IntoLua, S> IntoLua for HashMap<K, V, S> {
    fn into_lua(self, lua: &Lua) -> Result<Value> {
        lua.create_table_from(self).map(Value::Table)
    }
}

impl<K: FromLua + Eq + Hash, V: FromLua, S: BuildHasher + Default> FromLua for HashMap<K, V, S> {
    fn from_lua(value: Value, lua: &Lua) -> Result<Self> {
        Table::from_lua(value, lua)?.pairs().collect()
    }
}

impl<K: IntoLua, V: IntoLua> IntoLua for BTreeMap<K, V> {
    fn into_lua(self, lua: &Lua) -> Result<Value> {
        lua.create_table_from(self).map(Value::Table)
    }
}

impl<K: FromLua + Ord, V: FromLua> FromLua for BTreeMap<K, V> {
    fn from_lua(value: Value, lua: &Lua) -> Result<Self> {
        Table::from_lua(value, lua)?.pairs().collect()
    }
}
