//! Reading and writing variables, wherever they live.

use vm_core::Local;

use super::globals::Storage;
use super::{Compiler, function_index};
use crate::machine::Lox;
use crate::syntax::ast::{FunctionId, Name, Place, VariableId};

impl<'s> Compiler<'_, 's> {
    /// Pops into a variable that is being declared.
    pub fn define(&mut self, place: Place<'s>) {
        match place {
            Place::Local(variable) => {
                let local = self
                    .free_locals
                    .pop()
                    .unwrap_or_else(|| self.code.local(Lox::VALUE));
                self.scope.push(local);
                self.name_local(variable, local);
                self.define_in(variable, local);
            }
            Place::Global(name) => self.store_global(name, true),
            Place::Captured(..) => unreachable!("a function declares only its own variables"),
        }
    }

    pub fn define_in(&mut self, variable: VariableId, local: Local) {
        self.locals.insert(variable, local);
        if self.is_shared(Place::Local(variable)) {
            self.code.upvalue();
        }
        self.code.set_local(local);
    }

    pub fn is_shared(&self, place: Place<'s>) -> bool {
        match place {
            Place::Local(variable) | Place::Captured(variable, _) => {
                self.program.variables[variable.0].is_shared()
            }
            Place::Global(_) => false,
        }
    }

    pub fn load(&mut self, name: &Name<'s>) {
        self.at(name.line);
        self.load_home(name.place);
        if self.is_shared(name.place) {
            self.code.get_upvalue();
        }
    }

    /// Pushes a variable's value or, if it is shared, its upvalue.
    pub fn load_home(&mut self, place: Place<'s>) {
        match place {
            Place::Local(variable) => _ = self.code.get_local(self.locals[&variable]),
            Place::Captured(_, index) => _ = self.code.get_captured(index),
            Place::Global(name) => self.load_global(name),
        }
    }

    /// Pops into a variable that has been declared.
    pub fn store(&mut self, name: &Name<'s>) {
        self.at(name.line);
        match name.place {
            Place::Global(name) => self.store_global(name, false),
            Place::Local(variable) if !self.is_shared(name.place) => {
                self.code.set_local(self.locals[&variable]);
            }
            shared => {
                self.load_home(shared);
                self.code.set_upvalue();
            }
        }
    }

    /// Pushes a new closure. `own` is the variable that it is about to be declared as.
    pub fn closure(&mut self, id: FunctionId, own: Option<Place<'s>>) {
        let function = &self.program.functions[id.0];
        let name = self.runtime.name(function.name);
        let (arity, captures) = (function.parameters.len() - 1, function.captures.len());
        self.at(function.line);
        self.code
            .closure(function_index(id), name, arity as u8, captures as u32);
        for (index, &place) in (0..).zip(&function.captures) {
            if Some(place) == own {
                self.code.dup();
            } else {
                self.load_home(place);
            }
            self.code.capture(index);
        }
    }

    fn load_global(&mut self, name: &'s str) {
        match self.globals.storage(name) {
            Storage::Checked => {
                let slot = self.slot(name);
                self.code.get_global_checked(slot);
            }
            Storage::Slot => {
                let slot = self.slot(name);
                self.code.get_global(slot);
            }
            Storage::Local => _ = self.code.get_local(self.promoted[name]),
            Storage::Constant(literal) => self.value(literal),
            Storage::Direct(_) => unreachable!("a direct function is only called"),
        }
    }

    fn store_global(&mut self, name: &'s str, defines: bool) {
        match self.globals.storage(name) {
            Storage::Checked if !defines => {
                let slot = self.slot(name);
                self.code.set_global_checked(slot)
            }
            Storage::Checked | Storage::Slot => {
                let slot = self.slot(name);
                self.code.set_global(slot)
            }
            Storage::Local => {
                let local = *self
                    .promoted
                    .entry(name)
                    .or_insert_with(|| self.code.local(Lox::VALUE));
                self.code.set_local(local)
            }
            Storage::Constant(_) | Storage::Direct(_) => self.code.pop(),
        };
    }

    fn slot(&mut self, name: &str) -> u32 {
        self.pools.globals.insert_full(self.runtime.global(name)).0 as u32
    }
}
