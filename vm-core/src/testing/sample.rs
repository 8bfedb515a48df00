//! The values that the tester gives to the guest.

use super::random::{edge_vectors, edges};
use crate::program::text::ValueText;
use crate::spec::{MachineSpec, Type};
use crate::{SlotValue, Vector};

/// A way to make a value, any number of times.
#[derive(Clone, Copy, PartialEq)]
pub enum Sample {
    /// It owns nothing.
    Bits(Type, [u64; 2]),
    /// This one of an enum's `samples`.
    Declared(Type, usize),
}

impl Sample {
    /// The values of a type at which its operations tend to go wrong.
    pub fn all(spec: &MachineSpec, ty: Type) -> Vec<Self> {
        let word = |bits| Self::Bits(ty, [bits, 0]);
        match (ty, spec.as_enum(ty)) {
            (_, Some(declared)) => {
                let default = [ty, declared.payload].map(|slot| spec.default_bits(slot));
                let samples = (0..declared.samples.len()).map(|index| Self::Declared(ty, index));
                samples.chain([Self::Bits(ty, default)]).collect()
            }
            _ if spec.is_vector(ty) => {
                Vec::from_iter(edge_vectors().map(|it| Self::Bits(ty, it.into_slots())))
            }
            (Type::Value(index), _) => {
                let declared = &spec.value_types[index as usize];
                let samples = declared.samples.iter().chain([&declared.default]);
                samples.map(|sample| word(sample())).collect()
            }
            _ => ty.number().into_iter().flat_map(edges).map(word).collect(),
        }
    }

    pub fn ty(self) -> Type {
        let (Self::Bits(ty, _) | Self::Declared(ty, _)) = self;
        ty
    }

    /// A fresh value, which the caller owns.
    pub fn make(self, spec: &MachineSpec) -> [u64; 2] {
        match self {
            Self::Bits(_, words) => words,
            Self::Declared(ty, index) => spec.as_enum(ty).expect("it is an enum").samples[index](),
        }
    }

    pub fn text(self, spec: &MachineSpec) -> String {
        match self {
            Self::Declared(_, index) => format!("samples[{index}]"),
            Self::Bits(ty, [first, second]) => {
                match spec.as_enum(ty).and_then(|it| it.variant(first)) {
                    Some(variant) if variant.payload_bytes == 0 => variant.name.into(),
                    Some(variant) => format!("{}({second:#x})", variant.name),
                    None if spec.is_vector(ty) => format!(
                        "{:?}",
                        Vector::from_halves(u64::from_le(first), u64::from_le(second))
                    ),
                    None => ValueText(ty, first).to_string(),
                }
            }
        }
    }
}
