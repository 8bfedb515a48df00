//! What must hold of a graph between the stages. Builds with debug assertions check it.

use fixedbitset::FixedBitSet;

use crate::ir::{CallKind, Graph, Inst, InstFlags, NOWHERE, Op, Storage, Value};

/// The sets of a longer graph would take quadratic time, so its temporaries are not followed.
const MOST_FOLLOWED: usize = 1 << 14;

/// How many instructions a panic lists before the wrong one.
const SHOWN: usize = 60;

/// Panics at the first instruction that is wrong after `stage`.
pub fn assert_sound(graph: &Graph, stage: &str) {
    if let Err((position, fault)) = check(graph) {
        let lines = (position.saturating_sub(SHOWN)..=position)
            .map(|at| format!("\n{at} {:?}", graph.insts[at]));
        let lines = String::from_iter(lines);
        panic!("after {stage}, instruction {position} {fault}:{lines}");
    }
}

type Fault = (usize, &'static str);

fn check(graph: &Graph) -> Result<(), Fault> {
    let mut bound = FixedBitSet::with_capacity(graph.labels);
    for (position, inst) in graph.insts.iter().enumerate() {
        if inst.op == Op::Nop {
            continue;
        } else if inst.op == Op::Label && bound.put(inst.label().index()) {
            return Err((position, "binds a label again"));
        }
        check_operands(graph, position, inst).map_err(|fault| (position, fault))?;
    }
    for (position, inst) in graph.insts.iter().enumerate() {
        let mut is_bound = true;
        graph.for_each_target(inst, |label| is_bound &= bound.contains(label.index()));
        if !is_bound {
            return Err((position, "jumps to a label that is never bound"));
        }
    }
    match graph.insts.len() {
        ..=MOST_FOLLOWED => follow_temporaries(graph),
        _ => Ok(()),
    }
}

fn check_operands(graph: &Graph, position: usize, inst: &Inst) -> Result<(), &'static str> {
    let exists = |value: &Value| match value.is_variable() {
        true => (graph.vars.get(value.index())).is_some_and(|var| var.width == value.width()),
        false => *value == Value::NONE || value.index() < graph.constants.len(),
    };
    if !inst.args.iter().chain([&inst.dst]).all(exists) {
        return Err("names a value that does not exist");
    }
    let [a, b, c, d] = inst.args.map(Value::width);
    let widths_agree = match inst.op {
        Op::Move => inst.dst.width() == a,
        Op::Binary(_) => inst.dst.width() == a,
        Op::Compare(_) | Op::Branch(_) | Op::TrapIf(_) => a == b,
        Op::Select(_) => a == b && c == d && inst.dst.width() == c,
        _ => true,
    };
    if !widths_agree {
        return Err("mixes widths");
    }
    let definition = temporary(graph, inst.dst).map(|index| graph.vars[index].definition);
    match definition.filter(|&it| it != NOWHERE && it as usize != position) {
        // The analysis has merged its copy into the instruction before.
        Some(copy) if graph.insts[copy as usize].op == Op::Nop => Ok(()),
        // `Builder::reload` gives a temporary the same value again.
        Some(_) if !matches!(inst.op, Op::Load { .. }) => {
            Err("assigns a temporary that is defined elsewhere")
        }
        _ => Ok(()),
    }
}

fn temporary(graph: &Graph, value: Value) -> Option<usize> {
    let is_temporary =
        value.is_variable() && graph.vars[value.index()].storage == Storage::Temporary;
    is_temporary.then(|| value.index())
}

/// Checks that a temporary is read only where every path has given it a value, and has not yet let it die.
fn follow_temporaries(graph: &Graph) -> Result<(), Fault> {
    let nothing = || FixedBitSet::with_capacity(graph.vars.len());
    let mut at_labels: Vec<Option<FixedBitSet>> = vec![None; graph.labels];
    let mut at_hand = Some(nothing());
    for (position, inst) in graph.insts.iter().enumerate() {
        if inst.op == Op::Label {
            let outside = InstFlags::HANDLER | InstFlags::SIDE_ENTRY | InstFlags::LOOP_HEAD;
            at_hand =
                match inst.flags.intersects(outside) && !inst.flags.contains(InstFlags::PEELED) {
                    true => Some(nothing()),
                    false => meet(at_hand, at_labels[inst.label().index()].take()),
                };
        }
        let Some(held) = at_hand.as_mut().filter(|_| inst.op != Op::Nop) else {
            continue;
        };
        let read = inst.args.map(|arg| temporary(graph, arg));
        if read.iter().flatten().any(|&index| !held.contains(index)) {
            return Err((position, "reads a temporary that may have no value"));
        }
        for (argument, index) in read.into_iter().enumerate() {
            index
                .filter(|_| inst.dies(argument))
                .inspect(|&index| held.remove(index));
        }
        if inst.op == Op::Call && graph.calls[inst.aux as usize].kind == CallKind::Guest {
            held.clear();
        }
        held.extend(temporary(graph, inst.dst));
        graph.for_each_target(inst, |label| {
            let waiting = &mut at_labels[label.index()];
            *waiting = meet(waiting.take(), Some(held.clone()));
        });
        at_hand.take_if(|_| inst.op.ends_path());
    }
    Ok(())
}

/// What two paths both hold. One that is absent is never taken.
fn meet(a: Option<FixedBitSet>, b: Option<FixedBitSet>) -> Option<FixedBitSet> {
    match (a, b) {
        (Some(a), Some(b)) => Some(&a & &b),
        (a, b) => a.or(b),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::Var;
    use crate::primitive::{Condition, Width};

    /// Temporaries 0 and 1 are wide, and 2 is narrow. Operand 3 is a wide constant.
    fn fault_of(insts: &[(Op, Option<usize>, &[usize], u32)]) -> Option<Fault> {
        let widths = [Width::I64, Width::I64, Width::I32];
        let value = |index: usize| match widths.get(index) {
            Some(&width) => Value::variable(index, width),
            None => Value::constant(0, Width::I64),
        };
        let var = |width| Var {
            storage: Storage::Temporary,
            width,
            definition: NOWHERE,
        };
        let insts = insts.iter().map(|&(op, dst, args, aux)| Inst {
            op,
            flags: InstFlags::empty(),
            dying: 0,
            reused: 0,
            dst: dst.map_or(Value::NONE, value),
            args: std::array::from_fn(|at| args.get(at).copied().map_or(Value::NONE, value)),
            aux,
            source: 0,
        });
        let graph = Graph {
            insts: insts.collect(),
            vars: widths.map(var).into(),
            constants: vec![7],
            labels: 1,
            ..Graph::default()
        };
        check(&graph).err()
    }

    #[test]
    fn each_fault_is_found() {
        let define = (Op::Move, Some(0), &[3][..], 0);
        let read = (Op::Move, Some(1), &[0][..], 0);
        let skip = (Op::Branch(Condition::Eq), None, &[3, 3][..], 0);
        let label = (Op::Label, None, &[][..], 0);
        assert_eq!(fault_of(&[define, skip, label, read]), None);
        let faults = [
            fault_of(&[skip, define, label, read]),
            fault_of(&[define, skip, read]),
            fault_of(&[label, label]),
            fault_of(&[define, (Op::Move, Some(2), &[0], 0)]),
        ];
        let expected = [
            (3, "reads a temporary that may have no value"),
            (1, "jumps to a label that is never bound"),
            (1, "binds a label again"),
            (1, "mixes widths"),
        ];
        assert_eq!(faults, expected.map(Some));
    }
}
