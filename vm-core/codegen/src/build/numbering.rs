//! Value numbering: a result that every path to here has computed or loaded is used again.

use super::Builder;
use crate::ir::{Op, Storage, Value};
use crate::primitive::Width;

/// How many results a lookup or a join reads. An older one would cost more in registers than it saves.
const REACH: usize = 24;

/// The results at hand on one path.
#[derive(Clone, Copy, Default)]
pub(super) struct Available {
    /// One past the index of the newest, which links to the rest.
    newest: u32,
    /// A load from before this position may have been overwritten.
    last_store: u32,
}

struct Numbered {
    position: u32,
    /// As `Available::newest`.
    rest: u32,
}

#[derive(Default)]
pub(super) struct Numbering {
    all: Vec<Numbered>,
}

impl Numbering {
    pub fn reset(&mut self) {
        self.all.clear();
    }

    fn at(&self, link: u32) -> Option<&Numbered> {
        self.all.get((link as usize).checked_sub(1)?)
    }

    pub fn common(&self, a: Available, b: Available) -> Available {
        let (last_store, mut links) = (a.last_store.max(b.last_store), [a.newest, b.newest]);
        for _ in 0..REACH {
            if links[0] == links[1] {
                return Available {
                    newest: links[0],
                    last_store,
                };
            }
            let newer = usize::from(links[1] > links[0]);
            links[newer] = self.all[links[newer] as usize - 1].rest;
        }
        Available::default()
    }
}

impl Builder {
    /// As `compute`, for an operation with no effect, whose earlier result will do.
    #[inline]
    pub(super) fn compute_once(
        &mut self,
        op: Op,
        width: Width,
        args: [Value; 2],
        aux: u32,
    ) -> Value {
        if self.numbers_values && self.reachable {
            self.find_or_compute(op, width, args, aux)
        } else {
            self.compute(op, width, &args, aux)
        }
    }

    fn find_or_compute(&mut self, op: Op, width: Width, args: [Value; 2], aux: u32) -> Value {
        // The frame changes without a store, whenever a variable is assigned.
        let is_pinned = |arg: &Value| matches!(self.storage(*arg), Some(Storage::Pinned(_)));
        if args.iter().any(is_pinned) {
            return self.compute(op, width, &args, aux);
        }
        let (Available { newest, last_store }, now) =
            (self.facts.current.available, self.position());
        let oldest = if let Op::Load { .. } = op {
            last_store.max(self.horizon)
        } else {
            self.horizon
        };
        let numbering = &self.facts.numbering;
        let results = core::iter::successors(numbering.at(newest), |it| numbering.at(it.rest));
        let mut positions = results
            .take(REACH)
            .map(|it| it.position)
            .take_while(|&at| at >= oldest);
        let earlier = positions.find(|&at| {
            let inst = &self.graph.insts[at as usize];
            let is_same = |arg: usize| {
                args[arg] == Value::NONE && inst.args[arg] == Value::NONE
                    || self.same((inst.args[arg], at), (args[arg], now), 0)
            };
            (inst.op, inst.aux, inst.dst.width()) == (op, aux, width) && is_same(0) && is_same(1)
        });
        if let Some(at) = earlier {
            return self.graph.insts[at as usize].dst;
        }
        self.facts.numbering.all.push(Numbered {
            position: now,
            rest: newest,
        });
        self.facts.current.available.newest = self.facts.numbering.all.len() as u32;
        self.compute(op, width, &args, aux)
    }

    #[inline]
    pub(super) fn forget_loads(&mut self) {
        self.facts.current.available.last_store = self.position();
    }

    /// A call may move objects, and would have to save each result.
    #[inline]
    pub(super) fn forget_results(&mut self) {
        self.facts.current.available = Available::default();
    }
}
