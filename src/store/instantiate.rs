//! Linking a module into a store, and then initialising it.

use std::sync::Arc;

use vm_core::{Error, Linkage, Word};

use super::context::Context;
use super::functions::{Functions, Imported};
use super::instance::Instance;
use crate::Module;
use crate::decode::{Constant, Sections};
use crate::handles::{Extern, Func, Global, Memory, Table, Tag};
use crate::machine::bounds::{in_memory, in_table};
use crate::machine::objects::{DataSegment, IndexSpaces, InstanceData};
use crate::machine::{HostCall, Pool, Wasm};
use crate::module::Supplier;
use crate::types::FuncType;

/// What is given for an import.
#[derive(Clone)]
pub(super) enum Definition {
    Host(FuncType, Supplier, HostCall),
    Extern(Extern),
}

impl Instance {
    /// Loads `module`, given the ids of its types and a definition of the right type for each
    /// import. Nothing runs.
    pub(super) fn link(
        store: &mut Context<'_>,
        module: &Module,
        type_ids: &[u32],
        imports: Vec<Definition>,
    ) -> Result<Self, Error> {
        let sections = &module.sections;
        let mut spaces = IndexSpaces::default();
        let mut functions = Functions {
            module: sections,
            type_ids,
            imports: Vec::new(),
        };
        for import in imports {
            match import {
                Definition::Host(_, supplier, call) => {
                    functions.imports.push(Imported::Host(supplier, call))
                }
                Definition::Extern(Extern::Func(function)) => {
                    functions.imports.push(Imported::Guest(function));
                }
                Definition::Extern(Extern::Global(global)) => spaces.globals.push(global),
                Definition::Extern(Extern::Table(table)) => spaces.tables.push(table),
                Definition::Extern(Extern::Memory(memory)) => spaces.memory = Some(memory),
                Definition::Extern(Extern::Tag(tag)) => spaces.tags.push(tag),
            }
        }
        let unit = module.unit(&functions.suppliers())?;
        spaces.add_own(store, sections, type_ids)?;

        let objects = store.0.host_mut();
        let (first_data, first_element) = (objects.data.len(), objects.elements.len());
        let linkage = Linkage::new()
            .pool(Pool::Data, (first_data as u32..).take(sections.data.len()))
            .pool(
                Pool::Element,
                (first_element as u32..).take(sections.elements.len()),
            );
        let linkage = functions.add_to(store.0.host_mut(), linkage)?;
        let linkage = spaces.add_to(store, linkage)?;
        let loaded = store.0.load_with(&unit, linkage)?;
        functions.add_refined(store.0.host_mut(), &loaded);

        let instance = Self(Arc::new(InstanceData {
            module: Arc::clone(sections),
            functions: loaded,
            spaces,
            first_data,
            first_element,
        }));
        instance.evaluate_constants(store)?;
        store.0.host_mut().instances.push(Arc::clone(&instance.0));
        Ok(instance)
    }

    /// Gives the module's own globals and tables their values, and adds its segments to the store.
    fn evaluate_constants(&self, store: &mut Context<'_>) -> Result<(), Error> {
        let InstanceData { module, spaces, .. } = &*self.0;
        let own_globals = &spaces.globals[spaces.globals.len() - module.global_values.len()..];
        for (global, &value) in own_globals.iter().zip(&module.global_values) {
            global.data(store)?.bits.set(self.evaluate(store, value)?);
        }
        for &(table, value) in &module.table_values {
            let table = store.own(spaces.tables[table as usize].0)? as usize;
            let value = self.evaluate(store, value)?;
            store.0.host_mut().tables[table].elements_mut().fill(value);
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
            Constant::Function(index) => {
                let functions = &store.0.host().refined_functions;
                functions.reference(self.entry(index)).to_bits()
            }
        })
    }

    /// Copies and drops the active segments, and gives the start function. As the standard
    /// says, what was written before a trap stays.
    pub(super) fn initialize(&self, store: &mut Context<'_>) -> Result<Option<Func>, Error> {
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
            let table = store.own(spaces.tables[table as usize].0)?;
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
        Ok(module.start.map(|start| Func(self.entry(start))))
    }
}

impl IndexSpaces {
    /// Makes what the module defines rather than imports. Its globals and tables are zero for now.
    fn add_own(
        &mut self,
        store: &mut Context<'_>,
        module: &Sections,
        type_ids: &[u32],
    ) -> Result<(), Error> {
        if let (None, Some(size)) = (self.memory, module.memory) {
            self.memory = Some(Memory::new(store, size.min, size.max)?);
        }
        for ty in &module.tables[self.tables.len()..] {
            let table = store.0.host_mut().add_table(ty.in_store(type_ids))?;
            self.tables.push(Table(store.stored(table)));
        }
        for ty in &module.globals[self.globals.len()..] {
            let global = store.0.host_mut().add_global(ty.in_store(type_ids), 0);
            self.globals.push(Global(store.stored(global)));
        }
        for &ty in &module.tags[self.tags.len()..] {
            self.tags.push(Tag::of_type(store, type_ids[ty as usize]));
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
        let tags = self.tags.iter().map(|tag| store.own(tag.0));
        let linkage = linkage
            .pool(Pool::Tag, tags.collect::<Result<Vec<_>, Error>>()?)
            .pool(Pool::Global, globals.collect::<Result<Vec<_>, Error>>()?)
            .pool(Pool::Table, tables.collect::<Result<Vec<_>, Error>>()?);
        Ok(match self.memory {
            Some(memory) => linkage.memory(store.own(memory.memory)?),
            None => linkage,
        })
    }
}
