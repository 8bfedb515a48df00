//! How wide values are in machine code.

use vm_codegen::primitive::Width;

use crate::spec::{ImmediateKind, MachineSpec, Number, Type};

#[inline]
pub fn width_of(spec: &MachineSpec, ty: Type) -> Width {
    match ty {
        Type::Value(_) if spec.is_vector(ty) => Width::V128,
        Type::Value(_) if spec.is_in_vector(ty) => Width::Empty,
        Type::I32 => Width::I32,
        Type::F32 => Width::F32,
        Type::F64 => Width::F64,
        Type::I64 | Type::Value(_) => Width::I64,
    }
}

/// The width of an immediate as semantics see it.
#[inline]
pub fn immediate_width(spec: &MachineSpec, kind: ImmediateKind) -> Width {
    match kind {
        ImmediateKind::Number(Number::F32) => Width::F32,
        ImmediateKind::Number(Number::F64) => Width::F64,
        ImmediateKind::Number(Number::I64 | Number::U64) => Width::I64,
        ImmediateKind::Function | ImmediateKind::Cell { .. } => Width::I64,
        ImmediateKind::Pool(pool) => spec.pools[usize::from(pool)]
            .element
            .map_or(Width::I32, |ty| width_of(spec, ty)),
        _ => Width::I32,
    }
}
