//! A module in a store: linking it, and then initialising it.

use std::fmt;
use std::rc::Rc;
use std::sync::Arc;

use vm_core::{Entry, Error, ErrorKind, FunctionIndex, Linkage, Word};
use wasmparser::ExternalKind;

use super::context::Context;
use crate::decode::{Constant, Sections};
use crate::handles::{Extern, Func, Global, Memory, Table};
use crate::machine::bounds::{in_memory, in_table};
use crate::machine::objects::{DataSegment, IndexSpaces, InstanceData};
use crate::machine::{HostCall, HostFunction, Pool, Wasm};
use crate::types::FuncType;
use crate::{Module, Value};

/// A module that has been linked into a store. It is cheap to clone.
#[derive(Clone)]
pub struct Instance(pub(super) Rc<InstanceData>);

/// What is given for an import.
#[derive(Clone)]
pub(super) enum Definition {
    Host(FuncType, HostCall),
    Extern(Extern),
}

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

    fn item(&self, kind: ExternalKind, index: u32) -> Option<Extern> {
        let IndexSpaces {
            globals,
            tables,
            memory,
        } = &self.0.spaces;
        match kind {
            ExternalKind::Func => Some(Func(self.entry(index)).into()),
            ExternalKind::Global => Some(globals[index as usize].into()),
            ExternalKind::Table => Some(tables[index as usize].into()),
            ExternalKind::Memory => memory.map(Extern::Memory),
            _ => None,
        }
    }

    pub(super) fn entry(&self, function: u32) -> Entry {
        self.0.functions.entry(FunctionIndex::new(function))
    }

    /// Loads `module`, given a definition of the right type for each import. Nothing runs.
    pub(super) fn link(
        store: &mut Context<'_>,
        module: &Module,
        imports: Vec<Definition>,
    ) -> Result<Self, Error> {
        let sections = &module.sections;
        let mut linkage = Linkage::new();
        let mut spaces = IndexSpaces::default();
        let mut host_calls = Vec::new();
        for import in imports {
            match import {
                Definition::Host(_, call) => host_calls.push(Some(call)),
                Definition::Extern(Extern::Func(function)) => {
                    linkage =
                        linkage.import(FunctionIndex::new(host_calls.len() as u32), function.0);
                    host_calls.push(None);
                }
                Definition::Extern(Extern::Global(global)) => spaces.globals.push(global),
                Definition::Extern(Extern::Table(table)) => spaces.tables.push(table),
                Definition::Extern(Extern::Memory(memory)) => spaces.memory = Some(memory),
            }
        }
        let unit = module.unit(&host_calls.iter().map(Option::is_some).collect::<Vec<_>>())?;
        spaces.add_own(store, sections)?;

        let objects = store.0.host_mut();
        let (first_data, first_element) = (objects.data.len(), objects.elements.len());
        let linkage = linkage
            .pool(Pool::Data, (first_data as u32..).take(sections.data.len()))
            .pool(
                Pool::Element,
                (first_element as u32..).take(sections.elements.len()),
            )
            .pool(Pool::HostFunction, bind_host_functions(store, host_calls));
        let linkage = spaces.add_to(store, linkage)?;
        let functions = store.0.load_with(&unit, linkage)?;

        let module = Arc::clone(sections);
        let instance = Self(Rc::new(InstanceData {
            module,
            functions,
            spaces,
            first_data,
            first_element,
        }));
        instance.evaluate_constants(store)?;
        store.0.host_mut().instances.push(Rc::clone(&instance.0));
        Ok(instance)
    }

    /// Gives the module's own globals their values, and adds its segments to the store.
    fn evaluate_constants(&self, store: &mut Context<'_>) -> Result<(), Error> {
        let InstanceData { module, spaces, .. } = &*self.0;
        let own_globals = &spaces.globals[spaces.globals.len() - module.global_values.len()..];
        for (global, &value) in own_globals.iter().zip(&module.global_values) {
            global.data(store)?.bits.set(self.evaluate(store, value)?);
        }
        for segment in &module.elements {
            let elements = segment
                .contents
                .iter()
                .map(|&item| self.evaluate(store, item));
            let elements = elements.collect::<Result<_, _>>()?;
            store.0.host_mut().elements.push(elements);
        }
        let data = module.data.iter().map(|segment| DataSegment {
            module: Arc::clone(module),
            range: segment.contents.clone(),
        });
        store.0.host_mut().data.extend(data);
        Ok(())
    }

    fn evaluate(&self, store: &Context<'_>, constant: Constant) -> Result<u64, Error> {
        Ok(match constant {
            Constant::Bits(bits) => bits,
            Constant::Global(index) => self.0.spaces.globals[index as usize]
                .data(store)?
                .bits
                .get(),
            Constant::Function(index) => self.entry(index).to_bits(),
        })
    }

    /// Copies and drops the active segments, then runs the start function. As the standard
    /// says, what was written before a trap stays.
    pub(super) fn initialize(&self, store: &mut Context<'_>) -> Result<(), Error> {
        let InstanceData {
            module,
            spaces,
            first_data,
            first_element,
            ..
        } = &*self.0;
        for (index, segment) in (*first_element..).zip(&module.elements) {
            let Some((table, offset)) = segment.destination else {
                continue;
            };
            let offset = self.evaluate(store, offset)? as u32;
            let table = spaces.tables[table as usize].0.get(store)?;
            let objects = store.0.host_mut();
            let elements = objects.tables[table as usize].elements_mut();
            let range = in_table(offset, segment.contents.len() as u32, elements.len())?;
            elements[range].copy_from_slice(&std::mem::take(&mut objects.elements[index]));
        }
        for (index, segment) in (*first_data..).zip(&module.data) {
            let (Some((_, offset)), Some(memory)) = (segment.destination, spaces.memory) else {
                continue;
            };
            let offset = self.evaluate(store, offset)? as u32;
            let bytes = memory.bytes_mut(store)?;
            let range = in_memory(offset, segment.contents.len() as u32, bytes.len())?;
            bytes[range].copy_from_slice(&module.bytes[segment.contents.clone()]);
            store.0.host_mut().data[index].range = 0..0;
        }
        module
            .start
            .map_or(Ok(()), |start| store.0.call(self.entry(start), ()))
    }
}

impl IndexSpaces {
    /// Makes what the module defines rather than imports. Its globals are zero for now.
    fn add_own(&mut self, store: &mut Context<'_>, module: &Sections) -> Result<(), Error> {
        if let (None, Some(size)) = (self.memory, module.memory) {
            self.memory = Some(Memory::new(store, size.min, size.max)?);
        }
        for ty in &module.tables[self.tables.len()..] {
            self.tables
                .push(Table::new(store, ty.element, ty.size.min, ty.size.max)?);
        }
        for ty in &module.globals[self.globals.len()..] {
            self.globals.push(Global::new(
                store,
                Value::default_of(ty.content),
                ty.mutable,
            )?);
        }
        Ok(())
    }

    fn add_to(&self, store: &Context<'_>, linkage: Linkage<Wasm>) -> Result<Linkage<Wasm>, Error> {
        let globals = self
            .globals
            .iter()
            .map(|global| Ok(global.data(store)?.bits.as_ptr()));
        let tables = self
            .tables
            .iter()
            .map(|table| Ok(table.data(store)?.view()));
        let linkage = linkage
            .pool(Pool::Global, globals.collect::<Result<Vec<_>, Error>>()?)
            .pool(Pool::Table, tables.collect::<Result<Vec<_>, Error>>()?);
        Ok(match self.memory {
            Some(memory) => linkage.memory(memory.memory.get(store)?),
            None => linkage,
        })
    }
}

/// The pool of the instance that is linked next. No instruction names its null entries.
fn bind_host_functions(
    store: &mut Context<'_>,
    calls: Vec<Option<HostCall>>,
) -> Vec<*const HostFunction> {
    let objects = store.0.host_mut();
    let instance = objects.instances.len();
    let mut bind = |call| {
        let function = Rc::new(HostFunction { call, instance });
        let address = Rc::as_ptr(&function);
        objects.host_functions.push(function);
        address
    };
    calls
        .into_iter()
        .map(|call| call.map_or(std::ptr::null(), &mut bind))
        .collect()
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
