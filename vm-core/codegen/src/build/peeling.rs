//! A loop whose first iteration is built by itself. What that has computed, loaded and checked is known in the
//! copy that repeats, unless the loop changes it. So invariant work is done once, with no pass that moves it.

use super::facts::Known;
use super::memory::Region;
use super::{Builder, REGISTERS, Write};
use crate::ir::{InstFlags, Label, Op, Storage, Value};
use crate::primitive::{Conversion, Width};

/// Where the first iteration starts.
#[derive(Clone, Copy)]
pub struct FirstIteration(u32);

/// What the repeating copy takes to be all that the loop changes.
pub struct Invariants {
    head: u32,
    /// The places of `Builder::writes` that it leaves alone.
    unwritten: Vec<usize>,
    stored: Vec<Region>,
}

impl Builder {
    pub fn first_iteration(&self) -> FirstIteration {
        FirstIteration(self.position())
    }

    /// Whether no path of the first iteration makes a call on its way here.
    pub fn is_free_of_calls(&self, FirstIteration(start): FirstIteration) -> bool {
        self.facts.current.last_call <= start && self.horizon <= start
    }

    /// Whether no path of the first iteration that goes on to `head` makes a call.
    pub fn can_hoist(&self, FirstIteration(start): FirstIteration, head: Label) -> bool {
        self.known_at(head).last_call <= start && self.horizon <= start
    }

    /// Whether `value` is a constant, or a temporary that was computed before `position`.
    pub fn is_older_than(&self, value: Value, position: u32) -> bool {
        !value.is_variable() || self.graph.vars[value.index()].definition < position
    }

    /// Sends the jumps to `head`, which is never bound, back to `first`.
    pub fn repeat_first(
        &mut self,
        FirstIteration(start): FirstIteration,
        head: Label,
        first: Label,
    ) {
        for inst in &mut self.graph.insts[start as usize..] {
            if matches!(inst.op, Op::Jump | Op::Branch(_)) && inst.label() == head {
                inst.aux = first.0;
            }
        }
    }

    /// Starts the repeating copy, which knows only the tags that the first iteration has left.
    pub fn bind_retyped_head(&mut self, head: Label) {
        let tags = self.known_at(head).tags;
        self.bind_entry(head, InstFlags::empty());
        self.facts.current.tags = tags;
    }

    /// Starts the repeating copy of a loop that `can_hoist`. Only the first `slots` are live.
    pub fn bind_peeled_head(
        &mut self,
        FirstIteration(start): FirstIteration,
        head: Label,
        slots: u32,
    ) -> Invariants {
        let (known, horizon): (Known, _) = (self.known_at(head), self.horizon);
        self.bind_entry(head, InstFlags::PEELED);
        self.horizon = horizon;
        self.start_scope(known);
        let (end, mut unwritten) = (self.position(), Vec::new());
        for (place, write) in self.writes.iter_mut().enumerate() {
            if write.end > start || place >= REGISTERS + slots as usize {
                *write = Write {
                    end,
                    certain: false,
                };
            } else {
                unwritten.push(place);
            }
        }
        let stored = self.memory.regions_since(start);
        stored.iter().for_each(|&region| self.clobber(region));
        Invariants {
            head: end,
            unwritten,
            stored,
        }
    }

    /// Whether they still hold where the copy jumps back. With more known, it may have been built differently.
    pub fn keeps(&self, invariants: &Invariants) -> bool {
        let Invariants {
            head,
            unwritten,
            stored,
        } = invariants;
        self.facts.current.last_call <= *head
            && self.horizon < *head
            && unwritten
                .iter()
                .all(|&place| self.writes[place].end < *head)
            && (self.memory.regions_since(*head).iter()).all(|region| stored.contains(region))
    }

    /// A temporary that each iteration assigns for the next. It is a float if `first` is the bits of one.
    pub fn carrier(&mut self, first: Value) -> Value {
        let (origin, at) = self.origin(first, self.position());
        let width = match self.definition(origin, at) {
            Some(inst)
                if inst.op == Op::Convert(Conversion::Bitcast)
                    && inst.args[0].width().is_float() =>
            {
                inst.args[0].width()
            }
            _ => first.width(),
        };
        let carrier = self.var(Storage::Temporary, width);
        self.carriers.push(carrier);
        carrier
    }

    pub fn fill_carrier(&mut self, carrier: Value, value: Value) {
        let value = self.bits_as(carrier.width(), value);
        self.emit(Op::Move, carrier, &[value], 0);
    }

    pub fn read_carrier(&mut self, carrier: Value, width: Width) -> Value {
        let value = self.compute(Op::Move, carrier.width(), &[carrier], 0);
        self.bits_as(width, value)
    }

    fn bits_as(&mut self, width: Width, value: Value) -> Value {
        match value.width() == width {
            true => value,
            false => self.convert(Conversion::Bitcast, width, value),
        }
    }

    /// Makes variables of the temporaries that live around such loops, with slots from `first` on. It gives
    /// how many slots they take, and the bytecode instruction at the head of the loop that takes most.
    pub fn house_invariants(&mut self, first: u32) -> (u32, u32) {
        let (mut head, mut source, mut used, mut most) = (0, 0, 0, (0, 0));
        for (position, inst) in (0..).zip(&self.graph.insts) {
            if inst.flags.contains(InstFlags::PEELED) {
                (head, source, used) = (position, inst.source, 0);
            }
            for arg in inst
                .args
                .iter()
                .filter(|arg| head != 0 && arg.is_variable())
            {
                let var = &mut self.graph.vars[arg.index()];
                if var.storage == Storage::Temporary
                    && (var.definition < head || self.carriers.contains(arg))
                {
                    var.storage = Storage::Slot(first + used);
                    used += var.width.access().bytes().div_ceil(8);
                    most = most.max((used, source));
                }
            }
        }
        most
    }
}
