//! Where the returns of inlined callees meet the other paths of a row, each with the row's outputs.

use smallvec::SmallVec;
use vm_codegen::build::Builder;
use vm_codegen::ir::{Label, Op, Storage, Value};

struct Output {
    merged: Value,
    /// What every path so far gives.
    common: Option<Value>,
}

pub struct Join {
    label: Label,
    outputs: SmallVec<[Output; 2]>,
}

impl Join {
    pub fn new(b: &mut Builder) -> Self {
        Self {
            label: b.source_label(),
            outputs: SmallVec::new(),
        }
    }

    /// Ends the path at hand.
    pub fn add(&mut self, b: &mut Builder, values: &[Value]) {
        if !b.is_reachable() {
            return;
        }
        for (position, &value) in values.iter().enumerate() {
            let value = match b.proven_bits(value) {
                Some(bits) => b.constant(value.width(), bits),
                None => b.snapshot(value),
            };
            if position == self.outputs.len() {
                self.outputs.push(Output {
                    merged: b.var(Storage::Temporary, value.width()),
                    common: Some(value),
                });
            }
            let output = &mut self.outputs[position];
            let is_same = |common: &Value| {
                *common == value
                    || b.bits(value)
                        .is_some_and(|bits| b.bits(*common) == Some(bits))
            };
            output.common = output.common.filter(is_same);
            if value != Value::EMPTY {
                b.emit(Op::Move, output.merged, &[value], 0);
            }
        }
        b.goto(self.label);
    }

    /// Starts the path that follows.
    pub fn finish(self, b: &mut Builder) -> SmallVec<[Value; 2]> {
        b.bind(self.label);
        let read = |Output { merged, common }| {
            common.unwrap_or_else(|| b.compute(Op::Move, merged.width(), &[merged], 0))
        };
        self.outputs.into_iter().map(read).collect()
    }
}
