//! The verifier, which turns a draft into `Code` in place.
//!
//! It visits each reachable instruction once. The first path to reach an instruction fixes its
//! operand stack, and every other path must bring the same one.

use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;

use super::builder::{Draft, LabelInfo, LabelShape};
use super::code::slot_count;
use super::rejection::{Place, Problem, Rejection, problem};
use super::{
    Code, Edge, FunctionIndex, Label, Local, Signature, StackId, TypeList, UnitData, limits,
};
use crate::spec::{ImmediateKind, MachineSpec, OpSpec, Operand, Properties, Type, TypeRef};

pub(crate) struct Verified {
    pub code: Code,
    /// What the function returns, if that was left to be inferred.
    pub inferred_results: Vec<Type>,
}

/// With no `results`, the first return that is reached decides them.
pub(crate) fn verify(
    unit: &UnitData,
    params: &[Type],
    results: Option<&[Type]>,
    draft: Draft,
) -> Result<Verified, Rejection> {
    check_sizes(unit.spec, params, &draft)?;
    let locals = [params, &draft.locals].concat();
    let mut verifier = Verifier {
        unit,
        spec: unit.spec,
        param_count: params.len() as u32,
        declared_results: results,
        inferred_results: None,
        code: Code {
            addressed: vec![false; locals.len()],
            locals,
            instructions: draft.instructions,
            immediates: draft.immediates,
            edges: Vec::with_capacity(draft.labels.len()),
            ..Code::default()
        },
        labels: draft.labels,
        tables: draft.tables,
        table_labels: draft.table_labels,
        pending: Vec::new(),
        reached: 0,
        variables: [None; TYPE_VARIABLES],
    };
    verifier.visit_all()?;
    verifier.finish().map_err(Rejection::from)
}

fn check_sizes(spec: &MachineSpec, params: &[Type], draft: &Draft) -> Result<(), Problem> {
    if let Some(mistake) = &draft.mistake {
        return Err(problem!("{mistake}"));
    }
    if draft.instructions.is_empty() {
        return Err(problem!("the function has no instructions"));
    }
    if draft.instructions.len() > limits::INSTRUCTIONS || draft.immediates.len() > i32::MAX as usize
    {
        return Err(problem!(
            "a function has at most {} instructions",
            limits::INSTRUCTIONS
        ));
    }
    if params.len() + draft.locals.len() > limits::LOCALS {
        return Err(problem!("a function has at most {} locals", limits::LOCALS));
    }
    if !draft.locals.iter().all(|&ty| spec.has_type(ty)) {
        return Err(problem!("a local has a type of another machine"));
    }
    Ok(())
}

/// The most that one opcode can have.
const TYPE_VARIABLES: usize = 16;

struct Verifier<'a> {
    unit: &'a UnitData,
    spec: &'static MachineSpec,
    param_count: u32,
    declared_results: Option<&'a [Type]>,
    inferred_results: Option<Vec<Type>>,
    code: Code,
    labels: Vec<LabelInfo>,
    tables: Vec<Range<usize>>,
    table_labels: Vec<Label>,
    /// Instructions that have a stack and have not been visited.
    pending: Vec<u32>,
    reached: usize,
    /// What the type variables of the instruction at hand stand for.
    variables: [Option<Type>; TYPE_VARIABLES],
}

/// The instruction at hand.
#[derive(Clone, Copy)]
struct Current {
    index: u32,
    op: &'static OpSpec,
    first_immediate: usize,
    stack: StackId,
}

impl<'a> Verifier<'a> {
    fn visit_all(&mut self) -> Result<(), Rejection> {
        self.code.instructions[0].stack = StackId::EMPTY;
        let mut index = 0;
        loop {
            self.reached += 1;
            match self.visit(index) {
                Ok(true) => index += 1,
                Ok(false) => match self.pending.pop() {
                    Some(next) => index = next,
                    None => return Ok(()),
                },
                Err(problem) => {
                    let instruction = &self.code.instructions[index as usize];
                    let place = Some(Place {
                        instruction: index,
                        mnemonic: self.spec.ops[instruction.opcode as usize].name,
                        source_offset: instruction.source_offset,
                    });
                    return Err(Rejection { problem, place });
                }
            }
        }
    }

    /// Checks one instruction, and tells whether it is the first to reach the next.
    #[inline(always)]
    fn visit(&mut self, index: u32) -> Result<bool, Problem> {
        let instruction = &self.code.instructions[index as usize];
        let op = &self.spec.ops[instruction.opcode as usize];
        let current = Current {
            index,
            op,
            first_immediate: instruction.first_immediate as usize,
            stack: instruction.stack,
        };
        self.variables = [None; TYPE_VARIABLES];
        if op.can(Properties::QUICKENS) {
            let word = self.take_cell_words(1)?;
            self.code.immediates[current.first_immediate + op.immediates.len()] = word;
        }
        let has_labels = self.check_immediates(current)?;

        let mut stack = current.stack;
        for &input in op.inputs.iter().rev() {
            stack = match input {
                Operand::One(ty) => self.pop(stack, ty)?,
                window => self.pop_window(current, stack, window)?,
            };
        }
        let beneath = stack;
        if has_labels {
            self.add_edges(current, beneath)?;
        }
        if op.can(Properties::RETURNS) {
            self.check_return(current)?;
        }
        for &output in op.outputs {
            stack = match output {
                Operand::One(ty) => self.code.stacks.push(stack, self.resolve(ty)?),
                window => self.push_window(current, stack, window)?,
            };
        }
        if op.can(Properties::CALLS) {
            self.check_call(current, beneath, stack)?;
        }
        if !op.can(Properties::FALLS_THROUGH) {
            return Ok(false);
        }
        let Some(next) = self.code.instructions.get_mut(index as usize + 1) else {
            return Err(problem!("runs past the end of the function"));
        };
        // Until `finish` counts the blocks, `fuel` only marks where they start.
        next.fuel |= u32::from(has_labels);
        self.reach(index + 1, stack)
    }

    /// Gives `target` its stack, or checks the one that it has. Tells which.
    #[inline(always)]
    fn reach(&mut self, target: u32, stack: StackId) -> Result<bool, Problem> {
        let known = &mut self.code.instructions[target as usize].stack;
        if *known == StackId::UNREACHED {
            *known = stack;
            Ok(true)
        } else if *known == stack {
            Ok(false)
        } else {
            let known = *known;
            Err(self.stacks_differ(stack, known))
        }
    }

    #[cold]
    fn stacks_differ(&self, brought: StackId, known: StackId) -> Problem {
        const SHOWN: u32 = 8;
        let show = |stack| {
            let types = self.code.stacks.top(stack, SHOWN);
            let types = TypeList(self.spec, &types);
            match self.code.stacks.height(stack).saturating_sub(SHOWN) {
                0 => alloc::format!("[{types}]"),
                more => alloc::format!("[{more} more, {types}]"),
            }
        };
        let (brought, known) = (show(brought), show(known));
        problem!("reaches a label with the stack {brought}, but another path brings {known}")
    }

    /// Checks all immediates but labels, and tells whether there are any of those.
    #[inline(always)]
    fn check_immediates(&mut self, current: Current) -> Result<bool, Problem> {
        let mut has_labels = false;
        for (position, immediate) in current.op.immediates.iter().enumerate() {
            let place = current.first_immediate + position;
            let word = self.code.immediates[place];
            match immediate.kind {
                ImmediateKind::Local(ty) => {
                    self.code.immediates[place] = self.check_local(current.op, word, ty)?;
                }
                ImmediateKind::Number(number) => {
                    if number.canonical(word) != word {
                        return Err(problem!("can't hold {word:#x} in `{}`", immediate.name));
                    }
                }
                ImmediateKind::Label | ImmediateKind::LabelTable => has_labels = true,
                ImmediateKind::Function => {
                    check_index("function", word, self.unit.functions.len())?
                }
                ImmediateKind::Signature => {
                    check_index("signature", word, self.unit.signatures.as_slice().len())?;
                }
                ImmediateKind::Pool(pool) => {
                    let len = self.unit.pool_lens[pool as usize] as usize;
                    check_index(self.spec.pools[pool as usize].name, word, len)?;
                }
                ImmediateKind::Cell { words } => {
                    self.code.immediates[place] = self.take_cell_words(words.into())?;
                }
            }
        }
        Ok(has_labels)
    }

    #[inline(always)]
    fn check_local(&mut self, op: &OpSpec, word: u64, wanted: TypeRef) -> Result<u64, Problem> {
        let marker = u64::from(Local::AFTER_PARAMS);
        let index = if word & marker == 0 {
            word
        } else {
            (word ^ marker) + u64::from(self.param_count)
        };
        let count = self.code.locals.len();
        if index >= count as u64 {
            return Err(problem!(
                "names local {index}, but the function has {count}"
            ));
        }
        let ty = self.code.locals[index as usize];
        if let Err(wanted) = self.unify(wanted, ty) {
            let (wanted, ty) = (self.spec.type_name(wanted), self.spec.type_name(ty));
            return Err(problem!(
                "needs a local of type {wanted}, but local {index} is {ty}"
            ));
        }
        let addresses = |op: &OpSpec| op.can(Properties::ADDRESSES_LOCAL);
        if op.can(Properties::ADDRESSES_LOCAL | Properties::QUICKENS) {
            let mut later = op
                .quickens_to
                .iter()
                .map(|&opcode| &self.spec.ops[opcode as usize]);
            self.code.addressed[index as usize] |= addresses(op) || later.any(addresses);
        }
        Ok(index)
    }

    fn take_cell_words(&mut self, words: u32) -> Result<u64, Problem> {
        let offset = self.code.cell_words;
        self.code.cell_words += words;
        if self.code.cell_words as usize > limits::CELL_WORDS {
            return Err(problem!(
                "passes the limit of {} words of cells",
                limits::CELL_WORDS
            ));
        }
        Ok(offset.into())
    }

    /// Matches `found` against `wanted`. The error is the type that it should have been.
    #[inline(always)]
    fn unify(&mut self, wanted: TypeRef, found: Type) -> Result<(), Type> {
        let wanted = match wanted {
            TypeRef::Is(ty) => ty,
            TypeRef::Variable(variable) => *self.variables[variable as usize].get_or_insert(found),
        };
        if wanted == found { Ok(()) } else { Err(wanted) }
    }

    #[inline(always)]
    fn resolve(&self, ty: TypeRef) -> Result<Type, Problem> {
        match ty {
            TypeRef::Is(ty) => Ok(ty),
            TypeRef::Variable(variable) => self.variables[variable as usize]
                .ok_or_else(|| problem!("has a type variable that nothing determines")),
        }
    }

    #[inline(always)]
    fn pop(&mut self, stack: StackId, wanted: TypeRef) -> Result<StackId, Problem> {
        let Some((rest, found)) = self.code.stacks.pop(stack) else {
            return Err(problem!("needs more values than the stack has"));
        };
        if let Err(wanted) = self.unify(wanted, found) {
            let (wanted, found) = (self.spec.type_name(wanted), self.spec.type_name(found));
            return Err(problem!("needs {wanted} on the stack, but finds {found}"));
        }
        Ok(rest)
    }

    fn pop_window(
        &mut self,
        current: Current,
        mut stack: StackId,
        operand: Operand,
    ) -> Result<StackId, Problem> {
        if operand == Operand::OwnResults && self.results().is_none() {
            let stacks = &self.code.stacks;
            self.inferred_results = Some(stacks.top(stack, stacks.height(stack)));
        }
        let len = self.window_len(current, operand)?;
        for position in (0..len).rev() {
            let ty = self.window_type(current, operand, position);
            stack = self.pop(stack, TypeRef::Is(ty))?;
        }
        self.code.instructions[current.index as usize].window = len as u32;
        Ok(stack)
    }

    fn push_window(
        &mut self,
        current: Current,
        mut stack: StackId,
        operand: Operand,
    ) -> Result<StackId, Problem> {
        for position in 0..self.window_len(current, operand)? {
            stack = self
                .code
                .stacks
                .push(stack, self.window_type(current, operand, position));
        }
        self.check_stack_shapes()?;
        Ok(stack)
    }

    fn check_stack_shapes(&self) -> Result<(), Problem> {
        if self.code.stacks.count() > limits::STACK_SHAPES {
            return Err(problem!(
                "passes the limit of {} different stacks",
                limits::STACK_SHAPES
            ));
        }
        Ok(())
    }

    fn window_len(&self, current: Current, operand: Operand) -> Result<usize, Problem> {
        let len = match operand {
            Operand::Repeat { count, extra, .. } => {
                self.immediate(current, count).saturating_add(extra.into())
            }
            listed => self.listed_types(current, listed).len() as u64,
        };
        if len > limits::WINDOW as u64 {
            return Err(problem!(
                "moves {len} values, and the limit is {}",
                limits::WINDOW
            ));
        }
        Ok(len as usize)
    }

    #[inline]
    fn window_type(&self, current: Current, operand: Operand, position: usize) -> Type {
        match operand {
            Operand::Repeat { ty, .. } => ty,
            listed => self.listed_types(current, listed)[position],
        }
    }

    /// The types of a window that a signature describes.
    #[inline]
    fn listed_types(&self, current: Current, operand: Operand) -> &[Type] {
        match operand {
            Operand::Params(position) => &self.named_signature(current, position).params,
            Operand::Results(position) => &self.named_signature(current, position).results,
            _ => self.results().unwrap_or_default(),
        }
    }

    #[inline]
    fn named_signature(&self, current: Current, position: u8) -> &'a Signature {
        let index = self.immediate(current, position);
        match current.op.immediates[position as usize].kind {
            ImmediateKind::Function => self.unit.signature_of(FunctionIndex(index as u32)),
            _ => &self.unit.signatures.as_slice()[index as usize],
        }
    }

    fn immediate(&self, current: Current, position: u8) -> u64 {
        self.code.immediates[current.first_immediate + position as usize]
    }

    fn results(&self) -> Option<&[Type]> {
        self.declared_results.or(self.inferred_results.as_deref())
    }

    /// The types in the input window of an instruction whose inputs have been checked.
    fn input_window(&self, current: Current) -> Vec<Type> {
        self.code
            .window_types(current.op, &self.code.instructions[current.index as usize])
    }

    fn check_return(&mut self, current: Current) -> Result<(), Problem> {
        let returned = if !current.op.returns.is_empty() {
            current
                .op
                .returns
                .iter()
                .map(|&ty| self.resolve(ty))
                .collect::<Result<_, _>>()?
        } else if current.op.inputs.contains(&Operand::OwnResults) {
            return Ok(());
        } else {
            self.input_window(current)
        };
        match self.results() {
            None => self.inferred_results = Some(returned),
            Some(results) if results == returned => {}
            Some(results) => {
                let (returned, results) =
                    (TypeList(self.spec, &returned), TypeList(self.spec, results));
                return Err(problem!(
                    "returns ({returned}), but the function returns ({results})"
                ));
            }
        }
        Ok(())
    }

    /// A function that is named in an immediate must take the window and give the outputs.
    fn check_call(
        &self,
        current: Current,
        beneath: StackId,
        after: StackId,
    ) -> Result<(), Problem> {
        let op = current.op;
        for (position, immediate) in (0..).zip(op.immediates) {
            let fits_by_construction = op.inputs.contains(&Operand::Params(position))
                && op.outputs == [Operand::Results(position)];
            if immediate.kind != ImmediateKind::Function || fits_by_construction {
                continue;
            }
            let stacks = &self.code.stacks;
            let needed = Signature {
                params: self.input_window(current),
                results: stacks.top(after, stacks.height(after) - stacks.height(beneath)),
            };
            let callee = self.named_signature(current, position);
            if *callee != needed {
                let (needed, callee) = (needed.display(self.spec), callee.display(self.spec));
                return Err(problem!("calls a function as {needed}, but it is {callee}"));
            }
        }
        Ok(())
    }

    /// Turns each label into an edge. `beneath` is the stack without the inputs.
    fn add_edges(&mut self, current: Current, beneath: StackId) -> Result<(), Problem> {
        let stack = match current.op.kept_on_jump {
            0 => beneath,
            kept => {
                let window = self.code.instructions[current.index as usize].window;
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

    fn add_edge(&mut self, from: u32, label: u64, mut stack: StackId) -> Result<(), Problem> {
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
            edge.keep = shape.keep;
            (stack, edge.drop) = self.reshape(stack, shape)?;
        }
        let Some(instruction) = self.code.instructions.get_mut(target as usize) else {
            return Err(problem!("jumps past the end of the function"));
        };
        instruction.is_target = true;
        instruction.is_loop_head |= target <= from;
        self.code.edges.push(edge);
        if self.reach(target, stack)? {
            self.pending.push(target);
        }
        Ok(())
    }

    /// The stack that a jump to a label of this shape brings, and how many values it drops.
    fn reshape(&mut self, stack: StackId, shape: LabelShape) -> Result<(StackId, u32), Problem> {
        let LabelShape { height, keep } = shape;
        let stacks = &mut self.code.stacks;
        let present = stacks.height(stack);
        let Some(drop) = present.checked_sub(height.saturating_add(keep)) else {
            return Err(problem!(
                "jumps with {present} values to a label that keeps {keep} on top of {height}"
            ));
        };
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

    fn finish(mut self) -> Result<Verified, Problem> {
        let operands = self.code.stacks.greatest_height();
        if operands as usize > limits::OPERANDS {
            return Err(problem!(
                "the operand stack holds at most {} values",
                limits::OPERANDS
            ));
        }
        let results = self.results().map_or(0, <[Type]>::len) as u32;
        let mut code = self.code;
        code.frame_slots = (code.first_operand_slot() + operands).max(results);
        if self.reached < code.instructions.len() {
            remove_unreachable(&mut code);
        }
        count_fuel(&mut code);
        Ok(Verified {
            code,
            inferred_results: self.inferred_results.take().unwrap_or_default(),
        })
    }
}

#[inline]
fn check_index(what: &str, index: u64, count: usize) -> Result<(), Problem> {
    if index >= count as u64 {
        return Err(problem!("names {what} {index}, but there are {count}"));
    }
    Ok(())
}

fn remove_unreachable(code: &mut Code) {
    let mut new_indices = Vec::with_capacity(code.instructions.len());
    let mut kept = 0;
    code.instructions.retain(|instruction| {
        let is_reached = instruction.stack != StackId::UNREACHED;
        new_indices.push(kept);
        kept += u32::from(is_reached);
        is_reached
    });
    for edge in &mut code.edges {
        edge.target = new_indices[edge.target as usize];
    }
}

/// A source block starts at the entry, at each target, and after each instruction that can jump.
fn count_fuel(code: &mut Code) {
    code.instructions[0].fuel = 1;
    let mut length = 0;
    for instruction in code.instructions.iter_mut().rev() {
        length += 1;
        let starts_block = instruction.is_target | (instruction.fuel != 0);
        (instruction.fuel, length) = if starts_block {
            (length, 0)
        } else {
            (0, length)
        };
    }
}
