//! Builds the instruction array, and simplifies as it goes, so that emitters can be naive.

mod arithmetic;
mod division;
mod facts;
mod flow;
mod guards;
mod holders;
mod memory;
mod numbering;
mod objects;
mod parts;
mod peeling;
mod ranges;
mod scopes;
mod tags;
mod vectors;

use hashbrown::HashMap;

use crate::ir::{Graph, Inst, InstFlags, NOWHERE, Op, Storage, Value, Var};
use crate::primitive::Width;
use crate::registers::Reg;
use facts::{Facts, Known};
pub use flow::Variable;
use flow::{LabelState, Merged};
pub use holders::{ObjectId, Pointer};
use memory::Memory;
pub use memory::{Place, Region};
use numbering::Numbering;
pub use objects::Field;
use objects::Objects;
pub use parts::{Parts, Structure};
pub use peeling::{FirstIteration, Invariants};
use ranges::Ranges;
use scopes::Scopes;

/// The places that pinned registers take in `Builder::writes`, before the slots.
const REGISTERS: usize = 64;

/// The last assignment to a slot or a pinned register.
#[derive(Clone, Copy, Default)]
struct Write {
    /// One past its position.
    end: u32,
    /// Every path from it to the next source label has passed it.
    certain: bool,
}

#[derive(Default)]
pub struct Builder {
    pub graph: Graph,
    labels: Vec<LabelState>,
    merged: Vec<Merged>,
    facts: Facts,
    scopes: Scopes,
    numbering: Numbering,
    ranges: Ranges,
    memory: Memory,
    objects: Objects,
    carriers: Vec<Value>,
    writes: Vec<Write>,
    /// The bytecode instruction being built.
    source: u32,
    reachable: bool,
    cold: bool,
    /// Where the code starts that runs only if the current position is reached.
    run_start: u32,
    opcode_start: u32,
    /// No temporary from before this position may be used again.
    horizon: u32,
    /// The position of the last source label.
    block_start: u32,
    /// The labels of this opcode that have been jumped to and not yet bound.
    open_labels: u32,
    /// A path has left this opcode other than by a trap.
    has_left: bool,
    /// This opcode's branches are worth remembering.
    learns: bool,
    /// Values are often compared with several constants, as the tags of enums are.
    pub deduces: bool,
    numbers_values: bool,
    placeholders: [Option<Value>; Width::ALL.len()],
    /// The number of each constant vector but zero.
    vector_numbers: HashMap<u128, u32>,
}

impl Builder {
    /// Forgets everything, and starts code whose frame has `slots` slots.
    pub fn reset(&mut self, slots: u32) {
        self.graph.clear();
        self.labels.clear();
        self.facts.reset();
        self.objects.reset();
        self.carriers.clear();
        self.writes.clear();
        self.writes
            .resize(REGISTERS + slots as usize, Write::default());
        (self.reachable, self.horizon, self.block_start, self.deduces) = (true, 0, 0, false);
        self.numbers_values = false;
        self.vector_numbers.clear();
        self.placeholders = Width::ALL.map(|it| Some(self.var(Storage::Temporary, it)));
        self.start_opcode(0, false);
    }

    /// Says that most paths are straight, so that earlier results are worth looking for.
    pub fn number_values(&mut self) {
        self.numbers_values = true;
        self.scopes.reset();
        self.numbering.reset();
        self.ranges.reset();
        self.memory.reset();
        self.start_scope(Known::default());
    }

    /// Starts the code of bytecode instruction `source`. If it `learns`, what its branches show
    /// is remembered.
    #[inline]
    pub fn start_opcode(&mut self, source: u32, learns: bool) {
        self.merged.clear();
        (self.source, self.learns) = (source, learns);
        (self.cold, self.has_left, self.open_labels) = (false, false, 0);
        (self.run_start, self.opcode_start) = (self.position(), self.position());
    }

    #[inline]
    pub fn is_reachable(&self) -> bool {
        self.reachable
    }

    /// That of the next instruction.
    #[inline]
    pub fn position(&self) -> u32 {
        self.graph.insts.len() as u32
    }

    #[inline]
    pub fn constant(&mut self, width: Width, bits: u64) -> Value {
        if width == Width::Empty {
            return Value::EMPTY;
        }
        self.graph.constants.push(bits & width.mask());
        Value::constant(self.graph.constants.len() - 1, width)
    }

    /// What stands for any result here, if no path leads here. An emitter runs to its end, and most of it is often so.
    #[inline(always)]
    pub fn placeholder(&self, width: Width) -> Option<Value> {
        self.placeholders[width as usize].filter(|_| !self.reachable)
    }

    /// Changes a constant that nothing has been folded with.
    pub fn patch(&mut self, constant: Value, change: impl FnOnce(u64) -> u64) {
        let bits = &mut self.graph.constants[constant.index()];
        *bits = change(*bits);
    }

    pub fn address<T>(&mut self, pointer: *const T) -> Value {
        self.constant(Width::I64, pointer.expose_provenance() as u64)
    }

    #[inline]
    pub fn bits(&self, value: Value) -> Option<u64> {
        self.graph.bits(value)
    }

    #[inline]
    pub fn var(&mut self, storage: Storage, width: Width) -> Value {
        if width == Width::Empty {
            return Value::EMPTY;
        }
        self.graph.vars.push(Var {
            storage,
            width,
            definition: NOWHERE,
        });
        Value::variable(self.graph.vars.len() - 1, width)
    }

    pub fn pinned(&mut self, reg: Reg) -> Value {
        self.var(
            Storage::Pinned(reg),
            if reg.is_float() {
                Width::F64
            } else {
                Width::I64
            },
        )
    }

    #[inline]
    pub fn storage(&self, value: Value) -> Option<Storage> {
        value
            .is_variable()
            .then(|| self.graph.vars[value.index()].storage)
    }

    #[inline(always)]
    pub fn emit(&mut self, op: Op, dst: Value, args: &[Value], aux: u32) {
        if !self.reachable {
            return;
        } else if self.objects.has_private() {
            self.follow_pointers(op, dst, args);
        }
        self.push(op, dst, args, aux);
    }

    #[inline(always)]
    fn push(&mut self, op: Op, dst: Value, args: &[Value], aux: u32) {
        let all =
            core::array::from_fn(|position| args.get(position).copied().unwrap_or(Value::NONE));
        let flags = if self.cold {
            InstFlags::COLD
        } else {
            InstFlags::empty()
        };
        let source = self.source;
        self.graph.insts.push(Inst {
            op,
            flags,
            dying: 0,
            reused: 0,
            dst,
            args: all,
            aux,
            source,
        });
    }

    /// Emits an instruction whose result is a new temporary.
    #[inline(always)]
    pub fn compute(&mut self, op: Op, width: Width, args: &[Value], aux: u32) -> Value {
        let definition = if self.reachable {
            self.position()
        } else {
            NOWHERE
        };
        self.graph.vars.push(Var {
            storage: Storage::Temporary,
            width,
            definition,
        });
        let result = Value::variable(self.graph.vars.len() - 1, width);
        self.emit(op, result, args, aux);
        result
    }

    /// What `value` is now, whatever is assigned to it later.
    #[inline]
    pub fn snapshot(&mut self, value: Value) -> Value {
        match self.storage(value) {
            None | Some(Storage::Temporary) => value,
            Some(_) => {
                let copy = self.compute(Op::Move, value.width(), &[value], 0);
                if self.is_numbering() {
                    let number = self.number(value);
                    self.give_number(copy, number);
                }
                copy
            }
        }
    }

    /// Assigns a variable that is not a temporary.
    #[inline]
    pub fn set(&mut self, variable: Value, mut value: Value) {
        if variable == value || !self.reachable {
            return;
        }
        self.mark_changed();
        if let Some(slot) = self.followed_slot(variable) {
            let tag = self.bits(value).or_else(|| self.proven_bits(value));
            let tag = tag.filter(|&tag| self.facts.tags.admits(tag));
            if tag.is_some() && tag == self.known_tag(variable) {
                return;
            }
            value = tag.map_or(value, |tag| self.constant(value.width(), tag));
            self.note_tag(slot, tag);
        }
        let number = self.numbers_values.then(|| self.number(value));
        self.emit(Op::Move, variable, &[value], 0);
        if let Some(place) = self.place_of(variable) {
            self.writes[place] = Write {
                end: self.position(),
                certain: self.open_labels == 0,
            };
            if variable.width() == Width::V128 {
                self.overwrite((place + 1 - REGISTERS) as u32);
            }
        }
        number.inspect(|number| self.give_number(variable, *number));
    }

    /// Notes that `slot` changes other than by `set`.
    pub fn overwrite(&mut self, slot: u32) {
        self.note_tag(slot, None);
        self.writes[REGISTERS + slot as usize] = Write {
            end: self.position() + 1,
            certain: false,
        };
    }

    /// Whether anything so far has changed `slot`.
    pub fn is_written(&self, slot: u32) -> bool {
        self.writes[REGISTERS + slot as usize].end != 0
    }

    #[inline]
    fn place_of(&self, value: Value) -> Option<usize> {
        match self.storage(value)? {
            Storage::Temporary => None,
            Storage::Slot(slot) | Storage::Root(slot) => Some(REGISTERS + slot as usize),
            Storage::Pinned(reg) => Some(reg.index()),
        }
    }

    /// Whether `value` still is what an instruction at `position` saw.
    #[inline]
    fn is_unchanged_since(&self, value: Value, position: u32) -> bool {
        // Only the first of a vector's two slots would be looked at.
        self.place_of(value)
            .is_none_or(|place| self.writes[place].end <= position && value.width() != Width::V128)
    }

    /// The instruction that computed a temporary, if its arguments can be used again here.
    #[inline]
    fn reusable_definition(&self, value: Value) -> Option<Inst> {
        let position = self
            .graph
            .vars
            .get(value.index())
            .filter(|_| value.is_variable())?
            .definition;
        let inst = self.graph.insts.get(position as usize)?;
        let intact = |&arg: &Value| self.is_unchanged_since(arg, position) && self.is_single(arg);
        (position >= self.horizon && inst.args[..2].iter().all(intact)).then_some(*inst)
    }

    /// False for a temporary that several paths assign, since one of them may follow.
    #[inline]
    fn is_single(&self, value: Value) -> bool {
        self.storage(value) != Some(Storage::Temporary)
            || self.graph.vars[value.index()].definition != NOWHERE
    }

    /// Keeps later code from using a temporary that is not at hand in its own right.
    pub fn forget_temporaries(&mut self) {
        self.horizon = self.position();
    }

    /// Drops all that is known of slots, since a call may have changed any.
    pub fn forget_slots(&mut self) {
        self.forget_facts();
        self.block_start = self.position();
    }
}
