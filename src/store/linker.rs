//! Finds what a module imports, by name.

use std::collections::HashMap;
use std::fmt;
use std::rc::Rc;

use vm_core::{Error, ErrorKind, HostContext};

use super::caller::Caller;
use super::context::{Context, usage, values_of};
use super::instance::{Definition, Instance};
use crate::decode::Import;
use crate::handles::Extern;
use crate::machine::Wasm;
use crate::types::ExternType;
use crate::{FuncType, HostValues, Module, Value};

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
        let ty = FuncType::new(P::TYPES.iter().copied(), R::TYPES.iter().copied());
        let call = move |cx: &mut HostContext<'_, Wasm>, instance, words: &mut [u64]| {
            let caller = &mut Caller::new(cx, instance);
            function(caller, P::read(words))?.write(words);
            Ok(())
        };
        self.insert(module, name, Definition::Host(ty, Rc::new(call)))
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
        let call = move |cx: &mut HostContext<'_, Wasm>, instance, words: &mut [u64]| {
            let caller = &mut Caller::new(cx, instance);
            let results = function(caller, &values_of(ty.params(), words))?;
            let results = caller.words_of(&results, ty.results())?;
            words[..results.len()].copy_from_slice(&results);
            Ok(())
        };
        self.insert(module, name, Definition::Host(declared, Rc::new(call)))
    }

    /// Defines a function, global, table or memory of a store.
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
    pub fn instantiate(&self, store: &mut Context<'_>, module: &Module) -> Result<Instance, Error> {
        let imports = module
            .sections
            .imports
            .iter()
            .map(|import| self.resolve(store, import));
        let imports = imports.collect::<Result<_, _>>()?;
        let instance = Instance::link(store, module, imports)?;
        instance.initialize(store)?;
        Ok(instance)
    }

    fn insert(&mut self, module: &str, name: &str, definition: Definition) -> &mut Self {
        self.modules
            .entry(module.into())
            .or_default()
            .insert(name.into(), definition);
        self
    }

    fn resolve(&self, store: &Context<'_>, import: &Import) -> Result<Definition, Error> {
        let Import {
            module,
            name,
            ty: wanted,
        } = import;
        let Some(definition) = self.modules.get(module).and_then(|names| names.get(name)) else {
            return Err(Error::new(
                ErrorKind::Link,
                format!("unknown import {module:?} {name:?}"),
            ));
        };
        let found = match definition {
            Definition::Host(ty, _) => ExternType::Func(ty.clone()),
            Definition::Extern(item) => item.ty(store).map_err(|_| {
                usage(format!(
                    "the import {module:?} {name:?} belongs to another store"
                ))
            })?,
        };
        if !found.satisfies(wanted) {
            let message = format!(
                "incompatible import type: {module:?} {name:?} must be {wanted}, but is {found}"
            );
            return Err(Error::new(ErrorKind::Link, message));
        }
        Ok(definition.clone())
    }
}

impl fmt::Debug for Linker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Linker")
            .field("modules", &self.modules.keys())
            .finish_non_exhaustive()
    }
}
