//! What a table offers for writing programs, worked out from its metadata alone.

use std::collections::BTreeMap;

use super::random::{QUIET_NAN, Random};
use super::sample::Sample;
use crate::SlotValue;
use crate::program::text::NumberText;
use crate::spec::{
    ImmediateKind, MachineSpec, Number, OpSpec, Operand, Properties, Role, Type, TypeRef,
};

/// What an opcode can do to control, beyond jumping, calling and returning.
const CONTROL: Properties = Properties::TAIL_CALLS
    .union(Properties::AWAITS)
    .union(Properties::SENDS_ANY)
    .union(Properties::READS_VARARGS)
    .union(Properties::PROTECTED)
    .union(Properties::THROWS)
    .union(Properties::SPAWNS)
    .union(Properties::TAKES_FIBER);

/// A value that only certain opcodes can make.
#[derive(Clone, Copy, PartialEq)]
pub enum Handle {
    Function,
    Fiber,
}

/// An opcode with its type variables bound.
pub struct Variant {
    pub opcode: u16,
    pub op: &'static OpSpec,
    bindings: Vec<Type>,
    /// Its single inputs and outputs, without any window.
    pub inputs: Vec<Type>,
    pub outputs: Vec<Type>,
    /// It has no window, and does nothing to control but fall through or trap.
    pub is_plain: bool,
    /// It gives a function or a fiber as a number, which differs from run to run.
    pub is_opaque: bool,
}

impl Variant {
    fn new(opcode: u16, op: &'static OpSpec, bindings: Vec<Type>) -> Self {
        let mut variant = Self {
            opcode,
            op,
            bindings,
            inputs: Vec::new(),
            outputs: Vec::new(),
            is_plain: false,
            is_opaque: false,
        };
        let (inputs, outputs) = (op.input_values(), op.output_values());
        (variant.inputs, variant.outputs) = (variant.singles(inputs), variant.singles(outputs));
        variant.is_plain = op.can(Properties::FALLS_THROUGH)
            && !op.can(
                Properties::RETURNS
                    | Properties::CALLS
                    | Properties::TAIL_CALLS
                    | Properties::AWAITS,
            )
            && !variant.has_labels()
            && variant.inputs.len() + variant.outputs.len() == inputs.len() + outputs.len();
        variant.is_opaque = variant.outputs.contains(&Type::I64)
            && (op.can(Properties::SPAWNS)
                || variant.made_handle().is_some() && variant.inputs.is_empty());
        variant
    }

    pub fn resolve(&self, ty: TypeRef) -> Type {
        match ty {
            TypeRef::Is(ty) => ty,
            TypeRef::Variable(variable) => self.bindings[variable as usize],
        }
    }

    fn singles(&self, operands: &[Operand]) -> Vec<Type> {
        let single = |operand: &Operand| match *operand {
            Operand::One(ty) => Some(self.resolve(ty)),
            _ => None,
        };
        operands.iter().filter_map(single).collect()
    }

    pub fn has_labels(&self) -> bool {
        let mut kinds = self.op.immediates.iter().map(|immediate| immediate.kind);
        kinds.any(|kind| {
            matches!(
                kind,
                ImmediateKind::Label | ImmediateKind::LabelTable | ImmediateKind::Handler
            )
        })
    }

    pub fn is_control(&self) -> bool {
        self.op.can(CONTROL) || Self::wanted_handle(self.op).is_some()
    }

    /// Whether it shows little of itself without handlers, fibers or other values around it.
    pub fn needs_context(&self, spec: &MachineSpec) -> bool {
        self.op.can(CONTROL)
            || spec.owns
                && self
                    .op
                    .can(Properties::JUMPS | Properties::CALLS | Properties::RETURNS)
    }

    /// Whether it always traps or throws.
    pub fn is_failure(&self) -> bool {
        self.ends_path() && !self.op.can(Properties::RETURNS | Properties::TAIL_CALLS)
    }

    /// What its only output is likely to be.
    pub fn made_handle(&self) -> Option<Handle> {
        let is_maker = self.is_plain && self.outputs.len() == 1;
        let function = names_function(self.op).then_some(Handle::Function);
        self.op
            .can(Properties::SPAWNS)
            .then_some(Handle::Fiber)
            .or(function)
            .filter(|_| is_maker)
    }

    /// What one of an opcode's inputs is likely to be.
    pub fn wanted_handle(op: &OpSpec) -> Option<Handle> {
        let calls =
            Properties::CALLS | Properties::TAIL_CALLS | Properties::AWAITS | Properties::SPAWNS;
        let takes_function = op.can(calls)
            && !op.can(Properties::SUSPENDS | Properties::WAITS)
            && !names_function(op);
        op.can(Properties::TAKES_FIBER)
            .then_some(Handle::Fiber)
            .or(takes_function.then_some(Handle::Function))
    }

    /// Whether control goes neither on nor to a label.
    pub fn ends_path(&self) -> bool {
        !self.op.can(Properties::FALLS_THROUGH) && !self.has_labels()
    }

    /// Whether it pushes the number in its only immediate.
    pub fn is_literal(&self) -> bool {
        self.op.role == Role::PushesConstant
            && matches!(self.op.immediates, [only] if matches!(only.kind, ImmediateKind::Number(_)))
    }
}

pub fn names_function(op: &OpSpec) -> bool {
    (op.immediates.iter()).any(|immediate| immediate.kind == ImmediateKind::Function)
}

/// The types that an opcode mentions.
fn type_refs(op: &OpSpec) -> impl Iterator<Item = TypeRef> + '_ {
    let operands = op
        .input_values()
        .iter()
        .chain(op.output_values())
        .filter_map(|operand| match *operand {
            Operand::One(ty) => Some(ty),
            Operand::Repeat { ty, .. } => Some(TypeRef::Is(ty)),
            _ => None,
        });
    operands.chain(local_types(op))
}

fn local_types(op: &OpSpec) -> impl Iterator<Item = TypeRef> + '_ {
    op.immediates
        .iter()
        .filter_map(|immediate| match immediate.kind {
            ImmediateKind::Local(ty) => Some(ty),
            _ => None,
        })
}

pub struct Catalogue {
    pub spec: &'static MachineSpec,
    pub pool_lens: Vec<u32>,
    pub variants: Vec<Variant>,
    /// The types that a program can make.
    pub types: Vec<Type>,
    /// The types of the locals that some opcode names.
    pub local_types: Vec<Type>,
    /// The type that handlers get, if a program can make it.
    pub exception: Option<Type>,
    /// Whether the table has more control than jumps, calls and returns.
    pub has_control: bool,
    /// Whether rows make fibers.
    pub can_spawn: bool,
    /// Whether a fiber can be dropped halfway: nothing can point into its frames.
    pub allows_fibers: bool,
    samples: BTreeMap<Type, Vec<Sample>>,
    /// For each type, the variants that begin the shortest ways to make a value, and to be rid of one.
    sources: BTreeMap<Type, Vec<usize>>,
    sinks: BTreeMap<Type, Vec<usize>>,
}

impl Catalogue {
    pub fn new(spec: &'static MachineSpec, pool_lens: Vec<u32>, opcodes: &[u16]) -> Self {
        let ops = || {
            opcodes
                .iter()
                .map(|&opcode| (opcode, &spec.ops[opcode as usize]))
        };
        let is_mentioned = |ty| {
            spec.exception == Some(ty)
                || ops().any(|(_, op)| type_refs(op).any(|other| other == TypeRef::Is(ty)))
        };
        let mentioned: Vec<Type> = spec.types().filter(|&ty| is_mentioned(ty)).collect();
        let mut variants: Vec<Variant> = ops()
            .flat_map(|(opcode, op)| {
                let mut types = mentioned.clone();
                types.retain(|&ty| spec.second_slot(ty).is_none() || !op.instances.is_empty());
                bind_variables(opcode, op, &types)
            })
            .collect();

        let made = |variant: &Variant| Some((single(&variant.outputs)?, variant.inputs.clone()));
        let types: Vec<Type> = shortest_ways(&variants, made).into_keys().collect();
        variants.retain(|variant| variant.inputs.iter().all(|ty| types.contains(ty)));
        let exception = spec.exception.filter(|ty| types.contains(ty));
        variants.retain(|variant| exception.is_some() || !variant.op.can(Properties::PROTECTED));
        let any_can = |properties| variants.iter().any(|variant| variant.op.can(properties));
        let used_up = |variant: &Variant| Some((single(&variant.inputs)?, variant.outputs.clone()));
        let is_local = |ty| {
            variants
                .iter()
                .any(|variant| local_types(variant.op).any(|local| variant.resolve(local) == ty))
        };
        Self {
            spec,
            pool_lens,
            types,
            exception,
            has_control: exception.is_some() || any_can(CONTROL),
            can_spawn: any_can(Properties::SPAWNS),
            allows_fibers: !any_can(Properties::ADDRESSES_LOCAL),
            samples: spec.types().map(|ty| (ty, Sample::all(spec, ty))).collect(),
            local_types: spec.types().filter(|&ty| is_local(ty)).collect(),
            sources: shortest_ways(&variants, made),
            sinks: shortest_ways(&variants, used_up),
            variants,
        }
    }

    pub fn samples(&self, ty: Type) -> &[Sample] {
        &self.samples[&ty]
    }

    pub fn add_sample(&mut self, sample: Sample) {
        let samples = self.samples.entry(sample.ty()).or_default();
        if !samples.contains(&sample) {
            samples.push(sample);
        }
    }

    /// An enum is most often one that the table lists, since only those can own.
    pub fn sample(&self, ty: Type, random: &mut Random) -> Sample {
        let (samples, declared) = (self.samples(ty), self.spec.as_enum(ty));
        match (ty.number(), declared) {
            (Some(number), _) => Sample::Bits(ty, [random.number(number), 0]),
            _ if self.spec.is_vector(ty) && random.percent(70) => {
                Sample::Bits(ty, random.vector().into_slots())
            }
            (_, Some(declared)) if random.percent(60) => {
                samples[random.below(declared.samples.len())]
            }
            _ => samples[random.below(samples.len())],
        }
    }

    /// A value of each type, or now and then too few or too many, if the table allows that.
    pub fn arguments(&self, types: &[Type], random: &mut Random) -> Vec<Sample> {
        let mut types = types.to_vec();
        if let Some(variadic) = self.spec.variadic
            && types.iter().all(|&ty| ty == variadic)
            && random.percent(25)
        {
            types.resize(random.below(types.len() + 4), variadic);
        }
        types.iter().map(|&ty| self.sample(ty, random)).collect()
    }

    /// A NaN's payload could pass for a pointer where values are boxed, so it is left empty.
    pub fn number_text(&self, number: Number, bits: u64) -> String {
        let may_box = !self.spec.value_types.is_empty();
        let bits = match number {
            Number::F64 if may_box && f64::from_bits(bits).is_nan() => QUIET_NAN,
            Number::F32 if self.spec.has_enums && f32::from_bits(bits as u32).is_nan() => {
                f32::NAN.to_bits().into()
            }
            _ => bits,
        };
        NumberText(number, bits).to_string()
    }

    pub fn sources(&self, ty: Type) -> impl Iterator<Item = &Variant> {
        self.sources
            .get(&ty)
            .into_iter()
            .flatten()
            .map(|&index| &self.variants[index])
    }

    pub fn sinks(&self, ty: Type) -> impl Iterator<Item = &Variant> {
        self.sinks
            .get(&ty)
            .into_iter()
            .flatten()
            .map(|&index| &self.variants[index])
    }

    /// Whether paths can always be brought to the same stack, as joining them needs.
    pub fn can_join(&self) -> bool {
        self.types.iter().all(|ty| self.sinks.contains_key(ty))
    }

    pub fn with_role(&self, role: Role) -> impl Iterator<Item = &Variant> {
        self.variants
            .iter()
            .filter(move |variant| variant.op.role == role)
    }

    /// The variants that always return.
    pub fn returns(&self) -> impl Iterator<Item = &Variant> {
        self.variants
            .iter()
            .filter(|variant| variant.ends_path() && variant.op.can(Properties::RETURNS))
    }
}

fn single(types: &[Type]) -> Option<Type> {
    (types.len() == 1).then(|| types[0])
}

/// Each type is tried for every variable, with the variables all alike and all different.
fn bind_variables(opcode: u16, op: &'static OpSpec, types: &[Type]) -> Vec<Variant> {
    let number = |ty| {
        if let TypeRef::Variable(variable) = ty {
            variable as usize + 1
        } else {
            0
        }
    };
    let variables = type_refs(op).map(number).max().unwrap_or(0);
    if variables == 0 {
        return vec![Variant::new(opcode, op, Vec::new())];
    }
    let choices =
        (0..variables.min(2)).flat_map(|stride| (0..types.len()).map(move |first| (first, stride)));
    let bind = |(first, stride)| {
        (0..variables)
            .map(|nth| types[(first + nth * stride) % types.len()])
            .collect()
    };
    choices
        .map(|choice: (usize, usize)| Variant::new(opcode, op, bind(choice)))
        .collect()
}

/// `step` gives the type that a variant deals with, and the types that it leaves to be dealt with.
/// Ways that can't fail are found first, and those that give addresses last.
fn shortest_ways(
    variants: &[Variant],
    step: impl Fn(&Variant) -> Option<(Type, Vec<Type>)>,
) -> BTreeMap<Type, Vec<usize>> {
    let mut ways = BTreeMap::<Type, Vec<usize>>::new();
    for (unwanted, allows_opaque) in [
        (Properties::TRAPS | Properties::USES_HOST, false),
        (Properties::empty(), false),
        (Properties::empty(), true),
    ] {
        loop {
            let mut found = BTreeMap::<Type, Vec<usize>>::new();
            for (index, variant) in variants.iter().enumerate() {
                if let Some((ty, rest)) = step(variant)
                    && variant.is_plain
                    // A clone or a drop can fail, but moving values is still the plainest way.
                    && (!variant.op.can(unwanted) || variant.op.role != Role::Computes && variant.op.pairs.is_some())
                    && (allows_opaque || !variant.is_opaque)
                    && !ways.contains_key(&ty)
                    && rest.iter().all(|other| ways.contains_key(other))
                {
                    found.entry(ty).or_default().push(index);
                }
            }
            if found.is_empty() {
                break;
            }
            ways.append(&mut found);
        }
    }
    ways
}
