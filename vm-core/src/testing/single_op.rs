//! The self-test's programs: one opcode, on edge and random values, from locals and constants.

use super::case::{Call, Case, Function, Immediate, Instruction};
use super::catalogue::{Catalogue, Variant, names_function};
use super::random::{Random, edges};
use super::sample::Sample;
use super::writer::{Writer, likely_signature};
use crate::spec::{ImmediateKind, Operand, Properties, Role, Type};

/// Functions for an opcode to name, which come first.
const CALLEES: usize = 6;

/// No type has more edge values.
const EDGES: usize = 34;

/// The calls with random arguments that each function gets.
const RANDOM_CALLS: usize = 12;

/// Which inputs are constants. The others are parameters.
#[derive(Clone, Copy)]
enum Constants {
    None,
    /// The input at this position from the top is this one of its type's edge values.
    Edge(usize, usize),
    All,
}

/// `None` if no program can hold the variant.
pub fn case_for(catalogue: &Catalogue, variant: &Variant, random: &mut Random) -> Option<Case> {
    let mut case = Case {
        float_lanes: variant.op.float_lanes,
        ..Case::default()
    };
    if names_function(variant.op) {
        for _ in 0..CALLEES {
            case.functions
                .push(callee(catalogue, variant, random, &case.functions)?);
        }
    }
    let sides = variant
        .op
        .input_values()
        .len()
        .min(3)
        .max(variant.op.immediates.len().min(1));
    let edges = (0..sides).flat_map(|side| (0..EDGES).map(move |edge| Constants::Edge(side, edge)));
    let constants = vec![Constants::All; sides * EDGES / 2];
    for (nth, which) in [Constants::None; 3]
        .into_iter()
        .chain(edges)
        .chain(constants)
        .enumerate()
    {
        let mut writer = Writer::new(catalogue, random, &case.functions, Vec::new(), 0);
        let first_input = writer.locals.len();
        if exercise(&mut writer, variant, which, nth % 2 == 1).is_none() {
            continue;
        }
        writer.params = writer.locals.len();
        let function = writer.finish();
        let is_exhaustive =
            nth == 0 || nth == 1 && variant.op.can(Properties::COMPARES | Properties::OWNS);
        let crossed = if is_exhaustive {
            (function.locals.len() - first_input).min(2)
        } else {
            0
        };
        let count = if matches!(which, Constants::All) {
            1
        } else {
            RANDOM_CALLS
        };
        for arguments in argument_lists(catalogue, &function.locals, crossed, count, random) {
            let may_wait = variant.op.can(Properties::AWAITS) && catalogue.allows_fibers;
            case.calls.push(Call {
                in_fiber: may_wait && random.percent(70),
                seed: case.calls.len() as u64,
                ..Call::new(function.number, arguments)
            });
        }
        case.functions.push(function);
    }
    (!case.calls.is_empty()).then_some(case)
}

/// A function that `caller` is likely to accept.
fn callee(
    catalogue: &Catalogue,
    caller: &Variant,
    random: &mut Random,
    earlier: &[Function],
) -> Option<Function> {
    let is_checked_late = Properties::AWAITS | Properties::SENDS_ANY | Properties::SPAWNS;
    if caller.op.can(is_checked_late) {
        let signature = likely_signature(catalogue, caller, random);
        let (params, results) =
            signature.map_or((Vec::new(), None), |it| (it.params, Some(it.results)));
        return echo(catalogue, random, earlier, params, results);
    }
    let repeated = caller.op.inputs.iter().find_map(|input| match *input {
        Operand::Repeat { ty, .. } => Some(ty),
        _ => None,
    });
    let count = if repeated.is_some() {
        earlier.len()
    } else {
        earlier.len().pow(2)
    };
    let params = (0..count).map(|_| repeated.or(random.pick(&catalogue.types).copied()));
    let params = params.collect::<Option<_>>()?;
    let has_fixed_results =
        caller.op.can(Properties::CALLS) && caller.outputs.len() == caller.op.output_values().len();
    echo(
        catalogue,
        random,
        earlier,
        params,
        has_fixed_results.then(|| caller.outputs.clone()),
    )
}

/// A function that returns its parameters, backwards, as far as it can.
fn echo(
    catalogue: &Catalogue,
    random: &mut Random,
    earlier: &[Function],
    params: Vec<Type>,
    results: Option<Vec<Type>>,
) -> Option<Function> {
    let count = params.len();
    let mut writer = Writer::new(catalogue, random, earlier, params, count);
    writer.results = results;
    for param in (0..count).rev() {
        _ = writer.get_local(param);
    }
    writer.write_return(usize::MAX)?;
    Some(writer.finish())
}

/// With `is_fused` it is written as engines fuse it: it borrows its locals, and a comparison feeds a
/// branch.
fn exercise(
    writer: &mut Writer<'_>,
    variant: &Variant,
    which: Constants,
    is_fused: bool,
) -> Option<()> {
    if variant.op.inputs.contains(&Operand::OwnResults) {
        writer.results = Some(writer.types(4));
    }
    let mut instruction = writer.plan(variant)?;
    if let (Constants::Edge(_, edge), true) = (which, variant.is_literal()) {
        instruction.immediates = vec![edge_value(writer, variant, edge)?];
    }
    for (side, &ty) in (0..instruction.inputs.len()).rev().zip(&instruction.inputs) {
        let edge = match which {
            Constants::Edge(chosen, edge) if chosen == side => Some(edge),
            Constants::All => Some(writer.random.below(EDGES)),
            _ => None,
        };
        input(writer, ty, edge, !is_fused)?;
    }
    if variant.has_labels() {
        return branch(writer, instruction);
    }
    writer.emit(instruction);
    if variant.ends_path() {
        return Some(());
    }
    if is_fused && variant.op.can(Properties::COMPARES) {
        let takers = (writer.catalogue.variants.iter()).filter(|taker| {
            taker.op.can(Properties::JUMPS)
                && taker.op.input_values().len() == 1
                && taker.inputs == variant.outputs
        });
        if let Some(taker) =
            writer.plan_one_of(takers, |taker| taker.op.can(Properties::FALLS_THROUGH))
        {
            return branch(writer, taker);
        }
    }
    if variant.op.can(Properties::WRITES_LOCAL) {
        (0..writer.free_locals).for_each(|local| _ = writer.get_local(local));
    }
    if !writer.can_return_many() {
        for _ in 0..writer.random.below(writer.stack.len()) {
            _ = writer.pop(false);
        }
    }
    writer.write_return(usize::MAX)
}

/// If it `takes` a parameter, its last owner is the opcode, which then runs its destructor.
fn input(writer: &mut Writer<'_>, ty: Type, edge: Option<usize>, takes: bool) -> Option<()> {
    let catalogue = writer.catalogue;
    let has_getter = catalogue
        .with_role(Role::PushesLocal)
        .any(|get| get.outputs == [ty]);
    if edge.is_none() && has_getter {
        writer.locals.push(ty);
        let local = writer.locals.len() - 1;
        return if takes {
            writer.take_local(local)
        } else {
            writer.get_local(local)
        };
    }
    let constants = catalogue
        .with_role(Role::PushesConstant)
        .filter(|constant| constant.outputs == [ty]);
    match (
        writer
            .random
            .pick(constants)
            .filter(|constant| constant.is_literal()),
        edge,
    ) {
        (Some(literal), Some(edge)) => {
            writer.emit_with(literal, edge_value(writer, literal, edge)?)
        }
        _ => writer.push(ty),
    }
}

fn edge_value(writer: &Writer<'_>, literal: &Variant, edge: usize) -> Option<Immediate> {
    let ImmediateKind::Number(number) = literal.op.immediates[0].kind else {
        return None;
    };
    let edges = edges(number);
    Some(Immediate::Text(
        writer
            .catalogue
            .number_text(number, edges[edge % edges.len()]),
    ))
}

/// Each way out of the instruction returns a number of its own, or what it finds on the stack.
fn branch(writer: &mut Writer<'_>, mut instruction: Instruction) -> Option<()> {
    let op = &writer.catalogue.spec.ops[instruction.opcode as usize];
    let on_jump = instruction.stack_on_jump(&writer.stack).to_vec();
    let mut labels = instruction.handlers(&writer.stack, writer.catalogue.spec);
    labels.extend(instruction.labels().map(|label| (*label, on_jump.clone())));
    let literal = writer
        .catalogue
        .variants
        .iter()
        .find(|variant| variant.is_literal());
    writer.emit(instruction);
    let fall_through = op.can(Properties::FALLS_THROUGH).then_some(None);
    for (way, label) in fall_through
        .into_iter()
        .chain(labels.into_iter().map(Some))
        .enumerate()
    {
        if let Some((label, stack)) = label {
            writer.bind(label, None, &stack);
        }
        if let Some(literal) =
            literal.filter(|_| writer.stack.is_empty() || writer.random.percent(50))
        {
            writer.emit_with(literal, Immediate::Text(way.to_string()))?;
        }
        writer.write_return(1)?;
    }
    Some(())
}

/// `count` random lists, and every combination of samples for the last `crossed` parameters.
fn argument_lists(
    catalogue: &Catalogue,
    params: &[Type],
    crossed: usize,
    count: usize,
    random: &mut Random,
) -> Vec<Vec<Sample>> {
    let mut tails = vec![Vec::new()];
    for &ty in &params[params.len() - crossed..] {
        let samples = catalogue.samples(ty);
        let longer = tails.iter().flat_map(|tail| {
            samples
                .iter()
                .map(move |&next| [tail, &[next][..]].concat())
        });
        tails = longer.collect();
    }
    tails.extend(vec![
        Vec::new();
        if params.is_empty() { 0 } else { count - 1 }
    ]);
    let complete = |tail: Vec<Sample>| {
        let head = params[..params.len() - tail.len()]
            .iter()
            .map(|&ty| catalogue.sample(ty, random));
        head.chain(tail).collect()
    };
    tails.into_iter().map(complete).collect()
}
