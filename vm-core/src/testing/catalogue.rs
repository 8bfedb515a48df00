//! What a table offers for writing programs, worked out from its metadata alone.

use std::collections::BTreeMap;

use crate::spec::{ImmediateKind, MachineSpec, OpSpec, Operand, Properties, Role, Type, TypeRef};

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
        };
        (variant.inputs, variant.outputs) =
            (variant.singles(op.inputs), variant.singles(op.outputs));
        variant.is_plain = op.can(Properties::FALLS_THROUGH)
            && !op.can(Properties::RETURNS | Properties::CALLS)
            && !variant.has_labels()
            && variant.inputs.len() + variant.outputs.len() == op.inputs.len() + op.outputs.len();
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
        kinds.any(|kind| matches!(kind, ImmediateKind::Label | ImmediateKind::LabelTable))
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

/// The types that an opcode mentions.
fn type_refs(op: &OpSpec) -> impl Iterator<Item = TypeRef> + '_ {
    let operands = op
        .inputs
        .iter()
        .chain(op.outputs)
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
        let is_mentioned =
            |ty| ops().any(|(_, op)| type_refs(op).any(|other| other == TypeRef::Is(ty)));
        let mentioned: Vec<Type> = spec.types().filter(|&ty| is_mentioned(ty)).collect();
        let mut variants: Vec<Variant> = ops()
            .flat_map(|(opcode, op)| bind_variables(opcode, op, &mentioned))
            .collect();

        let made = |variant: &Variant| Some((single(&variant.outputs)?, variant.inputs.clone()));
        let types: Vec<Type> = shortest_ways(&variants, made).into_keys().collect();
        variants.retain(|variant| variant.inputs.iter().all(|ty| types.contains(ty)));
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
            local_types: spec.types().filter(|&ty| is_local(ty)).collect(),
            sources: shortest_ways(&variants, made),
            sinks: shortest_ways(&variants, used_up),
            variants,
        }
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
/// Ways that can't fail are found first.
fn shortest_ways(
    variants: &[Variant],
    step: impl Fn(&Variant) -> Option<(Type, Vec<Type>)>,
) -> BTreeMap<Type, Vec<usize>> {
    let mut ways = BTreeMap::<Type, Vec<usize>>::new();
    for unwanted in [
        Properties::TRAPS | Properties::USES_HOST,
        Properties::empty(),
    ] {
        loop {
            let mut found = BTreeMap::<Type, Vec<usize>>::new();
            for (index, variant) in variants.iter().enumerate() {
                if let Some((ty, rest)) = step(variant)
                    && variant.is_plain
                    && !variant.op.can(unwanted)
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
