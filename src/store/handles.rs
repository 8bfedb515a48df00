//! What a handle can do in its store.

use vm_core::{Error, ErrorKind};

use super::context::{Context, usage};
use crate::handles::{Extern, Func, Global, Table};
use crate::machine::bounds::in_table;
use crate::machine::objects::GlobalData;
use crate::machine::table::TableData;
use crate::types::{ExternType, GlobalType, Limits, TableType};
use crate::{FuncType, Value, ValueType};

impl Func {
    /// Its parameters and results.
    pub fn ty(self, store: &Context<'_>) -> Result<FuncType, Error> {
        store.type_of(self)
    }
}

impl Global {
    /// A global that holds `value`.
    pub fn new(store: &mut Context<'_>, value: Value, mutable: bool) -> Result<Self, Error> {
        let content = value.ty().into();
        let bits = store.bits_of(value, content)?;
        let index = store
            .0
            .host_mut()
            .add_global(GlobalType { content, mutable }, bits);
        Ok(Self(store.stored(index)))
    }

    /// Its value.
    pub fn get(self, store: &Context<'_>) -> Result<Value, Error> {
        let global = self.data(store)?;
        Ok(store.held_value(global.ty.content.top, global.bits.get()))
    }

    /// Changes it. That is an error if it is immutable or has another type.
    pub fn set(self, store: &mut Context<'_>, value: Value) -> Result<(), Error> {
        let global = self.data(store)?;
        if !global.ty.mutable {
            return Err(usage("the global is immutable"));
        }
        global.bits.set(store.bits_of(value, global.ty.content)?);
        Ok(())
    }

    pub(super) fn data<'s>(self, store: &'s Context<'_>) -> Result<&'s GlobalData, Error> {
        Ok(&store.0.host().globals[store.own(self.0)? as usize])
    }
}

impl Table {
    /// A table of `len` null references, which can grow to `max`.
    pub fn new(
        store: &mut Context<'_>,
        element: ValueType,
        len: u32,
        max: Option<u32>,
    ) -> Result<Self, Error> {
        Self::of_width(store, element, len, max, false)
    }

    /// The same for a guest that has 64-bit indices into it.
    pub fn new_64(
        store: &mut Context<'_>,
        element: ValueType,
        len: u32,
        max: Option<u32>,
    ) -> Result<Self, Error> {
        Self::of_width(store, element, len, max, true)
    }

    fn of_width(
        store: &mut Context<'_>,
        element: ValueType,
        len: u32,
        max: Option<u32>,
        is_64: bool,
    ) -> Result<Self, Error> {
        if !element.is_reference() {
            return Err(usage(format!("a table holds references, not {element}")));
        }
        if max.is_some_and(|max| max < len) {
            return Err(usage("a table can't start above its maximum"));
        }
        let index = store.0.host_mut().add_table(TableType {
            element: element.into(),
            size: Limits {
                min: len.into(),
                max: max.map(u64::from),
                is_64,
            },
        })?;
        Ok(Self(store.stored(index)))
    }

    /// The number of elements.
    pub fn size(self, store: &Context<'_>) -> Result<u32, Error> {
        Ok(self.data(store)?.len())
    }

    /// The element at `index`. Past the end, the error is the trap that a guest would get.
    pub fn get(self, store: &Context<'_>, index: u32) -> Result<Value, Error> {
        let table = self.data(store)?;
        let position = in_table(index, 1, table.elements().len())?.start;
        Ok(store.held_value(table.ty().element.top, table.elements()[position].into()))
    }

    /// Replaces the element at `index`.
    pub fn set(self, store: &mut Context<'_>, index: u32, value: Value) -> Result<(), Error> {
        let bits = store.bits_of(value, self.data(store)?.ty().element)? as u64;
        let table = store.own(self.0)? as usize;
        let elements = store.0.host_mut().tables[table].elements_mut();
        elements[in_table(index, 1, elements.len())?.start] = bits;
        Ok(())
    }

    /// Appends `count` copies of `value`, and gives the old number of elements.
    pub fn grow(self, store: &mut Context<'_>, count: u32, value: Value) -> Result<u32, Error> {
        let bits = store.bits_of(value, self.data(store)?.ty().element)? as u64;
        let table = store.own(self.0)?;
        let old_len = store.0.host_mut().grow_table(table, count, bits);
        old_len.ok_or_else(|| {
            Error::new(
                ErrorKind::Limit,
                format!("the table can't grow by {count} elements"),
            )
        })
    }

    pub(super) fn data<'s>(self, store: &'s Context<'_>) -> Result<&'s TableData, Error> {
        Ok(&store.0.host().tables[store.own(self.0)? as usize])
    }
}

impl Extern {
    /// Its type, with the size that it has now.
    pub(super) fn ty(self, store: &Context<'_>) -> Result<ExternType, Error> {
        Ok(match self {
            Self::Func(function) => {
                ExternType::Func(function.ty(store)?, store.refined_type_of(function))
            }
            Self::Tag(tag) => {
                let id = store.0.host().tags[store.own(tag.0)? as usize];
                ExternType::Tag(store.defined_type(id).erased(), id)
            }
            Self::Global(global) => ExternType::Global(global.data(store)?.ty),
            Self::Table(table) => ExternType::Table(table.data(store)?.ty()),
            Self::Memory(memory) => ExternType::Memory(memory.ty(store)?),
        })
    }
}
