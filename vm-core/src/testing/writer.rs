//! Writing a function whose stack is always known, so that it verifies.
//!
//! A method that gives `None` found that the table has no way to do what was asked.

use super::case::{Function, Immediate, Instruction, Line, LineKind};
use super::catalogue::{Catalogue, Variant};
use super::random::{QUIET_NAN, Random};
use crate::Signature;
use crate::program::text::NumberText;
use crate::spec::{ImmediateKind, Number, Operand, Properties, Role, Type};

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
    labels: usize,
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
        let op = variant.op;
        let (mut immediates, mut signature, mut count) = (Vec::new(), None, 0);
        for (position, immediate) in (0..).zip(op.immediates) {
            let is_count = |operand: &Operand| matches!(*operand, Operand::Repeat { count, .. } if count == position);
            let text = match immediate.kind {
                ImmediateKind::Cell { .. } => continue,
                ImmediateKind::Handler => return None,
                ImmediateKind::Label => {
                    immediates.push(Immediate::Label(self.label()));
                    continue;
                }
                ImmediateKind::LabelTable => {
                    let entries = 1 + self.random.below(5);
                    immediates.push(Immediate::Table(
                        (0..entries).map(|_| self.label()).collect(),
                    ));
                    continue;
                }
                ImmediateKind::Number(_) if op.inputs.iter().chain(op.outputs).any(is_count) => {
                    count = self.random.below(4);
                    count.to_string()
                }
                ImmediateKind::Number(_)
                    if op.can(Properties::USES_MEMORY) && self.random.percent(70) =>
                {
                    self.random.below(64).to_string()
                }
                ImmediateKind::Number(number) => {
                    let bits = self.random.number(number);
                    self.number_text(number, bits)
                }
                ImmediateKind::Local(ty) => self.choose_local(variant.resolve(ty))?.to_string(),
                ImmediateKind::Pool(pool) => self
                    .random
                    .below(self.catalogue.pool_lens[pool as usize] as usize)
                    .to_string(),
                ImmediateKind::Signature => {
                    let chosen = signature.insert(Signature::new(self.types(3), self.types(2)));
                    chosen.display(self.catalogue.spec).to_string()
                }
                ImmediateKind::Function => {
                    let (number, chosen) = self.choose_callee()?;
                    signature = Some(chosen);
                    format!("f{number}")
                }
            };
            immediates.push(Immediate::Text(text));
        }

        let expand = |operands: &[Operand]| {
            let mut types = Vec::new();
            for operand in operands {
                match *operand {
                    Operand::One(ty) => types.push(variant.resolve(ty)),
                    Operand::Repeat { ty, extra, .. } => {
                        types.extend(vec![ty; count + extra as usize])
                    }
                    Operand::Params(_) => types.extend(&signature.as_ref()?.params),
                    Operand::Results(_) => types.extend(&signature.as_ref()?.results),
                    Operand::OwnResults => types.extend(self.results.as_ref()?),
                }
            }
            Some(types)
        };
        let (inputs, outputs) = (expand(op.inputs)?, expand(op.outputs)?);
        let kept = expand(&op.inputs[..op.kept_on_jump as usize])?.len();
        let is_window = |operand: &Operand| !matches!(operand, Operand::One(_));
        let window = expand(op.inputs.iter().copied().find(is_window).as_slice())?;
        if op.can(Properties::CALLS)
            && signature
                .is_some_and(|callee| (&callee.params, &callee.results) != (&window, &outputs))
        {
            return None;
        }
        if op.can(Properties::RETURNS) {
            let listed = op.returns.iter().map(|&ty| variant.resolve(ty)).collect();
            let returned = if op.returns.is_empty() {
                window
            } else {
                listed
            };
            if *self.results.get_or_insert_with(|| returned.clone()) != returned {
                return None;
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

    /// A NaN's payload could pass for a pointer where values are boxed, so it is left empty.
    pub fn number_text(&self, number: Number, bits: u64) -> String {
        let is_nan = number == Number::F64 && f64::from_bits(bits).is_nan();
        let may_box = !self.catalogue.spec.value_types.is_empty();
        NumberText(number, if is_nan && may_box { QUIET_NAN } else { bits }).to_string()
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
            && self.random.percent(10)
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
