//! Finds the 64-bit integers that are mostly read and written as floats, such as boxed numbers,
//! so that they can stay in float registers.

use super::Analysis;
use crate::ir::{Graph, Op, Storage, Value};
use crate::primitive::{Conversion, Width};

/// Variables that are copied to each other choose together.
struct Groups {
    leaders: Vec<u32>,
    /// Above zero for the float registers.
    votes: Vec<i64>,
}

impl Groups {
    fn leader(&mut self, mut index: usize) -> usize {
        while self.leaders[index] as usize != index {
            self.leaders[index] = self.leaders[self.leaders[index] as usize];
            index = self.leaders[index] as usize;
        }
        index
    }

    fn vote(&mut self, variable: Value, weight: i64) {
        let leader = self.leader(variable.index());
        self.votes[leader] += weight;
    }

    fn unite(&mut self, a: Value, b: Value) {
        let (a, b) = (self.leader(a.index()), self.leader(b.index()));
        if a != b {
            self.leaders[a] = b as u32;
            self.votes[b] += self.votes[a];
        }
    }
}

impl Analysis {
    pub(super) fn choose_classes(&mut self, graph: &Graph) {
        if !graph.has_bitcasts {
            return;
        }
        let count = graph.vars.len();
        let mut groups = Groups {
            leaders: (0..count as u32).collect(),
            votes: vec![0; count],
        };
        let has_choice = |value: &&Value| {
            value.is_variable()
                && value.width() == Width::I64
                && !matches!(graph.vars[value.index()].storage, Storage::Pinned(_))
        };
        self.for_each_weighted(graph, |inst, weight| {
            let (values, weight) = match inst.op {
                _ if inst.is_cold() => return,
                Op::Move => {
                    if [&inst.dst, &inst.args[0]].iter().all(has_choice) {
                        groups.unite(inst.dst, inst.args[0]);
                    }
                    return;
                }
                Op::Convert(Conversion::Bitcast) => ([inst.dst, inst.args[0], Value::NONE], weight),
                Op::Load { .. } | Op::Store { .. } => {
                    ([inst.args[0], inst.args[1], Value::NONE], -weight)
                }
                _ => ([inst.dst, inst.args[0], inst.args[1]], -weight),
            };
            values
                .iter()
                .filter(has_choice)
                .for_each(|value| groups.vote(*value, weight));
        });
        for (index, info) in self.vars.iter_mut().enumerate() {
            let leader = groups.leader(index);
            if groups.votes[leader] > 0 {
                info.class = Width::F64;
            }
        }
    }
}
