//! Finds what a module imports, by name.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use vm_core::{Error, ErrorKind, HostContext};

use super::caller::Caller;
use super::context::{Context, usage};
use super::instance::Instance;
use super::instantiate::Definition;
use crate::decode::Import;
use crate::handles::{Extern, Func};
use crate::machine::{Importer, Wasm};
use crate::module::Supplier;
use crate::types::ExternType;
use crate::{FuncType, HostValues, Module, Value, ValueType};

/// The definitions that modules can import. A later one replaces an earlier one of the same name.
///
/// A linker with only host functions can serve any number of stores.
#[derive(Clone, Default)]
pub struct Linker {
    modules: HashMap<Box<str>, HashMap<Box<str>, Definition>>,
}

impl Linker {
    /// A linker that defines nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Defines a host function, whose type follows from the closure's. An error that it returns
    /// stops the guest, and comes out of the call that started the guest.
    pub fn func<P: HostValues, R: HostValues>(
        &mut self,
        module: &str,
        name: &str,
        function: impl Fn(&mut Caller<'_, '_>, P) -> Result<R, Error> + 'static,
    ) -> &mut Self {
        let ty = type_of::<P, R>();
        let call = move |cx: &mut HostContext<'_, Wasm>, importer: &Importer, words: &mut [u64]| {
            let caller = &mut Caller::new(cx, importer.instance);
            function(caller, P::read(words))?.write(words);
            if const { has_externref(R::TYPES) } {
                caller.check_results(importer, words)?;
            }
            Ok(())
        };
        self.insert(
            module,
            name,
            Definition::Host(ty, Supplier::Host, Arc::new(call)),
        )
    }

    /// Defines a host function of any type. Results that don't have that type are an error.
    pub fn func_of_type(
        &mut self,
        module: &str,
        name: &str,
        ty: FuncType,
        function: impl Fn(&mut Caller<'_, '_>, &[Value]) -> Result<Vec<Value>, Error> + 'static,
    ) -> &mut Self {
        let declared = ty.clone();
        let call = move |cx: &mut HostContext<'_, Wasm>, importer: &Importer, words: &mut [u64]| {
            let caller = &mut Caller::new(cx, importer.instance);
            let arguments = caller.lent_values(ty.params(), words);
            let results = function(caller, &arguments)?;
            let results = caller.words_of(&results, ty.results())?;
            words[..results.len()].copy_from_slice(&results);
            caller.check_results(importer, words)
        };
        self.insert(
            module,
            name,
            Definition::Host(declared, Supplier::Host, Arc::new(call)),
        )
    }

    /// Defines a function, global, table, memory or tag of a store.
    pub fn define(&mut self, module: &str, name: &str, item: impl Into<Extern>) -> &mut Self {
        self.insert(module, name, Definition::Extern(item.into()))
    }

    /// Makes `module` stand for the exports of `instance`, and for nothing else.
    pub fn instance(&mut self, module: &str, instance: &Instance) -> &mut Self {
        let exports = instance
            .exports()
            .map(|(name, item)| (name.into(), Definition::Extern(item)));
        self.modules.insert(module.into(), exports.collect());
        self
    }

    /// Links `module` into `store`, fills its tables and memory, and runs its start function.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Link`] if an import is missing or has another type, [`ErrorKind::Limit`] if
    /// the store has no room, or the trap of a segment or of the start function.
    /// [`ErrorKind::Usage`] if it would put a host function in a [`SendStore`](crate::SendStore).
    pub fn instantiate(&self, store: &mut Context<'_>, module: &Module) -> Result<Instance, Error> {
        let (instance, start) = self.link(store, module, false)?;
        start.map_or(Ok(()), |start| store.call(start, ()))?;
        Ok(instance)
    }

    /// Does all but run the start function. `is_send` says that every host function here is `Send`
    /// and `Sync`.
    pub(super) fn link(
        &self,
        store: &mut Context<'_>,
        module: &Module,
        is_send: bool,
    ) -> Result<(Instance, Option<Func>), Error> {
        let sections = &module.sections;
        let type_ids = sections.register_types(&mut store.0.host_mut().types);
        let imports = sections.imports.iter();
        let imports = imports.map(|import| self.resolve(store, import, &type_ids));
        let imports: Vec<_> = imports.collect::<Result<_, _>>()?;
        let is_host = |import: &Definition| !matches!(import, Definition::Extern(_));
        if store.0.host().is_send && !is_send && imports.iter().any(is_host) {
            return Err(usage(
                "a `SendStore` takes host functions only from a `SendLinker`",
            ));
        }
        let instance = Instance::link(store, module, type_ids, imports)?;
        let start = instance.initialize(store)?;
        Ok((instance, start))
    }

    pub(super) fn insert(&mut self, module: &str, name: &str, definition: Definition) -> &mut Self {
        self.modules
            .entry(module.into())
            .or_default()
            .insert(name.into(), definition);
        self
    }

    fn resolve(
        &self,
        store: &Context<'_>,
        import: &Import,
        type_ids: &[u32],
    ) -> Result<Definition, Error> {
        let Import { module, name, ty } = import;
        let wanted = ty.in_store(type_ids);
        let Some(definition) = self.modules.get(module).and_then(|names| names.get(name)) else {
            return Err(Error::new(
                ErrorKind::Link,
                format!("unknown import {module:?} {name:?}"),
            ));
        };
        let found = match (definition, &*wanted) {
            // It takes on the importer's refinements, and its results are checked against them.
            (Definition::Host(ty, ..), ExternType::Func(wanted, _)) if ty == wanted => {
                return Ok(definition.clone());
            }
            (Definition::Host(ty, ..), _) => ExternType::Func(ty.clone(), None),
            (Definition::Extern(item), _) => item.ty(store).map_err(|_| {
                usage(format!(
                    "the import {module:?} {name:?} belongs to another store"
                ))
            })?,
        };
        if !found.satisfies(&wanted, &store.0.host().types) {
            let message = format!(
                "incompatible import type: {module:?} {name:?} must be {wanted}, but is {found}"
            );
            return Err(Error::new(ErrorKind::Link, message));
        }
        Ok(definition.clone())
    }
}

pub(super) fn type_of<P: HostValues, R: HostValues>() -> FuncType {
    FuncType::new(P::TYPES.iter().copied(), R::TYPES.iter().copied())
}

const fn has_externref(types: &[ValueType]) -> bool {
    match types {
        [] => false,
        [first, rest @ ..] => matches!(first, ValueType::ExternRef) || has_externref(rest),
    }
}

impl fmt::Debug for Linker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Linker")
            .field("modules", &self.modules.keys())
            .finish_non_exhaustive()
    }
}
