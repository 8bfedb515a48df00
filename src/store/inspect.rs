//! Compiling a module that is not to be run, in a store of its own.

use std::sync::Arc;

use vm_core::{Config, Entry, Error, Stats, Trap};

use super::context::Context;
use super::instance::Instance;
use super::instantiate::Definition;
use super::owner::Store;
use crate::machine::HostCall;
use crate::module::{Module, Supplier};
use crate::types::ExternType;

impl Module {
    /// Every function's instructions, each with the machine code that the JIT makes of it.
    ///
    /// # Errors
    ///
    /// As for [`Module::compile`].
    pub fn disassemble_native(&self, config: &Config) -> Result<String, Error> {
        let mut store = Store::new(config)?;
        let functions = store.load_with_placeholders(self)?;
        functions
            .into_iter()
            .map(|entry| store.vm.disassemble_native(entry))
            .collect()
    }

    /// Compiles every function and runs none, to measure the JIT. The code is not kept.
    ///
    /// # Errors
    ///
    /// If the engine in `config` has no JIT here, or a limit is passed.
    pub fn compile(&self, config: &Config) -> Result<Stats, Error> {
        let mut store = Store::new(config)?;
        for entry in store.load_with_placeholders(self)? {
            store.vm.compile(entry)?;
        }
        Ok(store.stats())
    }
}

impl Context<'_> {
    /// Loads `module` to be looked at, with something of the right type for each import, and
    /// gives its own functions.
    fn load_with_placeholders(&mut self, module: &Module) -> Result<Vec<Entry>, Error> {
        // `Instance::link` makes the globals, tables, tags and memories that it is not given.
        let functions = module
            .sections
            .imports
            .iter()
            .filter_map(|import| match &import.ty {
                ExternType::Func(ty, _) => {
                    let call: HostCall =
                        Arc::new(|_, _, _| Err(Trap::message("placeholder import").into()));
                    Some(Definition::Host(ty.clone(), Supplier::Host, call))
                }
                _ => None,
            });
        let type_ids = module.sections.register_types(&mut self.0.host_mut().types);
        let instance = Instance::link(self, module, type_ids, functions.collect())?;
        let unit = module.unit_for_host()?;
        let own = unit.functions().skip(module.sections.imported_functions());
        Ok(own
            .map(|function| instance.entry(function.index()))
            .collect())
    }
}
