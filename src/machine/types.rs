//! WebAssembly's types as the machine's, and back.

use vm_core::{Signature, Type};

use super::Wasm;
use crate::types::{FuncType, ValueType};

impl ValueType {
    pub(crate) fn to_machine(self) -> Type {
        match self {
            Self::I32 => Type::I32,
            Self::I64 => Type::I64,
            Self::F32 => Type::F32,
            Self::F64 => Type::F64,
            Self::FuncRef => Wasm::FUNC_REF,
            Self::ExternRef => Wasm::EXTERN_REF,
            Self::ExnRef => Wasm::EXN_REF,
            Self::AnyRef => Wasm::GC_REF,
            Self::V128 => Wasm::V128,
        }
    }

    pub(crate) fn from_machine(ty: Type) -> Self {
        match ty {
            Type::I32 => Self::I32,
            Type::I64 => Self::I64,
            Type::F32 => Self::F32,
            Type::F64 => Self::F64,
            Wasm::FUNC_REF => Self::FuncRef,
            Wasm::EXN_REF => Self::ExnRef,
            Wasm::GC_REF => Self::AnyRef,
            Wasm::V128 => Self::V128,
            Type::Value(_) => Self::ExternRef,
        }
    }
}

impl FuncType {
    pub(crate) fn to_machine(&self) -> Signature {
        Signature::new(
            self.params().iter().map(|ty| ty.to_machine()),
            self.results().iter().map(|ty| ty.to_machine()),
        )
    }

    pub(crate) fn from_machine(signature: &Signature) -> Self {
        Self::new(
            signature
                .params()
                .iter()
                .copied()
                .map(ValueType::from_machine),
            signature
                .results()
                .iter()
                .copied()
                .map(ValueType::from_machine),
        )
    }
}
