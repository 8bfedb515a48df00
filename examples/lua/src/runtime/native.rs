//! Functions that are written in Rust, and their arguments.

use std::any::Any;
use std::fmt::Display;
use std::rc::Rc;

use vm_core::Error;

use super::{Cx, Result, State, collect, fail, frames, names, text};
use crate::heap::object::{Builtin, Closure, Thread};
use crate::heap::string::Str;
use crate::heap::table::Table;
use crate::heap::value::{Gc, Value};
use crate::number::{Number, Undefined};

pub type Run = fn(&mut Call) -> Result<Reply>;

/// A function of the library. Scripts see it as a C function.
pub struct Native {
    pub name: &'static str,
    run: Run,
    /// What it is in Lua, from its parameters on, if it has to yield or call much. That calls `run` as `rust`.
    pub script: Option<&'static str>,
    /// With fewer, only `run` is called.
    pub least_arguments: usize,
    pub upvalues: &'static [&'static str],
    /// It may wait, or change hooks and locals.
    pub stops: bool,
    /// Scripts don't see its calls.
    pub is_hidden: bool,
    pub builtin: Builtin,
    /// What it makes of one number, if it is a `Builtin::Curve`.
    pub curve: Option<fn(f64) -> f64>,
}

impl Native {
    pub const fn new(name: &'static str, run: Run) -> Self {
        Self {
            name,
            run,
            script: None,
            least_arguments: 0,
            upvalues: &[],
            stops: false,
            is_hidden: false,
            builtin: Builtin::None,
            curve: None,
        }
    }

    /// One that is all Lua.
    pub const fn script(name: &'static str, script: &'static str) -> Self {
        Self::new(name, |call| call.give_none()).with_script(0, script)
    }

    pub const fn with_script(self, least_arguments: usize, script: &'static str) -> Self {
        Self {
            script: Some(script),
            least_arguments,
            ..self
        }
    }

    pub const fn with_upvalues(self, upvalues: &'static [&'static str]) -> Self {
        Self { upvalues, ..self }
    }

    pub const fn stopping(self) -> Self {
        Self {
            stops: true,
            ..self
        }
    }

    pub const fn hidden(self) -> Self {
        Self {
            is_hidden: true,
            ..self
        }
    }

    /// Rows may do its usual case in its place.
    pub const fn known_as(self, builtin: Builtin) -> Self {
        Self { builtin, ..self }
    }

    pub const fn known_as_curve(self, curve: fn(f64) -> f64) -> Self {
        Self {
            curve: Some(curve),
            ..self.known_as(Builtin::Curve)
        }
    }
}

/// The first result of a function that has made the open list.
pub struct Reply(Value);

/// A call to a native function. Its function and arguments are roots, and arguments count from 1.
pub struct Call<'a, 'c> {
    pub cx: &'a mut Cx<'c>,
    pub function: Gc<Closure>,
    pub args: &'a [Value],
}

#[inline(always)]
pub(super) fn run(cx: &mut Cx, function: Value, args: &[Value]) -> Result<Value> {
    collect::poll(cx)?;
    let function = function.as_function().expect("a frame has its function");
    let native = function
        .prototype()
        .native
        .expect("only a native function has such code");
    let held = cx.host().held.len();
    let outcome = (native.run)(&mut Call { cx, function, args });
    cx.host_mut().held.truncate(held);
    outcome.map(|reply| reply.0)
}

impl Call<'_, '_> {
    #[inline(always)]
    pub fn state(&mut self) -> &mut State {
        self.cx.host_mut()
    }

    #[inline(always)]
    pub fn give(&mut self, value: impl Into<Value>) -> Result<Reply> {
        self.state().results.count = 1;
        Ok(Reply(value.into()))
    }

    #[inline]
    pub fn give_none(&mut self) -> Result<Reply> {
        self.give_all(&[])
    }

    #[inline(always)]
    pub fn give_all(&mut self, values: &[Value]) -> Result<Reply> {
        self.state().results.set(values);
        Ok(Reply(values.first().copied().into()))
    }

    /// Gives the open list, which has its first value too.
    #[inline]
    pub fn give_list(&mut self) -> Result<Reply> {
        Ok(Reply(self.state().results.first()))
    }

    #[inline]
    pub fn give_string(&mut self, bytes: impl AsRef<[u8]>) -> Result<Reply> {
        let bytes = bytes.as_ref();
        self.cx.charge_fuel(bytes.len() as u64 / 64)?;
        text::reserve(self.cx, bytes.len())?;
        let text = self.state().string(bytes)?;
        self.give(text)
    }

    /// Gives the string that `write` appends to an empty buffer.
    #[inline]
    pub fn give_built(
        &mut self,
        write: impl FnOnce(&mut Call, &mut Vec<u8>) -> Result<()>,
    ) -> Result<Reply> {
        let (function, args) = (self.function, self.args);
        let text = text::build(self.cx, |cx, out| {
            write(&mut Call { cx, function, args }, out)
        })?;
        self.give(text)
    }

    /// Gives `nil` and a message.
    pub fn give_failure(&mut self, message: impl AsRef<[u8]>) -> Result<Reply> {
        let message = self.state().string(message)?;
        self.give_all(&[Value::Nil, message])
    }

    /// An error at the caller's position.
    #[cold]
    pub fn error(&mut self, message: impl AsRef<[u8]>) -> Error {
        fail::at_level(self.cx, 1, message)
    }

    #[cold]
    pub fn bad(&mut self, position: usize, complaint: impl Display) -> Error {
        let frame = frames::at_level(self.cx, self.cx.host().running(), 0);
        let name = frame.and_then(|frame| names::of_call(self.cx, &frame));
        let position =
            position - usize::from(name.as_ref().is_some_and(|name| name.kind == "method"));
        let function = self.function.into();
        let name = name
            .map(|name| name.name)
            .or_else(|| names::of_exported(self.state(), function))
            .unwrap_or_else(|| "?".into());
        self.error(match position {
            0 => format!("calling '{name}' on bad self"),
            _ => format!("bad argument #{position} to '{name}' ({complaint})"),
        })
    }

    #[cold]
    pub fn wrong_type(&mut self, position: usize, expected: &str) -> Error {
        let actual = match self.args.get(position - 1) {
            None => "no value".into(),
            Some(Value::Light(_)) => "light userdata".into(),
            Some(&value) => self.cx.host().type_of(value),
        };
        self.bad(position, format_args!("{expected} expected, got {actual}"))
    }

    #[inline]
    pub fn require(&mut self, holds: bool, position: usize, complaint: &str) -> Result<()> {
        if holds {
            Ok(())
        } else {
            Err(self.bad(position, complaint))
        }
    }

    #[inline(always)]
    pub fn arg(&self, position: usize) -> Value {
        self.args.get(position - 1).copied().into()
    }

    #[inline]
    pub fn any(&mut self, position: usize) -> Result<Value> {
        self.args
            .get(position - 1)
            .copied()
            .ok_or_else(|| self.bad(position, "value expected"))
    }

    /// An argument that can be `nil` or absent.
    #[inline(always)]
    pub fn optional<T>(
        &mut self,
        position: usize,
        read: impl FnOnce(&mut Self, usize) -> Result<T>,
    ) -> Result<Option<T>> {
        if self.arg(position).is_nil() {
            Ok(None)
        } else {
            read(self, position).map(Some)
        }
    }

    #[inline]
    pub fn number(&mut self, position: usize) -> Result<Number> {
        self.arg(position)
            .to_number()
            .ok_or_else(|| self.wrong_type(position, "number"))
    }

    #[inline]
    pub fn float(&mut self, position: usize) -> Result<f64> {
        self.number(position).map(Number::to_float)
    }

    #[inline(always)]
    pub fn int(&mut self, position: usize) -> Result<i64> {
        if let Value::Int(i) = self.arg(position) {
            Ok(i)
        } else {
            self.converted_int(position)
        }
    }

    #[inline(never)]
    fn converted_int(&mut self, position: usize) -> Result<i64> {
        self.number(position)?
            .to_int()
            .ok_or_else(|| self.bad(position, Undefined::NotAnInteger.message()))
    }

    #[inline(always)]
    pub fn int_or(&mut self, position: usize, default: i64) -> Result<i64> {
        Ok(self.optional(position, Self::int)?.unwrap_or(default))
    }

    /// A string, or a number as one. It lasts until the call returns.
    #[inline(always)]
    pub fn string(&mut self, position: usize) -> Result<Gc<Str>> {
        self.arg(position)
            .as_string()
            .map_or_else(|| self.converted_string(position), Ok)
    }

    #[inline(never)]
    fn converted_string(&mut self, position: usize) -> Result<Gc<Str>> {
        let mut bytes = Vec::new();
        if !self.arg(position).write_text(&mut bytes) {
            return Err(self.wrong_type(position, "string"));
        }
        let text = self.state().heap.string(bytes)?;
        self.hold(text);
        Ok(text)
    }

    #[inline(always)]
    pub fn bytes<'s>(&mut self, position: usize) -> Result<&'s [u8]> {
        self.string(position).map(Gc::bytes)
    }

    #[inline]
    pub fn bytes_or<'s>(&mut self, position: usize, default: &'s str) -> Result<&'s [u8]> {
        Ok(self
            .optional(position, Self::bytes)?
            .unwrap_or(default.as_bytes()))
    }

    /// One of these strings.
    pub fn choice(
        &mut self,
        position: usize,
        default: Option<&'static str>,
        options: &[&'static str],
    ) -> Result<&'static str> {
        let given = match default {
            Some(default) => self.bytes_or(position, default)?,
            None => self.bytes(position)?,
        };
        let found = options
            .iter()
            .copied()
            .find(|option| option.as_bytes() == given);
        found.ok_or_else(|| {
            self.bad(
                position,
                format_args!("invalid option '{}'", String::from_utf8_lossy(given)),
            )
        })
    }

    #[inline]
    pub fn table(&mut self, position: usize) -> Result<Gc<Table>> {
        self.arg(position)
            .as_table()
            .ok_or_else(|| self.wrong_type(position, "table"))
    }

    #[inline]
    pub fn closure(&mut self, position: usize) -> Result<Gc<Closure>> {
        self.arg(position)
            .as_function()
            .ok_or_else(|| self.wrong_type(position, "function"))
    }

    pub fn thread(&mut self, position: usize) -> Result<Gc<Thread>> {
        self.arg(position)
            .as_thread()
            .ok_or_else(|| self.wrong_type(position, "coroutine"))
    }

    pub fn userdata<T: Any>(&mut self, position: usize, name: &str) -> Result<Rc<T>> {
        self.arg(position)
            .downcast()
            .ok_or_else(|| self.wrong_type(position, name))
    }

    /// Makes a value a root until the call returns.
    #[inline]
    pub fn hold(&mut self, value: impl Into<Value>) {
        self.state().held.push(value.into());
    }
}
