//! Writing a function whose stack is always known, so that it verifies.
//!
//! A method that gives `None` found that the table has no way to do what was asked.

use super::case::{Function, Immediate, Instruction, Line, LineKind};
use super::catalogue::{Catalogue, Variant};
use super::random::Random;
use crate::Signature;
use crate::spec::{ImmediateKind, Operand, Properties, Role, Type, TypeRef};

pub struct Writer<'a> {
    pub catalogue: &'a Catalogue,
    pub random: &'a mut Random,
    /// The functions that this one may name.
    pub callees: &'a [Function],
    pub locals: Vec<Type>,
    /// The locals before this one may be chosen. The rest count loops.
    pub free_locals: usize,
    pub params: usize,
    /// Settled by the first return.
    pub results: Option<Vec<Type>>,
    pub stack: Vec<Type>,
    /// The operands beneath this height belong to an enclosing block.
    pub floor: usize,
    pub lines: Vec<Line>,
    /// Only a program that runs with fuel can afford to.
    pub may_recurse: bool,
    labels: usize,
}

/// What an immediate says about the windows that name it.
#[derive(Default)]
struct Size {
    count: usize,
    signature: Signature,
}

/// A signature that `caller` may well expect of a function that it runs, and that a function can have.
/// The table says that only of plain calls, so it is guessed from the values that the row has.
pub fn likely_signature(
    catalogue: &Catalogue,
    caller: &Variant,
    random: &mut Random,
) -> Option<Signature> {
    let spec = catalogue.spec;
    let repeated = |operands: &[Operand], random: &mut Random| {
        operands.iter().find_map(|operand| match *operand {
            Operand::Repeat { ty, extra, .. } => Some(vec![ty; random.below(4) + extra as usize]),
            _ => None,
        })
    };
    let inputs = &caller.inputs;
    let params = repeated(caller.op.inputs, random).unwrap_or_else(|| {
        let len = 1 + random.below(inputs.len());
        let first = random.below((inputs.len() + 1).saturating_sub(len));
        inputs.iter().skip(first).take(len).copied().collect()
    });
    let awaited = random
        .pick(spec.continuations)
        .filter(|_| caller.op.can(Properties::AWAITS) && random.percent(40));
    let results = match awaited {
        Some(continuation) => continuation
            .results
            .iter()
            .copied()
            .filter(|&ty| !spec.is_payload(ty))
            .collect(),
        None => repeated(caller.op.outputs, random).unwrap_or_else(|| caller.outputs.clone()),
    };
    let mut trial = Writer::new(catalogue, random, &[], Vec::new(), 0);
    trial.results = Some(results.clone());
    trial.write_return(0)?;
    Some(Signature::new(params, results))
}

impl<'a> Writer<'a> {
    /// It adds a local of each type that an opcode may ask for.
    pub fn new(
        catalogue: &'a Catalogue,
        random: &'a mut Random,
        callees: &'a [Function],
        mut locals: Vec<Type>,
        params: usize,
    ) -> Self {
        for ty in &catalogue.local_types {
            if !locals.contains(ty) {
                locals.push(*ty);
            }
        }
        Self {
            catalogue,
            random,
            callees,
            free_locals: locals.len(),
            locals,
            params,
            results: None,
            stack: Vec::new(),
            floor: 0,
            lines: Vec::new(),
            may_recurse: false,
            labels: 0,
        }
    }

    /// Its number follows those of the callees.
    pub fn finish(self) -> Function {
        let signature = Signature::new(
            self.locals[..self.params].to_vec(),
            self.results.unwrap_or_default(),
        );
        Function {
            number: self.callees.len(),
            signature,
            locals: self.locals,
            lines: self.lines,
        }
    }

    pub fn label(&mut self) -> usize {
        self.labels += 1;
        self.labels
    }

    pub fn bind(&mut self, label: usize, shape: Option<(usize, usize)>, stack: &[Type]) {
        self.stack = stack.to_vec();
        self.lines.push(Line {
            stack: stack.to_vec(),
            kind: LineKind::Label(label, shape),
        });
    }

    /// The operands that may be consumed.
    pub fn own_stack(&self) -> &[Type] {
        &self.stack[self.floor..]
    }

    /// Chooses the immediates of an instruction, with new labels, and works out its stack effect.
    pub fn plan(&mut self, variant: &Variant) -> Option<Instruction> {
        let (op, spec) = (variant.op, self.catalogue.spec);
        let (mut immediates, mut sizes) = (Vec::new(), Vec::new());
        for position in 0..op.immediates.len() {
            let mut size = Size::default();
            if !matches!(op.immediates[position].kind, ImmediateKind::Cell { .. }) {
                immediates.push(self.immediate(variant, position, &mut size)?);
            }
            sizes.push(size);
        }
        let expand = |operands: &[Operand]| {
            let mut types = Vec::new();
            for operand in operands {
                match *operand {
                    Operand::One(ty) => types.push(variant.resolve(ty)),
                    Operand::Repeat { ty, count, extra } => {
                        types.extend(vec![ty; sizes[count as usize].count + extra as usize])
                    }
                    Operand::Params(position) => {
                        types.extend(&sizes[position as usize].signature.params)
                    }
                    Operand::Results(position) => {
                        types.extend(&sizes[position as usize].signature.results)
                    }
                    Operand::OwnResults => types.extend(self.results.as_ref()?),
                }
            }
            types.retain(|&ty| !spec.is_payload(ty));
            Some(types)
        };
        let (inputs, outputs) = (expand(op.inputs)?, expand(op.outputs)?);
        let kept = expand(&op.inputs[..op.kept_on_jump as usize])?.len();
        let is_window = |operand: &Operand| !matches!(operand, Operand::One(_));
        let window = expand(op.inputs.iter().copied().find(is_window).as_slice())?;

        let forms = op
            .quickens_to
            .iter()
            .map(|&opcode| &spec.ops[opcode as usize]);
        if forms.chain([op]).any(|op| op.can(Properties::OPENS_WINDOW)) {
            let operands = op.inputs.iter().chain(op.outputs).copied();
            let is_listed = |operand: &Operand| {
                is_window(operand) && !matches!(operand, Operand::Repeat { .. })
            };
            let seen_as_bits = expand(&operands.filter(is_listed).collect::<Vec<_>>())?;
            if seen_as_bits.iter().any(|&ty| spec.as_enum(ty).is_some()) {
                return None;
            }
        }
        let mut callees =
            (0..)
                .zip(op.immediates)
                .zip(&sizes)
                .filter_map(|((position, immediate), size)| {
                    let is_callee = immediate.kind == ImmediateKind::Function
                        || op.inputs.contains(&Operand::Params(position));
                    is_callee.then_some(&size.signature)
                });
        if op.can(Properties::CALLS)
            && !op.can(Properties::SENDS_ANY | Properties::AWAITS)
            && callees
                .clone()
                .any(|callee| (&callee.params, &callee.results) != (&window, &outputs))
        {
            return None;
        }
        if op.can(Properties::SENDS_ANY) && op.can(Properties::RETURNS | Properties::TAIL_CALLS) {
            let variadic = spec.variadic?;
            let results = self
                .results
                .get_or_insert_with(|| vec![variadic; self.random.below(4)]);
            results.iter().all(|&ty| ty == variadic).then_some(())?;
        } else {
            if op.can(Properties::TAIL_CALLS) {
                callees.try_for_each(|callee| {
                    (callee.params == window).then_some(())?;
                    self.settle_results(&callee.results)
                })?;
            }
            if op.can(Properties::RETURNS) {
                let is_value = |ty: &&TypeRef| !spec.is_payload(variant.resolve(**ty));
                let listed: Vec<_> = op
                    .returns
                    .iter()
                    .filter(is_value)
                    .map(|&ty| variant.resolve(ty))
                    .collect();
                self.settle_results(if listed.is_empty() { &window } else { &listed })?;
            }
        }
        Some(Instruction {
            opcode: variant.opcode,
            immediates,
            inputs,
            outputs,
            kept,
        })
    }

    fn settle_results(&mut self, types: &[Type]) -> Option<()> {
        (self.results.get_or_insert_with(|| types.to_vec()) == types).then_some(())
    }

    fn immediate(
        &mut self,
        variant: &Variant,
        position: usize,
        size: &mut Size,
    ) -> Option<Immediate> {
        let op = variant.op;
        let is_count = |operand: &Operand| matches!(*operand, Operand::Repeat { count, .. } if count as usize == position);
        let text = match op.immediates[position].kind {
            ImmediateKind::Cell { .. } => return None,
            ImmediateKind::Handler => return Some(Immediate::Handler(self.label())),
            ImmediateKind::Label => return Some(Immediate::Label(self.label())),
            ImmediateKind::LabelTable => {
                let entries = 1 + self.random.below(5);
                return Some(Immediate::Table(
                    (0..entries).map(|_| self.label()).collect(),
                ));
            }
            ImmediateKind::Number(_) if op.inputs.iter().chain(op.outputs).any(is_count) => {
                size.count = self.random.below(4);
                size.count.to_string()
            }
            ImmediateKind::Number(_)
                if op.can(Properties::USES_MEMORY) && self.random.percent(70) =>
            {
                self.random.below(64).to_string()
            }
            ImmediateKind::Number(_)
                if op.can(Properties::READS_VARARGS) && self.random.percent(85) =>
            {
                self.random.below(3).to_string()
            }
            ImmediateKind::Number(number) => self
                .catalogue
                .number_text(number, self.random.number(number)),
            ImmediateKind::Local(ty) => self.choose_local(variant.resolve(ty))?.to_string(),
            ImmediateKind::Pool(pool) => {
                let len = self.catalogue.pool_lens[pool as usize];
                self.random.below(len as usize).to_string()
            }
            ImmediateKind::Signature => {
                size.signature = Signature::new(self.types(3), self.types(2));
                size.signature.display(self.catalogue.spec).to_string()
            }
            ImmediateKind::Function => {
                let (number, signature) = self.choose_callee()?;
                size.signature = signature;
                format!("f{number}")
            }
        };
        Some(Immediate::Text(text))
    }

    /// Up to `most` types that a program can make.
    pub fn types(&mut self, most: usize) -> Vec<Type> {
        let count = self.random.below(most + 1);
        (0..count)
            .filter_map(|_| self.random.pick(&self.catalogue.types).copied())
            .collect()
    }

    /// Some locals are used much more than others, as in real programs.
    fn choose_local(&mut self, ty: Type) -> Option<usize> {
        let most = if self.random.percent(40) {
            2
        } else {
            usize::MAX
        };
        self.random.pick(
            (0..self.free_locals)
                .filter(|&local| self.locals[local] == ty)
                .take(most),
        )
    }

    /// Once its results are chosen, a function can call itself.
    fn choose_callee(&mut self) -> Option<(usize, Signature)> {
        if let Some(results) = &self.results
            && self.may_recurse
            && self
                .random
                .percent(if self.catalogue.has_control { 2 } else { 10 })
        {
            let own = Signature::new(self.locals[..self.params].to_vec(), results.clone());
            return Some((self.callees.len(), own));
        }
        self.random
            .pick(self.callees)
            .map(|callee| (callee.number, callee.signature.clone()))
    }

    /// The stack must end with the instruction's inputs.
    pub fn emit(&mut self, instruction: Instruction) {
        let stack = self.stack.clone();
        self.stack.truncate(stack.len() - instruction.inputs.len());
        self.stack.extend(&instruction.outputs);
        self.lines.push(Line {
            stack,
            kind: LineKind::Instruction(instruction),
        });
    }

    /// Emits a variant that has one immediate.
    pub fn emit_with(&mut self, variant: &Variant, immediate: Immediate) -> Option<()> {
        let instruction = Instruction {
            immediates: vec![immediate],
            ..self.plan(variant)?
        };
        self.emit(instruction);
        Some(())
    }

    /// Those of `inputs` that are still to be pushed, if the stack supplies all that it can.
    pub fn missing<'i>(&self, inputs: &'i [Type]) -> &'i [Type] {
        let present =
            (0..=inputs.len()).rfind(|&count| self.own_stack().ends_with(&inputs[..count]));
        &inputs[present.unwrap_or(0)..]
    }

    pub fn get_local(&mut self, local: usize) -> Option<()> {
        let ty = self.locals[local];
        let get = self
            .catalogue
            .with_role(Role::PushesLocal)
            .find(|get| get.outputs == [ty])?;
        self.emit_with(get, Immediate::Text(local.to_string()))
    }

    pub fn set_local(&mut self, local: usize) -> Option<()> {
        let ty = self.locals[local];
        let set = self
            .catalogue
            .with_role(Role::PopsToLocal)
            .find(|set| set.inputs == [ty])?;
        self.emit_with(set, Immediate::Text(local.to_string()))
    }

    /// Pushes a local and then clears it if it can own, so that the stack may have the only owner.
    pub fn take_local(&mut self, local: usize) -> Option<()> {
        self.get_local(local)?;
        let (catalogue, ty) = (self.catalogue, self.locals[local]);
        let can_set = catalogue
            .with_role(Role::PopsToLocal)
            .any(|set| set.inputs == [ty]);
        let constants = catalogue
            .with_role(Role::PushesConstant)
            .filter(|constant| constant.outputs == [ty]);
        if catalogue.spec.is_owning(ty)
            && can_set
            && let Some(constant) = self.plan_one_of(constants, |_| true)
        {
            self.emit(constant);
            self.set_local(local)?;
        }
        Some(())
    }

    /// Pushes a value in one of the shortest ways.
    pub fn push(&mut self, ty: Type) -> Option<()> {
        let prefers_local = self.random.percent(50);
        let instruction = self.plan_one_of(self.catalogue.sources(ty), |source| {
            prefers_local && source.op.role == Role::PushesLocal
        })?;
        instruction
            .inputs
            .iter()
            .try_for_each(|&input| self.push(input))?;
        self.emit(instruction);
        Some(())
    }

    /// Gets rid of the top value, into a local if it is to be `kept` and that can be done.
    pub fn pop(&mut self, kept: bool) -> Option<()> {
        let height = self.stack.len().checked_sub(1)?;
        while self.stack.len() > height {
            let sinks = self.catalogue.sinks(*self.stack.last()?);
            let instruction =
                self.plan_one_of(sinks, |sink| sink.op.can(Properties::WRITES_LOCAL) == kept)?;
            self.emit(instruction);
        }
        Some(())
    }

    /// Plans one of `variants`, a preferred one if there is any.
    pub fn plan_one_of(
        &mut self,
        variants: impl Iterator<Item = &'a Variant>,
        is_preferred: impl Fn(&Variant) -> bool,
    ) -> Option<Instruction> {
        let (preferred, others): (Vec<_>, Vec<_>) =
            variants.partition(|variant| is_preferred(variant));
        [preferred, others].into_iter().find_map(|mut group| {
            let first = self.random.below(group.len());
            group.rotate_left(first);
            group.into_iter().find_map(|variant| self.plan(variant))
        })
    }

    /// Makes the stack into `wanted`, changing nothing beneath the height `shared`.
    pub fn reshape(&mut self, shared: usize, wanted: &[Type], kept: bool) -> Option<()> {
        while self.stack.len() > shared {
            self.pop(kept)?;
        }
        wanted[shared..].iter().try_for_each(|&ty| self.push(ty))
    }

    /// Makes the stack into `wanted` with the fewest changes.
    pub fn adapt(&mut self, wanted: &[Type], kept: bool) -> Option<()> {
        let shared = self
            .stack
            .iter()
            .zip(wanted)
            .take_while(|(have, want)| have == want)
            .count();
        self.reshape(shared, wanted, kept)
    }

    /// Whether the machine can return any number of values.
    pub fn can_return_many(&self) -> bool {
        self.catalogue
            .returns()
            .any(|variant| variant.op.inputs.contains(&Operand::OwnResults))
    }

    /// Returns up to `most` values from the top of the stack, as far as the machine allows.
    pub fn write_return(&mut self, most: usize) -> Option<()> {
        let catalogue = self.catalogue;
        if self.results.is_none() && self.can_return_many() {
            let own = self.own_stack();
            self.results = Some(own[own.len().saturating_sub(most)..].to_vec());
        }
        let is_returnable = |ty: &Type| {
            catalogue
                .returns()
                .any(|variant| variant.inputs.last() == Some(ty))
        };
        if let Some(&top) = self
            .own_stack()
            .last()
            .filter(|top| !is_returnable(top) && self.results.is_none())
        {
            let converts = |variant: &&Variant| {
                variant.is_plain
                    && variant.inputs == [top]
                    && variant.outputs.last().is_some_and(is_returnable)
            };
            if let Some(conversion) =
                self.plan_one_of(catalogue.variants.iter().filter(converts), |_| true)
            {
                self.emit(conversion);
            }
        }
        let own = self.own_stack().to_vec();
        let instruction = self.plan_one_of(catalogue.returns(), |variant| {
            own.ends_with(&variant.inputs)
        })?;
        self.missing(&instruction.inputs)
            .iter()
            .try_for_each(|&ty| self.push(ty))?;
        self.emit(instruction);
        Some(())
    }
}
