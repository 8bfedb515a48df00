//! Source text on its way to being run.

use super::{Error, FromLua, FromLuaMulti, Function, IntoLuaMulti, Lua, Result, Table, Value};
use crate::runtime::load;

/// Text or a binary chunk, from [`Lua::load`].
#[derive(Debug)]
#[must_use = "a chunk does nothing until it is run"]
pub struct Chunk<'a> {
    lua: &'a Lua,
    source: &'a [u8],
    name: Vec<u8>,
    environment: Table,
}

impl Lua {
    /// A chunk that is yet to be compiled. Binary chunks are as safe as text.
    pub fn load<'a>(&'a self, source: &'a (impl AsRef<[u8]> + ?Sized)) -> Chunk<'a> {
        Chunk {
            lua: self,
            source: source.as_ref(),
            name: "=chunk".into(),
            environment: self.globals(),
        }
    }

    /// The same for the contents of a file, which may start with a byte-order mark or a `#!` line.
    pub fn load_script<'a>(&'a self, contents: &'a [u8]) -> Chunk<'a> {
        self.load(load::chunk_of_file(contents))
    }
}

impl Chunk<'_> {
    /// Names it in messages. As in Lua, `@` starts the name of a file, and `=` any other.
    pub fn set_name(self, name: impl Into<Vec<u8>>) -> Self {
        Self {
            name: name.into(),
            ..self
        }
    }

    /// Gives it another table of globals.
    pub fn set_environment(self, environment: Table) -> Self {
        Self {
            environment,
            ..self
        }
    }

    fn compile(&self, source: &[u8]) -> Result<Function> {
        let mut complaint = None;
        let loaded = self.lua.attempt(
            [&Value::Table(self.environment.clone())],
            |cx, [environment]| {
                Ok(load::load(cx, source, &self.name, b"bt", environment)?
                    .map_err(|message| complaint = Some(message))
                    .ok()
                    .into())
            },
        )?;
        match complaint.map(|message| String::from_utf8_lossy(&message).into_owned()) {
            Some(message) => Err(Error::Syntax {
                is_incomplete: message.ends_with("<eof>"),
                message,
            }),
            None => Function::from_lua(loaded, self.lua),
        }
    }

    /// Compiles it.
    pub fn into_function(self) -> Result<Function> {
        self.compile(self.source)
    }

    /// Compiles it as a list of expressions to return if it is one, and otherwise as statements.
    pub fn into_expression(self) -> Result<Function> {
        self.compile(&[b"return ", self.source].concat())
            .or_else(|_| self.into_function())
    }

    /// Runs it.
    pub fn exec(self) -> Result<()> {
        self.call(())
    }

    /// Runs it with arguments, which it has as `...`.
    pub fn call<R: FromLuaMulti>(self, args: impl IntoLuaMulti) -> Result<R> {
        self.into_function()?.call(args)
    }

    /// Gives the values of expressions, or what statements return.
    pub fn eval<R: FromLuaMulti>(self) -> Result<R> {
        self.into_expression()?.call(())
    }

    /// As [`exec`](Self::exec), by [`Function::call_async`].
    pub async fn exec_async(self) -> Result<()> {
        self.into_function()?.call_async(()).await
    }

    /// As [`eval`](Self::eval), by [`Function::call_async`].
    pub async fn eval_async<R: FromLuaMulti>(self) -> Result<R> {
        self.into_expression()?.call_async(()).await
    }
}
