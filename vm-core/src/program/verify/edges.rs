//! Jumps: each label of an instruction becomes an edge.

use super::{Current, Verifier, check_index};
use crate::program::builder::{LabelInfo, LabelShape};
use crate::program::code::slot_count;
use crate::program::rejection::{Problem, problem};
use crate::program::{Edge, StackId, limits};
use crate::spec::{ImmediateKind, Type};

impl Verifier<'_> {
    /// Turns each label into an edge. `beneath` is the stack without the inputs.
    pub(super) fn add_edges(&mut self, current: Current, beneath: StackId) -> Result<(), Problem> {
        let stack = match current.op.kept_on_jump {
            0 => beneath,
            kept => {
                let window = self.code.instructions[current.index as usize].window();
                let kept = slot_count(&current.op.inputs[..kept as usize], window);
                let stacks = &self.code.stacks;
                stacks.truncate(current.stack, stacks.height(beneath) + kept)
            }
        };
        for (position, immediate) in current.op.immediates.iter().enumerate() {
            let place = current.first_immediate + position;
            let word = self.code.immediates[place];
            let first_edge = self.code.edges.len() as u64;
            match immediate.kind {
                ImmediateKind::Label => {
                    self.add_edge(current.index, word, stack)?;
                    self.code.immediates[place] = first_edge;
                }
                ImmediateKind::LabelTable => {
                    check_index("label table", word, self.tables.len())?;
                    let table = self.tables[word as usize].clone();
                    if table.is_empty() {
                        return Err(problem!("needs at least one label, the default"));
                    }
                    self.code.immediates[place] = first_edge | (table.len() as u64) << 32;
                    for entry in table {
                        self.add_edge(current.index, self.table_labels[entry].0.into(), stack)?;
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    pub(super) fn add_edge(
        &mut self,
        from: u32,
        label: u64,
        mut stack: StackId,
    ) -> Result<(), Problem> {
        check_index("label", label, self.labels.len())?;
        if self.code.edges.len() == limits::JUMPS {
            return Err(problem!("passes the limit of {} jumps", limits::JUMPS));
        }
        let LabelInfo { position, shape } = self.labels[label as usize];
        let target = position.ok_or_else(|| problem!("jumps to a label that is never bound"))?;
        let mut edge = Edge {
            target,
            keep: 0,
            drop: 0,
        };
        if let Some(shape) = shape {
            let shape = self.shape_in_slots(stack, shape)?;
            let whole = stack;
            edge.keep = shape.keep;
            (stack, edge.drop) = self.reshape(stack, shape)?;
            if self.spec.owns && edge.drop != 0 {
                self.release_dropped(from, whole, shape);
            }
        }
        self.code.edges.push(edge);
        self.reach_target(from, target, stack)
    }

    pub(super) fn reach_target(
        &mut self,
        from: u32,
        target: u32,
        stack: StackId,
    ) -> Result<(), Problem> {
        let Some(instruction) = self.code.instructions.get_mut(target as usize) else {
            return Err(problem!("jumps past the end of the function"));
        };
        instruction.mark_target(target <= from);
        if self.reach(target, stack)? {
            self.pending.push(target);
        }
        Ok(())
    }

    fn shape_in_slots(&self, stack: StackId, shape: LabelShape) -> Result<LabelShape, Problem> {
        let (LabelShape { height, keep }, stacks) = (shape, &self.code.stacks);
        let present = stacks.values(stack);
        if present < height.saturating_add(keep) {
            return Err(problem!(
                "jumps with {present} values to a label that keeps {keep} on top of {height}"
            ));
        }
        if present == stacks.height(stack) {
            return Ok(shape);
        }
        let slots = |values| stacks.height(stacks.bottom_values(stack, values));
        Ok(LabelShape {
            height: slots(height),
            keep: stacks.height(stack) - slots(present - keep),
        })
    }

    /// The stack that a jump to a label of this shape brings, and how many slots it drops.
    fn reshape(&mut self, stack: StackId, shape: LabelShape) -> Result<(StackId, u32), Problem> {
        let LabelShape { height, keep } = shape;
        let stacks = &mut self.code.stacks;
        let drop = stacks.height(stack) - height - keep;
        if keep as usize > limits::WINDOW {
            return Err(problem!(
                "moves {keep} values, and the limit is {}",
                limits::WINDOW
            ));
        }
        if drop == 0 {
            return Ok((stack, 0));
        }
        let kept: smallvec::SmallVec<[Type; 8]> =
            stacks.top_down(stack).take(keep as usize).collect();
        let bottom = stacks.truncate(stack, height);
        let reshaped = kept
            .iter()
            .rev()
            .fold(bottom, |stack, &ty| stacks.push(stack, ty));
        self.check_stack_shapes()?;
        Ok((reshaped, drop))
    }
}
