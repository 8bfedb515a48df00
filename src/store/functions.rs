//! The functions of a module that is being linked: its imports, and the references to them all.

use std::rc::Rc;
use std::sync::Arc;

use vm_core::{Error, FunctionIndex, Linkage, Word};

use crate::decode::Sections;
use crate::handles::Func;
use crate::machine::functions::{FuncRef, type_key};
use crate::machine::objects::Objects;
use crate::machine::{HostCall, HostFunction, Importer, Pool, Wasm};
use crate::module::Supplier;

pub(super) enum Imported {
    Host(Supplier, HostCall),
    Guest(Func),
}

pub(super) struct Functions<'a> {
    pub module: &'a Sections,
    pub type_ids: &'a [u32],
    pub imports: Vec<Imported>,
}

impl Functions<'_> {
    pub fn suppliers(&self) -> Vec<Supplier> {
        let supplier = |import: &Imported| match *import {
            Imported::Host(supplier, _) => supplier,
            Imported::Guest(_) => Supplier::Instance,
        };
        self.imports.iter().map(supplier).collect()
    }

    /// It is for the instance that is linked next.
    pub fn add_to(
        &self,
        objects: &mut Objects,
        mut linkage: Linkage<Wasm>,
    ) -> Result<Linkage<Wasm>, Error> {
        // No instruction names the entries that stay null.
        let mut host_functions = vec![std::ptr::null(); self.imports.len()];
        for (index, import) in (0..).zip(&self.imports) {
            match import {
                Imported::Guest(function) => {
                    linkage = linkage.import(FunctionIndex::new(index), function.0);
                }
                Imported::Host(_, call) => {
                    let function = Rc::new(HostFunction {
                        call: Arc::clone(call),
                        importer: Importer {
                            instance: objects.instances.len(),
                            refined_type: self.refined_type(index),
                        },
                    });
                    host_functions[index as usize] = Rc::as_ptr(&function);
                    objects.host_functions.push(function);
                }
            }
        }
        if self.module.needs_type_pools() {
            let shapes = self
                .type_ids
                .iter()
                .map(|&id| objects.heap.shape(id, &objects.types));
            linkage = linkage
                .pool(Pool::Shape, shapes.collect::<Vec<_>>())
                .pool(Pool::Offset, 0..self.module.offset_count())
                .pool(
                    Pool::RefinedType,
                    self.type_ids.iter().copied().map(type_key),
                )
                .pool(Pool::Reference, self.references(objects)?);
        }
        Ok(linkage.pool(Pool::HostFunction, host_functions))
    }

    /// The reference that each function of a refined type has, or will after `add_refined`.
    fn references(&self, objects: &Objects) -> Result<Vec<u64>, Error> {
        let known = &objects.refined_functions;
        let mut references = vec![0; self.module.functions.len()];
        for (reference, import) in references.iter_mut().zip(&self.imports) {
            if let Imported::Guest(function) = import {
                *reference = known.reference(function.0).to_bits();
            }
        }
        let first = known.next_position(references.len(), self.type_ids)?;
        for (position, (index, ty)) in (first..).zip(self.new_refined()) {
            references[index as usize] = FuncRef::refined(ty, position).to_bits();
        }
        Ok(references)
    }

    pub fn add_refined(&self, objects: &mut Objects, loaded: &vm_core::Instance) {
        if self.module.has_refined_types() {
            objects.needs_checks = true;
            for (index, ty) in self.new_refined() {
                objects.add_refined_function(loaded.entry(FunctionIndex::new(index)), ty);
            }
        }
    }

    /// Each function of a refined type that is not another instance's, with the id of that type.
    fn new_refined(&self) -> impl Iterator<Item = (u32, u32)> {
        (0..self.module.functions.len() as u32)
            .filter(|&index| !matches!(self.imports.get(index as usize), Some(Imported::Guest(_))))
            .filter_map(|index| Some((index, self.refined_type(index)?)))
    }

    fn refined_type(&self, function: u32) -> Option<u32> {
        let ty = self.module.functions[function as usize];
        let is_refined = self.module.is_refined(ty);
        is_refined.then(|| self.type_ids[ty as usize])
    }
}
