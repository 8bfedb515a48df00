//! The state of one compilation: instructions with their sites, slots, variables and the prologue.

use vm_core::{Label, Local, Type};

use super::Result;
use super::sites::{Lifetime, Site, Sites, Subject, Varargs};
use super::{Arguments, Convention};
use crate::heap::Heap;
use crate::heap::object::Prototype;
use crate::heap::shape::Shape;
use crate::heap::string::Str;
use crate::heap::value::Gc;
use crate::machine::{Builder, Machine};
use crate::syntax::ast::{Chunk, Function, Place, VariableId};

/// Local 0.
pub const CLOSURE: Local = Local::new(0);

pub struct Emitter<'a> {
    pub chunk: &'a Chunk,
    pub function: &'a Function,
    pub heap: &'a mut Heap,
    pub prototype: Gc<Prototype>,
    convention: Convention,
    pub code: Builder,
    pub sites: Sites,
    pub strings: Vec<Gc<Str>>,
    pub shapes: Vec<Gc<Shape>>,
    /// The sites from here on take the line of the next that has one.
    first_unplaced: usize,
    pub line: u32,
    /// How many slots are in use, and how many of the locals that hold plain words.
    pub live: u16,
    words: Vec<Local>,
    pub live_words: usize,
    /// Each slot's position among all locals.
    positions: Vec<u16>,
    homes: Vec<u16>,
    /// For each variable and then each upvalue, whether it has been used as a number.
    pub numbers: Vec<bool>,
    pub active: Vec<Active>,
    pub labels: Vec<Label>,
    /// For each loop, where `break` goes and how many variables are in scope there.
    pub loops: Vec<(Label, usize)>,
}

/// A variable that is in scope.
#[derive(Clone, Copy)]
pub struct Active {
    lifetime: Option<usize>,
    /// How many slots were in use before it.
    below: u16,
    /// Its slot, if it is to-be-closed.
    pub closes: Option<u16>,
}

impl<'a> Emitter<'a> {
    pub fn new(
        chunk: &'a Chunk,
        function: &'a Function,
        heap: &'a mut Heap,
        prototype: Gc<Prototype>,
        convention: Convention,
    ) -> Self {
        let mut code = Builder::new();
        Self {
            chunk,
            function,
            heap,
            prototype,
            convention,
            labels: function.labels.iter().map(|_| code.label()).collect(),
            code,
            sites: Sites {
                slots: (0..=convention.window.into()).map(Local::new).collect(),
                ..Sites::default()
            },
            strings: Vec::new(),
            shapes: Vec::new(),
            first_unplaced: 0,
            line: 0,
            live: 1,
            words: Vec::new(),
            live_words: 0,
            positions: (0..=convention.window).collect(),
            homes: vec![0; function.variables.len()],
            numbers: vec![false; function.variables.len() + function.upvalues.len()],
            active: Vec::new(),
            loops: Vec::new(),
        }
    }

    fn site(&mut self, line: u32, subject: Subject) -> &mut Builder {
        self.code.at(self.sites.all.len() as u32);
        self.sites.all.push(Site {
            line,
            subject,
            live: self.live,
            jumps: false,
        });
        &mut self.code
    }

    /// For an instruction that only pushes, and belongs to the line of the one that takes its value.
    pub fn operand(&mut self) -> &mut Builder {
        self.site(self.line, Subject::None)
    }

    pub fn about(&mut self, line: u32, subject: Subject) -> &mut Builder {
        self.place(line);
        self.first_unplaced += 1;
        self.site(line, subject)
    }

    /// Gives a line to the sites that have none yet.
    pub fn place(&mut self, line: u32) {
        self.sites.all[self.first_unplaced..]
            .iter_mut()
            .for_each(|site| site.line = line);
        (self.line, self.first_unplaced) = (line, self.sites.all.len());
    }

    pub fn at(&mut self, line: u32) -> &mut Builder {
        self.about(line, Subject::None)
    }

    /// For an instruction on the line of the last.
    pub fn next(&mut self) -> &mut Builder {
        self.at(self.line)
    }

    /// For an instruction that can jump.
    pub fn branch(&mut self, line: u32) -> &mut Builder {
        self.at(line);
        if let Some(site) = self.sites.all.last_mut() {
            site.jumps = true;
        }
        &mut self.code
    }

    /// For an instruction that hooks don't see.
    pub fn silent(&mut self) -> &mut Builder {
        self.silent_about(Subject::None)
    }

    pub fn silent_about(&mut self, subject: Subject) -> &mut Builder {
        self.first_unplaced = self.sites.all.len() + 1;
        self.site(0, subject)
    }

    pub fn label(&mut self) -> Label {
        self.code.label()
    }

    pub fn bind(&mut self, label: Label) {
        self.code.bind(label);
    }

    /// Its index in the pool.
    pub fn string(&mut self, bytes: &[u8]) -> Result<u32> {
        self.strings.push(self.heap.literal(bytes)?);
        Ok(self.strings.len() as u32 - 1)
    }

    pub fn slot(&mut self) -> u16 {
        if usize::from(self.live) == self.sites.slots.len() {
            self.positions.push(self.live + self.words.len() as u16);
            self.sites.slots.push(self.code.local(Machine::VALUE));
        }
        self.live += 1;
        self.live - 1
    }

    /// For each site, the position of the first local that is a slot and is not in use, or else one above all.
    pub fn first_unused_locals(&self) -> Box<[u16]> {
        let first = |site: &Site| {
            self.positions
                .get(usize::from(site.live))
                .map_or(u16::MAX, |it| *it)
        };
        self.sites.all.iter().map(first).collect()
    }

    pub fn local(&self, slot: u16) -> Local {
        self.sites.slots[usize::from(slot)]
    }

    pub fn word(&mut self) -> Local {
        if self.live_words == self.words.len() {
            self.words.push(self.code.local(Type::I64));
        }
        self.live_words += 1;
        self.words[self.live_words - 1]
    }

    pub fn get_slot(&mut self, slot: u16) {
        let local = self.local(slot);
        self.operand().get_local(local);
    }

    pub fn set_slot(&mut self, slot: u16) {
        let local = self.local(slot);
        self.next().set_local(local);
    }

    pub fn home(&self, variable: VariableId) -> Local {
        self.local(self.homes[variable as usize])
    }

    pub fn is_captured(&self, variable: VariableId) -> bool {
        self.function.variables[variable as usize].is_captured
    }

    pub fn get(&mut self, place: Place, line: u32) {
        match place {
            Place::Local(variable) => match (self.home(variable), self.is_captured(variable)) {
                (home, true) => self.operand().get_cell(home),
                (home, false) => self.operand().get_local(home),
            },
            Place::Upvalue(index) if self.chunk.name_of(self.function, place) == b"_ENV" => {
                self.operand().get_upvalue(CLOSURE, index)
            }
            Place::Upvalue(index) => self.at(line).get_upvalue(CLOSURE, index),
        };
    }

    pub fn set(&mut self, place: Place, line: u32) {
        match place {
            Place::Local(variable) => match (self.home(variable), self.is_captured(variable)) {
                (home, true) => self.at(line).set_cell(home),
                (home, false) => self.at(line).set_local(home),
            },
            Place::Upvalue(index) => self.at(line).set_upvalue(CLOSURE, index),
        };
    }

    pub fn set_home(&mut self, variable: VariableId, slot: u16) {
        self.homes[variable as usize] = slot;
    }

    /// Brings a variable into scope.
    pub fn activate(&mut self, variable: VariableId, slot: Option<u16>) {
        let start = self.sites.all.len() as u32;
        let lifetime = self.function.variables[variable as usize]
            .constant
            .is_none()
            .then(|| {
                self.sites.variables.push(Lifetime {
                    variable,
                    slot,
                    sites: start..u32::MAX,
                });
                self.sites.variables.len() - 1
            });
        self.set_home(variable, slot.unwrap_or(0));
        self.active.push(Active {
            lifetime,
            below: slot.unwrap_or(self.live),
            closes: None,
        });
    }

    /// Moves a variable that has its first value into a cell, if it needs one.
    pub fn enclose(&mut self, variable: VariableId) {
        if self.is_captured(variable) {
            let home = self.home(variable);
            self.silent().get_local(home).new_cell().set_local(home);
        }
    }

    /// Takes variables out of scope, with no code.
    pub fn deactivate(&mut self, outer: usize) {
        for variable in self.active.drain(outer..) {
            self.live = self.live.min(variable.below);
            if let Some(lifetime) = variable.lifetime {
                self.sites.variables[lifetime].sites.end = self.sites.all.len() as u32;
            }
        }
    }

    pub fn function(&mut self) -> Result<()> {
        self.prologue();
        self.statements(&self.function.body)?;
        self.r#return(&[], self.function.last_line)
    }

    fn prologue(&mut self) {
        let (parameters, is_vararg) = (self.function.parameters as u16, self.function.is_vararg);
        let given = match self.convention.arguments {
            Arguments::InWindow => self.convention.window,
            Arguments::Counted(count) => count.into(),
            Arguments::Any => 0,
        };
        let slots = parameters.max(if is_vararg { given } else { 0 });
        for position in 0..slots {
            let slot = self.slot();
            if position < parameters {
                self.activate(position.into(), Some(slot));
            }
        }
        self.sites.varargs = Varargs::InSlots(parameters + 1..slots + 1);
        if self.convention.arguments != Arguments::InWindow {
            for position in 0..slots {
                let local = self.local(position + 1);
                self.silent().result(position.into()).set_local(local);
            }
        }
        if is_vararg && self.convention.arguments == Arguments::Any {
            let slot = self.slot();
            let local = self.local(slot);
            self.silent()
                .result(0)
                .pack(parameters.into())
                .set_local(local);
            self.sites.varargs = Varargs::Packed(slot);
        }
        (0..parameters).for_each(|parameter| self.enclose(parameter.into()));
    }
}
