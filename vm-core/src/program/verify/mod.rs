//! The verifier, which turns a draft into `Code` in place.
//!
//! It visits each reachable instruction once. The first path to reach an instruction fixes its
//! operand stack, and every other path must bring the same one.

mod edges;
mod handlers;
mod pairs;
mod shortcut;
mod windows;

use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;

pub(crate) use self::shortcut::Shortcut;
use super::builder::{Draft, LabelInfo};
use super::declarations::Declarations;
use super::rejection::{Problem, Rejection, problem};
use super::{Code, Label, Local, StackId, Stacks, TypeList, limits};
use crate::spec::{ImmediateKind, MachineSpec, OpSpec, Operand, Properties, Type, TypeRef};

pub(crate) struct Verified {
    pub code: Code,
    /// What the function returns, if that was left to be inferred.
    pub inferred_results: Vec<Type>,
}

/// The types are those of slots. With no `results`, the first return that is reached decides them.
pub(crate) fn verify(
    unit: &Declarations,
    shortcuts: &[Shortcut],
    params: &[Type],
    results: Option<&[Type]>,
    draft: Draft,
) -> Result<Verified, Rejection> {
    check_sizes(unit.spec, params, &draft)?;
    if let Some(excess) = draft.instructions.get(limits::INSTRUCTIONS) {
        let problem = problem!(
            "is one too many: a function has at most {} instructions",
            limits::INSTRUCTIONS
        );
        return Err(Rejection::at(
            unit.spec,
            limits::INSTRUCTIONS as u32,
            excess,
            problem,
        ));
    }
    let spec = unit.spec;
    let ranges = handlers::flatten(spec, &draft)?;
    let (locals, local_slots) = pairs::lay_out_locals(spec, params, &draft.locals)?;
    let mut verifier = Verifier {
        unit,
        // They know neither handlers nor enums.
        shortcuts: if ranges.is_empty() && !spec.has_enums {
            shortcuts
        } else {
            &[]
        },
        spec,
        param_count: params.iter().filter(|ty| !spec.is_payload(**ty)).count() as u32,
        declared_results: results,
        inferred_results: None,
        code: Code {
            addressed: vec![false; locals.len()],
            locals,
            local_slots,
            instructions: draft.instructions,
            immediates: draft.immediates,
            edges: Vec::with_capacity(draft.labels.len()),
            stacks: Stacks::new(spec),
            frame_slots: 0,
            cell_words: 0,
            handlers: ranges,
            has_managed: false,
            abandons_owned: false,
            has_addressed: false,
            has_protected: false,
            reads_varargs: false,
        },
        labels: draft.labels,
        tables: draft.tables,
        table_labels: draft.table_labels,
        handler_stacks: Vec::new(),
        pending: Vec::new(),
        reached: 0,
        variables: [None; TYPE_VARIABLES],
    };
    let visited = verifier.visit_all();
    // Whatever else is wrong came later, and may only follow from this.
    let operands = verifier.code.stacks.greatest_height();
    if operands as usize > limits::OPERANDS {
        return Err(verifier.too_many_operands());
    }
    visited.map(|()| verifier.finish(operands))
}

fn check_sizes(spec: &MachineSpec, params: &[Type], draft: &Draft) -> Result<(), Problem> {
    if let Some(mistake) = &draft.mistake {
        return Err(problem!("{mistake}"));
    }
    if draft.instructions.is_empty() {
        return Err(problem!("the function has no instructions"));
    }
    if draft.immediates.len() > i32::MAX as usize {
        return Err(problem!("a function has at most {} immediates", i32::MAX));
    }
    check_local_count(params.len() + draft.locals.len())?;
    if !draft.locals.iter().all(|&ty| spec.has_type(ty)) {
        return Err(problem!("a local has a type of another machine"));
    }
    Ok(())
}

pub(super) fn check_local_count(count: usize) -> Result<(), Problem> {
    if count > limits::LOCALS {
        return Err(problem!("a function has at most {} locals", limits::LOCALS));
    }
    Ok(())
}

/// The most that one opcode can have.
const TYPE_VARIABLES: usize = 16;

struct Verifier<'a> {
    unit: &'a Declarations,
    shortcuts: &'a [Shortcut],
    spec: &'static MachineSpec,
    param_count: u32,
    declared_results: Option<&'a [Type]>,
    inferred_results: Option<Vec<Type>>,
    code: Code,
    labels: Vec<LabelInfo>,
    tables: Vec<Range<usize>>,
    table_labels: Vec<Label>,
    /// For each of `Code::handlers` that has been reached, the stack beneath its exception.
    handler_stacks: Vec<Option<StackId>>,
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

impl Verifier<'_> {
    fn visit_all(&mut self) -> Result<(), Rejection> {
        self.code.instructions[0].stack = StackId::EMPTY;
        self.code.instructions[0].mark_block_start();
        let mut next = Some(0);
        while let Some(first) = next.take().or_else(|| self.pending.pop()) {
            if let Some(index) = self.take_shortcuts(first) {
                self.reached += 1;
                let reaches_next = self
                    .visit(index)
                    .map_err(|problem| self.reject(index, problem))?;
                next = reaches_next.then_some(index + 1);
            }
        }
        Ok(())
    }

    #[cold]
    fn reject(&self, index: u32, problem: Problem) -> Rejection {
        let instruction = &self.code.instructions[index as usize];
        Rejection::at(self.spec, index, instruction, problem)
    }

    /// Checks one instruction, and tells whether it is the first to reach the next.
    #[inline(always)]
    fn visit(&mut self, index: u32) -> Result<bool, Problem> {
        let opcode = self.code.instructions[index as usize].opcode;
        if !self.spec.ops[opcode as usize].instances.is_empty() {
            self.choose_instance(index);
        }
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
        if !self.code.handlers.is_empty() || op.can(Properties::PROTECTED) {
            self.reach_handler(current, beneath)?;
        }
        if op.can(Properties::RETURNS) && !op.can(Properties::SENDS_ANY) {
            self.check_return(current)?;
        }
        if op.can(
            Properties::TAIL_CALLS
                | Properties::SENDS_ANY
                | Properties::READS_VARARGS
                | Properties::QUICKENS,
        ) {
            self.check_control(current)?;
        }
        if self.spec.has_enums || self.spec.has_pairs && self.variables[0].is_some() {
            self.check_pairs(current, beneath)?;
        }
        for &output in op.outputs {
            stack = match output {
                Operand::One(ty) => self.code.stacks.push(stack, self.resolve(ty)?),
                window => self.push_window(current, stack, window)?,
            };
        }
        if op.can(Properties::CALLS) && !op.can(Properties::SENDS_ANY | Properties::AWAITS) {
            self.check_call(current, beneath, stack)?;
        }
        if !op.can(Properties::FALLS_THROUGH) {
            return Ok(false);
        }
        let Some(next) = self.code.instructions.get_mut(index as usize + 1) else {
            return Err(problem!("runs past the end of the function"));
        };
        if has_labels {
            next.mark_block_start();
        }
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
                ImmediateKind::Handler => {}
                ImmediateKind::Function => {
                    check_index("function", word, self.unit.functions.len())?
                }
                ImmediateKind::Signature => {
                    check_index("signature", word, self.unit.signatures().len())?;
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
        let index = Local::position(word, self.param_count);
        let slot = self.slot_of_local(index)?;
        let ty = self.code.locals[slot];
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
            if addresses(op) || later.any(addresses) {
                self.code.addressed[slot..][..self.spec.slot_count(ty)].fill(true);
                self.code.has_addressed = true;
            }
        }
        Ok(slot as u64)
    }

    #[inline(always)]
    fn slot_of_local(&self, index: u64) -> Result<usize, Problem> {
        self.code.slot_of_local(self.spec, index).ok_or_else(|| {
            let locals = self.code.named_locals(self.spec).iter();
            let count = locals.filter(|ty| !self.spec.is_payload(**ty)).count();
            problem!("names local {index}, but the function has {count}")
        })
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

    /// Blames the first instruction that leaves too many operands, or else the one that finds most.
    #[cold]
    fn too_many_operands(&self) -> Rejection {
        let heights = self
            .code
            .instructions
            .iter()
            .map(|instruction| match instruction.stack {
                StackId::UNREACHED => 0,
                stack => self.code.stacks.height(stack) as usize,
            });
        let heights: Vec<_> = heights.collect();
        let is_culprit = |pair: &[usize]| pair[0] != 0 && pair[1] > limits::OPERANDS;
        let deepest = || (0..heights.len()).max_by_key(|&index| heights[index]);
        let index = heights
            .windows(2)
            .position(is_culprit)
            .or_else(deepest)
            .unwrap_or(0);
        let problem = problem!(
            "pushes too many: the operand stack holds at most {} values",
            limits::OPERANDS
        );
        self.reject(index as u32, problem)
    }

    fn finish(mut self, operands: u32) -> Verified {
        let results = self.results().map_or(0, <[Type]>::len) as u32;
        self.finish_handlers();
        let (spec, mut code) = (self.spec, self.code);
        let is_managed = |ty| spec.is_managed(ty);
        code.has_managed = !spec.value_types.is_empty()
            && (code.locals.iter().copied().chain(spec.env).any(is_managed)
                || code.stacks.any(is_managed));
        code.frame_slots = (code.first_operand_slot() + operands).max(results);
        if self.reached < code.instructions.len() {
            remove_unreachable(&mut code);
        }
        code.instructions.shrink_to_fit();
        code.immediates.shrink_to_fit();
        Verified {
            code,
            inferred_results: self.inferred_results.take().unwrap_or_default(),
        }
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
    new_indices.push(kept);
    for range in &mut code.handlers {
        let Range { start, end } = range.instructions;
        range.instructions = new_indices[start as usize]..new_indices[end as usize];
        range.handler.target = new_indices[range.handler.target as usize];
    }
}
