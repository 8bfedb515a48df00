//! Tables.

use super::handle::Handle;
use super::{FromLua, IntoLua, Lua, Result, Value};
use crate::heap::event::Event;
use crate::heap::table::Table as RawTable;
use crate::heap::value::{Gc, Value as Raw};
use crate::runtime::{self, Cx, collect, index, operators};

/// A table. Methods whose names start with `raw` use no metamethods.
#[derive(Clone, Debug, PartialEq)]
pub struct Table(pub(super) Handle);

impl Lua {
    /// An empty table.
    pub fn create_table(&self) -> Result<Table> {
        Table::from_lua(
            self.attempt([], |cx, []| {
                collect::allocating(cx, |state| state.heap.table(0, 0)).map(Raw::from)
            })?,
            self,
        )
    }

    /// A table of these keys and values.
    pub fn create_table_from(
        &self,
        pairs: impl IntoIterator<Item = (impl IntoLua, impl IntoLua)>,
    ) -> Result<Table> {
        let table = self.create_table()?;
        pairs
            .into_iter()
            .try_for_each(|(key, value)| table.raw_set(key, value))
            .map(|()| table)
    }

    /// A table of these values, from 1 on.
    pub fn create_sequence_from(
        &self,
        values: impl IntoIterator<Item = impl IntoLua>,
    ) -> Result<Table> {
        self.create_table_from((1i64..).zip(values))
    }
}

impl Table {
    fn access<V: FromLua>(
        &self,
        key: impl IntoLua,
        value: impl IntoLua,
        body: impl FnOnce(&mut Cx, Gc<RawTable>, Raw, Raw) -> runtime::Result<Raw>,
    ) -> Result<V> {
        let lua = self.0.lua()?;
        let (table, args) = (
            self.0.raw().as_table().expect("it is one"),
            [key.into_lua(&lua)?, value.into_lua(&lua)?],
        );
        V::from_lua(
            lua.attempt(args.each_ref(), |cx, [key, value]| {
                body(cx, table, key, value)
            })?,
            &lua,
        )
    }

    /// `table[key]`
    pub fn get<V: FromLua>(&self, key: impl IntoLua) -> Result<V> {
        self.access(key, Value::Nil, |cx, table, key, _| {
            index::get(cx, table.into(), key)
        })
    }

    /// `table[key] = value`
    pub fn set(&self, key: impl IntoLua, value: impl IntoLua) -> Result<()> {
        self.access::<Value>(key, value, |cx, table, key, value| {
            index::set(cx, table.into(), key, value).map(|()| Raw::Nil)
        })
        .map(drop)
    }

    /// `table[key] ~= nil`
    pub fn contains_key(&self, key: impl IntoLua) -> Result<bool> {
        self.get::<Value>(key).map(|value| !value.is_nil())
    }

    /// `#table`
    #[expect(
        clippy::len_without_is_empty,
        reason = "a table whose length is 0 can have keys"
    )]
    pub fn len(&self) -> Result<i64> {
        self.access(Value::Nil, Value::Nil, |cx, table, _, _| {
            operators::apply(cx, Event::Len, table.into(), table.into())
        })
    }

    /// `table[#table + 1] = value`
    pub fn push(&self, value: impl IntoLua) -> Result<()> {
        self.set(self.len()?.wrapping_add(1), value)
    }

    /// `rawget(table, key)`
    pub fn raw_get<V: FromLua>(&self, key: impl IntoLua) -> Result<V> {
        self.access(key, Value::Nil, |_, table, key, _| Ok(table.get(key)))
    }

    /// `rawset(table, key, value)`
    pub fn raw_set(&self, key: impl IntoLua, value: impl IntoLua) -> Result<()> {
        self.access::<Value>(key, value, |cx, table, key, value| {
            index::raw_set(cx, table, key, value).map(|()| Raw::Nil)
        })
        .map(drop)
    }

    /// `rawlen(table)`
    pub fn raw_len(&self) -> Result<i64> {
        self.access(Value::Nil, Value::Nil, |_, table, _, _| {
            Ok(table.length().into())
        })
    }

    /// Its metatable, even if that is protected.
    pub fn metatable(&self) -> Result<Option<Table>> {
        self.access(Value::Nil, Value::Nil, |_, table, _, _| {
            Ok(table.metatable().into())
        })
    }

    /// Replaces its metatable, even if that is protected.
    pub fn set_metatable(&self, meta: Option<Table>) -> Result<()> {
        let replace = |cx: &mut Cx, table: Gc<RawTable>, _, meta: Raw| {
            cx.host_mut().set_metatable(table.into(), meta.as_table());
            Ok(meta)
        };
        self.access::<Value>(Value::Nil, meta, replace).map(drop)
    }

    /// Its keys and values, with no metamethods. If it gets a new key meanwhile, some may be missed or repeated.
    pub fn pairs<K: FromLua, V: FromLua>(&self) -> impl Iterator<Item = Result<(K, V)>> {
        let mut cursor = Some(0);
        std::iter::from_fn(move || {
            let at = cursor.take()?;
            let next = self.0.lua().map(|lua| {
                let (key, value, after) = self.0.raw().as_table()?.next(at)?;
                cursor = Some(after);
                let [key, value] = [key, value].map(|raw| Value::of_raw(&lua, raw));
                Some(K::from_lua(key, &lua).and_then(|key| Ok((key, V::from_lua(value, &lua)?))))
            });
            next.unwrap_or_else(|error| Some(Err(error)))
        })
    }

    /// Its values from 1 up to the first `nil`, with no metamethods.
    pub fn sequence_values<V: FromLua>(&self) -> impl Iterator<Item = Result<V>> {
        let mut has_failed = false;
        (1i64..).map_while(move |index| {
            let next = self
                .raw_get::<Option<V>>(index)
                .transpose()
                .filter(|_| !has_failed)?;
            has_failed = next.is_err();
            Some(next)
        })
    }
}
