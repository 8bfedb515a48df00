//! Between Rust values and lists of arguments or results.

use std::collections::VecDeque;
use std::ops::{Deref, DerefMut};

use super::{Error, FromLua, IntoLua, Lua, Result, Value};

/// Any number of values of one type.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Variadic<T>(pub Vec<T>);

/// Any number of values.
pub type MultiValue = Variadic<Value>;

/// `()`, one value, a [`Variadic`], or a tuple of values that may end in one.
pub trait IntoLuaMulti {
    /// Adds its values to the list.
    fn push_into(self, lua: &Lua, values: &mut Vec<Value>) -> Result<()>;
}

/// The same types as for [`IntoLuaMulti`]. Missing values are `nil`, and others are ignored.
pub trait FromLuaMulti: Sized {
    /// Takes its values from the front of the list. The first is at this position, from 1.
    fn take_from(values: &mut VecDeque<Value>, position: usize, lua: &Lua) -> Result<Self>;
}

pub fn into_values(lua: &Lua, multi: impl IntoLuaMulti) -> Result<Vec<Value>> {
    let mut values = Vec::new();
    multi.push_into(lua, &mut values).map(|()| values)
}

pub fn from_values<T: FromLuaMulti>(lua: &Lua, values: Vec<Value>) -> Result<T> {
    T::take_from(&mut values.into(), 1, lua)
}

impl<T> Deref for Variadic<T> {
    type Target = Vec<T>;

    fn deref(&self) -> &Vec<T> {
        &self.0
    }
}

impl<T> DerefMut for Variadic<T> {
    fn deref_mut(&mut self) -> &mut Vec<T> {
        &mut self.0
    }
}

impl<T> FromIterator<T> for Variadic<T> {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        Self(Vec::from_iter(values))
    }
}

impl<T: IntoLua> IntoLuaMulti for T {
    fn push_into(self, lua: &Lua, values: &mut Vec<Value>) -> Result<()> {
        self.into_lua(lua).map(|value| values.push(value))
    }
}

impl<T: FromLua> FromLuaMulti for T {
    fn take_from(values: &mut VecDeque<Value>, position: usize, lua: &Lua) -> Result<Self> {
        T::from_lua(values.pop_front().unwrap_or_default(), lua).map_err(|cause| Error::BadValue {
            position,
            cause: cause.into(),
        })
    }
}

impl<T: IntoLua> IntoLuaMulti for Variadic<T> {
    fn push_into(self, lua: &Lua, values: &mut Vec<Value>) -> Result<()> {
        self.0
            .into_iter()
            .try_for_each(|value| value.push_into(lua, values))
    }
}

impl<T: FromLua> FromLuaMulti for Variadic<T> {
    fn take_from(values: &mut VecDeque<Value>, position: usize, lua: &Lua) -> Result<Self> {
        (position..position + values.len())
            .map(|position| T::take_from(values, position, lua))
            .collect()
    }
}

impl IntoLuaMulti for () {
    fn push_into(self, _: &Lua, _: &mut Vec<Value>) -> Result<()> {
        Ok(())
    }
}

impl FromLuaMulti for () {
    fn take_from(_: &mut VecDeque<Value>, _: usize, _: &Lua) -> Result<Self> {
        Ok(())
    }
}

macro_rules! tuples {
    ($([$($index:tt $type:ident)*] $last:tt)*) => {$(
        impl<$($type: IntoLua,)* Last: IntoLuaMulti> IntoLuaMulti for ($($type,)* Last,) {
            fn push_into(self, lua: &Lua, values: &mut Vec<Value>) -> Result<()> {
                $(self.$index.push_into(lua, values)?;)*
                self.$last.push_into(lua, values)
            }
        }

        impl<$($type: FromLua,)* Last: FromLuaMulti> FromLuaMulti for ($($type,)* Last,) {
            fn take_from(values: &mut VecDeque<Value>, position: usize, lua: &Lua) -> Result<Self> {
                Ok(($($type::take_from(values, position + $index, lua)?,)* Last::take_from(values, position + $last, lua)?,))
            }
        }
    )*};
}

tuples! {
    [] 0
    [0 A] 1
    [0 A 1 B] 2
    [0 A 1 B 2 C] 3
    [0 A 1 B 2 C 3 D] 4
    [0 A 1 B 2 C 3 D 4 E] 5
    [0 A 1 B 2 C 3 D 4 E 5 F] 6
    [0 A 1 B 2 C 3 D 4 E 5 F 6 G] 7
}
