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
use crate::machine::objects::{DataSegment, ElementSegment, IndexSpaces, InstanceData};
use crate::machine::{HostCall, Pool, Wasm};
use crate::module::Supplier;
use crate::types::{FuncType, Limits};

/// What is given for an import.
#[derive(Clone)]
pub(super) enum Definition {
    Host(FuncType, Supplier, HostCall),
    Extern(Extern),
}

impl Instance {
    /// Loads `module`, given the ids of its types and a definition of the right type for each
    /// import. Only its constants run.
    pub(super) fn link(
        store: &mut Context<'_>,
        module: &Module,
        type_ids: Vec<u32>,
        imports: Vec<Definition>,
    ) -> Result<Self, Error> {
        let sections = &module.sections;
        let mut spaces = IndexSpaces::default();
        let mut functions = Functions {
            module: sections,
            type_ids: &type_ids,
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
                Definition::Extern(Extern::Memory(memory)) => spaces.memories.push(memory),
                Definition::Extern(Extern::Tag(tag)) => spaces.tags.push(tag),
            }
        }
        let unit = module.unit(&functions.suppliers())?;
        spaces.add_own(store, sections, &type_ids)?;

        let objects = store.0.host_mut();
        let (first_data, first_element) = (objects.data.len(), objects.elements.len());
        let linkage = Linkage::new()
            .pool(Pool::Data, (first_data as u32..).take(sections.data.len()))
            .pool(
                Pool::Element,
                (first_element as u32..).take(sections.elements.len()),
            );
        let linkage = functions.add_to(store.0.host_mut(), linkage)?;
        let linkage = spaces.add_to(store, sections, linkage)?;
        let loaded = store.0.load_with(&unit, linkage)?;
        functions.add_refined(store.0.host_mut(), &loaded);

        let instance = Self(Arc::new(InstanceData {
            module: Arc::clone(sections),
            position: store.0.host().instances.len(),
            functions: loaded,
            spaces,
            type_ids: type_ids.into(),
            first_data,
            first_element,
        }));
        store.0.host_mut().instances.push(Arc::clone(&instance.0));
        instance.evaluate_constants(store)?;
        Ok(instance)
    }

    /// Gives the module's own globals and tables their values, and adds its segments to the store.
    fn evaluate_constants(&self, store: &mut Context<'_>) -> Result<(), Error> {
        let InstanceData { module, spaces, .. } = &*self.0;
        let own_globals = &spaces.globals[spaces.globals.len() - module.global_values.len()..];
        for (global, &value) in own_globals.iter().zip(&module.global_values) {
            let bits = self.evaluate(store, value)?;
            global.data(store)?.bits.set(bits);
        }
        for &(table, value) in &module.table_values {
            let table = store.own(spaces.tables[table as usize].0)? as usize;
            let value = self.evaluate(store, value)?;
            store.0.host_mut().tables[table]
                .elements_mut()
                .fill(value as u64);
        }
        for (index, segment) in (self.0.first_element..).zip(&module.elements) {
            // It is in the store first, which keeps its objects while the next are made.
            let (ty, items) = (segment.contents.ty, &segment.contents.items);
            let references = Vec::with_capacity(items.len());
            store
                .0
                .host_mut()
                .elements
                .push(ElementSegment { ty, references });
            for &item in items {
                let bits = self.evaluate(store, item)? as u64;
                store.0.host_mut().elements[index].references.push(bits);
            }
        }
        let data = module.data.iter().map(|segment| DataSegment {
            module: Arc::clone(module),
            range: segment.contents.clone(),
        });
        store.0.host_mut().data.extend(data);
        Ok(())
    }

    fn evaluate(&self, store: &mut Context<'_>, constant: Constant) -> Result<u128, Error> {
        Ok(match constant {
            Constant::Bits(bits) => bits.into(),
            Constant::Computed(index) => {
                let module = &self.0.module;
                let function = self.entry(module.functions.len() as u32 + index);
                let (ty, mut words) = (module.expressions.0[index as usize].1, [0; 2]);
                store
                    .0
                    .call_words(function, &[], &mut words[..ty.words()])?;
                u128::from(words[1]) << 64 | u128::from(words[0])
            }
            Constant::Global(index) => self.0.spaces.globals[index as usize]
                .data(store)?
                .bits
                .get(),
            Constant::Function(index) => {
                let functions = &store.0.host().refined_functions;
                functions.reference(self.entry(index)).to_bits().into()
            }
        })
    }

    /// Where a segment goes in a table or a memory of this size.
    fn offset(
        &self,
        store: &mut Context<'_>,
        constant: Constant,
        size: Limits,
    ) -> Result<u64, Error> {
        let bits = self.evaluate(store, constant)?;
        Ok(if size.is_64 {
            bits as u64
        } else {
            (bits as u32).into()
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
            let offset = self.offset(store, offset, module.tables[table as usize].size)?;
            let table = store.own(spaces.tables[table as usize].0)?;
            let objects = store.0.host_mut();
            let elements = objects.tables[table as usize].elements_mut();
            let range = in_table(offset, segment.contents.items.len() as u32, elements.len())?;
            elements[range]
                .copy_from_slice(&std::mem::take(&mut objects.elements[index].references));
        }
        for (index, segment) in (*first_data..).zip(&module.data) {
            let Some((memory, offset)) = segment.destination else {
                continue;
            };
            let memory = spaces.memories[memory as usize];
            let offset = self.offset(store, offset, memory.ty.size)?;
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
        for &ty in &module.memories[self.memories.len()..] {
            self.memories.push(Memory::of_type(store, ty)?);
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

    fn add_to(
        &self,
        store: &Context<'_>,
        module: &Sections,
        mut linkage: Linkage<Wasm>,
    ) -> Result<Linkage<Wasm>, Error> {
        let globals = self
            .globals
            .iter()
            .map(|global| Ok(global.data(store)?.bits.as_ptr().cast::<u64>()));
        let tables = self
            .tables
            .iter()
            .map(|table| Ok(table.data(store)?.view()));
        let tags = self.tags.iter().map(|tag| store.own(tag.0));
        if module.needs_memory_pool() {
            let memories = self.memories.iter().map(|memory| store.own(memory.memory));
            linkage = linkage.pool(Pool::Memory, memories.collect::<Result<Vec<_>, Error>>()?);
        }
        let linkage = linkage
            .pool(Pool::Tag, tags.collect::<Result<Vec<_>, Error>>()?)
            .pool(Pool::Global, globals.collect::<Result<Vec<_>, Error>>()?)
            .pool(Pool::Table, tables.collect::<Result<Vec<_>, Error>>()?);
        Ok(match self.memories.first() {
            Some(memory) => linkage.memory(store.own(memory.memory)?),
            None => linkage,
        })
    }
}
