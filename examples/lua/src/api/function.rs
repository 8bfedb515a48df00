//! Functions, in both directions.

use std::cell::RefCell;

use super::callback::{self, NOTE_TRACEBACK};
use super::handle::Handle;
use super::multi::{from_values, into_values};
use super::{Error, FromLuaMulti, IntoLuaMulti, Lua, Result, Value};
use crate::heap::value::Value as Raw;
use crate::runtime::task::{self, Outcome};
use crate::runtime::{self, Cx};

/// A Lua or Rust function.
#[derive(Clone, Debug, PartialEq)]
pub struct Function(pub(super) Handle);

impl Function {
    /// Calls it.
    pub fn call<R: FromLuaMulti>(&self, args: impl IntoLuaMulti) -> Result<R> {
        let lua = self.0.lua()?;
        let args = into_values(&lua, args)?;
        let results = lua.with_context(|cx| {
            let args = lua.raw_values(cx, &args)?;
            let outcome =
                message_handler(cx).and_then(|handler| task::run(cx, self.0.raw(), &args, handler));
            results(&lua, cx, outcome)
        });
        from_values(&lua, results?)
    }
}

pub(super) fn message_handler(cx: &mut Cx) -> runtime::Result<Raw> {
    Ok(cx.host_mut().native(&NOTE_TRACEBACK, &[])?.into())
}

pub(super) fn results(
    lua: &Lua,
    cx: &mut Cx,
    outcome: runtime::Result<Outcome>,
) -> Result<Vec<Value>> {
    let first = callback::settle(cx, outcome)?;
    let state = cx.host_mut();
    let all = state.results.starting_with(first);
    // Strings are copied, and one can be in the list many times.
    let bytes = all
        .iter()
        .filter_map(|value| value.as_string())
        .fold(0usize, |sum, text| sum.saturating_add(text.bytes().len()));
    if bytes > state.heap.pace.limit {
        return Err(Error::Memory);
    }
    Ok(all.iter().map(|&raw| Value::of_raw(lua, raw)).collect())
}

impl Lua {
    /// A function that calls a closure. Its arguments are converted to `A`, and its error is raised in Lua.
    /// A panic passes every `pcall`, and goes on in the embedder's call.
    pub fn create_function<A: FromLuaMulti, R: IntoLuaMulti>(
        &self,
        closure: impl Fn(&Lua, A) -> Result<R> + 'static,
    ) -> Result<Function> {
        callback::create_function(
            self,
            Box::new(move |lua, args| into_values(lua, closure(lua, from_values(lua, args)?)?)),
        )
    }

    /// The same for a closure that changes what it owns. It is an error for that to be called while it runs.
    pub fn create_function_mut<A: FromLuaMulti, R: IntoLuaMulti>(
        &self,
        closure: impl FnMut(&Lua, A) -> Result<R> + 'static,
    ) -> Result<Function> {
        let closure = RefCell::new(closure);
        self.create_function(move |lua, args| {
            closure
                .try_borrow_mut()
                .map_err(|_| Error::Usage("the function is already running"))?(lua, args)
        })
    }
}
