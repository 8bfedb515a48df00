//! A module in a store, and its exports.

use std::fmt;
use std::sync::Arc;

use vm_core::{Entry, Error, ErrorKind, FunctionIndex};
use wasmparser::ExternalKind;

use crate::handles::{Extern, Func, Global, Memory, Table, Tag};
use crate::machine::objects::{IndexSpaces, InstanceData};

/// A module that has been linked into a store. It is cheap to clone.
#[derive(Clone)]
pub struct Instance(pub(super) Arc<InstanceData>);

impl Instance {
    /// The export called `name`.
    pub fn export(&self, name: &str) -> Option<Extern> {
        self.0
            .module
            .exports
            .get(name)
            .and_then(|&(kind, index)| self.item(kind, index))
    }

    /// All the exports, sorted by name.
    pub fn exports(&self) -> impl Iterator<Item = (&str, Extern)> {
        let exports = self.0.module.exports.iter();
        exports.filter_map(|(name, &(kind, index))| Some((&**name, self.item(kind, index)?)))
    }

    /// The exported function called `name`, or an [`ErrorKind::Link`].
    pub fn func(&self, name: &str) -> Result<Func, Error> {
        match self.export(name) {
            Some(Extern::Func(function)) => Ok(function),
            _ => Err(not_exported("function", name)),
        }
    }

    /// The exported global called `name`, or an [`ErrorKind::Link`].
    pub fn global(&self, name: &str) -> Result<Global, Error> {
        match self.export(name) {
            Some(Extern::Global(global)) => Ok(global),
            _ => Err(not_exported("global", name)),
        }
    }

    /// The exported table called `name`, or an [`ErrorKind::Link`].
    pub fn table(&self, name: &str) -> Result<Table, Error> {
        match self.export(name) {
            Some(Extern::Table(table)) => Ok(table),
            _ => Err(not_exported("table", name)),
        }
    }

    /// The exported memory called `name`, or an [`ErrorKind::Link`].
    pub fn memory(&self, name: &str) -> Result<Memory, Error> {
        match self.export(name) {
            Some(Extern::Memory(memory)) => Ok(memory),
            _ => Err(not_exported("memory", name)),
        }
    }

    /// The exported tag called `name`, or an [`ErrorKind::Link`].
    pub fn tag(&self, name: &str) -> Result<Tag, Error> {
        match self.export(name) {
            Some(Extern::Tag(tag)) => Ok(tag),
            _ => Err(not_exported("tag", name)),
        }
    }

    fn item(&self, kind: ExternalKind, index: u32) -> Option<Extern> {
        let IndexSpaces {
            globals,
            tables,
            memories,
            tags,
        } = &self.0.spaces;
        match kind {
            ExternalKind::Func => Some(Func(self.entry(index)).into()),
            ExternalKind::Global => Some(globals[index as usize].into()),
            ExternalKind::Table => Some(tables[index as usize].into()),
            ExternalKind::Memory => Some(memories[index as usize].into()),
            ExternalKind::Tag => Some(tags[index as usize].into()),
            _ => None,
        }
    }

    pub(super) fn entry(&self, function: u32) -> Entry {
        self.0.functions.entry(FunctionIndex::new(function))
    }
}

fn not_exported(kind: &str, name: &str) -> Error {
    Error::new(
        ErrorKind::Link,
        format!("the module exports no {kind} {name:?}"),
    )
}

impl fmt::Debug for Instance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.exports()).finish()
    }
}
