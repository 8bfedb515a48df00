//! Function types, and their interning.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

use hashbrown::HashMap;

use crate::spec::{MachineSpec, Part, Type};

/// The parameters and results of a function.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Signature {
    pub(crate) params: Vec<Type>,
    pub(crate) results: Vec<Type>,
}

impl Signature {
    /// A function from `params` to `results`.
    pub fn new(
        params: impl IntoIterator<Item = Type>,
        results: impl IntoIterator<Item = Type>,
    ) -> Self {
        Self {
            params: params.into_iter().collect(),
            results: results.into_iter().collect(),
        }
    }

    /// The types of the parameters.
    pub fn params(&self) -> &[Type] {
        &self.params
    }

    /// The types of the results.
    pub fn results(&self) -> &[Type] {
        &self.results
    }

    pub(super) fn check(&self, spec: &MachineSpec) -> Result<(), String> {
        let limit = super::limits::WINDOW;
        let slots = spec.has_pairs.then(|| self.in_slots(spec));
        let longest = |signature: &Self| signature.params.len().max(signature.results.len());
        if longest(self).max(slots.as_ref().map_or(0, longest)) > limit {
            return Err(format!(
                "a signature has at most {limit} parameters and {limit} results"
            ));
        }
        if !self
            .params
            .iter()
            .chain(&self.results)
            .all(|&ty| spec.has_type(ty))
        {
            return Err("a signature has a type of another machine".into());
        }
        Ok(())
    }

    /// The same with a type for each slot.
    pub(crate) fn in_slots(&self, spec: &MachineSpec) -> Self {
        // A type of another machine is refused later.
        let expand = |types: &[Type]| {
            let known = types.iter().filter(|ty| spec.has_type(**ty));
            known.flat_map(|&ty| spec.slots_of(ty)).collect()
        };
        Self {
            params: expand(&self.params),
            results: expand(&self.results),
        }
    }

    /// As the assembly text writes it: `(i32, i32) -> (i64)`.
    pub(crate) fn display<'a>(&'a self, spec: &'a MachineSpec) -> impl fmt::Display + 'a {
        fmt::from_fn(move |f| {
            let (params, results) = (TypeList(spec, &self.params), TypeList(spec, &self.results));
            write!(f, "({params}) -> ({results})")
        })
    }
}

/// Signatures, numbered so that equal ones have equal numbers.
#[derive(Default)]
pub(crate) struct Signatures {
    list: Vec<Signature>,
    numbers: HashMap<Signature, u32>,
}

impl Signatures {
    pub fn intern(&mut self, signature: &Signature) -> u32 {
        if let Some(&number) = self.numbers.get(signature) {
            return number;
        }
        let number = self.list.len() as u32;
        self.list.push(signature.clone());
        self.numbers.insert(signature.clone(), number);
        number
    }

    pub fn as_slice(&self) -> &[Signature] {
        &self.list
    }
}

impl MachineSpec {
    /// The name of `ty` in tables and in assembly text.
    pub fn type_name(&self, ty: Type) -> &'static str {
        match ty {
            Type::I32 => "i32",
            Type::I64 => "i64",
            Type::F32 => "f32",
            Type::F64 => "f64",
            Type::Value(index) => (self.value_types.get(index as usize))
                .map_or("a type of another machine", |value_type| value_type.name),
        }
    }

    /// Every type that a value of this machine can have.
    pub fn types(&self) -> impl Iterator<Item = Type> + use<> {
        let values = (0..self.named_types()).map(|index| Type::Value(index as u8));
        [Type::I32, Type::I64, Type::F32, Type::F64]
            .into_iter()
            .chain(values)
    }

    pub(crate) fn has_type(&self, ty: Type) -> bool {
        !matches!(ty, Type::Value(index) if index as usize >= self.named_types())
    }

    fn has_payload_type(&self, ty: Type) -> bool {
        matches!(ty, Type::Value(index) if (self.named_types()..self.value_types.len()).contains(&index.into()))
    }

    /// How many of `value_types` are not payloads.
    pub(crate) fn named_types(&self) -> usize {
        (self.value_types).partition_point(|ty| !matches!(ty.part, Part::Payload))
    }
}

/// Shows types with commas between them, and an enum once.
pub(crate) struct TypeList<'a>(pub &'a MachineSpec, pub &'a [Type]);

impl fmt::Display for TypeList<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let values = self.1.iter().filter(|ty| !self.0.has_payload_type(**ty));
        for (position, &ty) in values.enumerate() {
            let comma = if position == 0 { "" } else { ", " };
            write!(f, "{comma}{}", self.0.type_name(ty))?;
        }
        Ok(())
    }
}
