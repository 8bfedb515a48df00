//! Operators that are an opcode with conversions around it. Operands wait in locals while one beneath them is converted.

use vm_core::spec::{Operand, TypeRef};
use vm_core::{Local, Machine, Type};

use super::translator::Translator;
use crate::machine::{Op, Wasm};

/// What is done to an operand or a result, if anything.
pub type Conversion = Option<Op>;

fn input_type(op: Op, position: usize) -> Type {
    match Wasm::SPEC.ops[op as usize].input_values()[position] {
        Operand::One(TypeRef::Is(ty)) => ty,
        _ => unreachable!("{op:?} has inputs of fixed types"),
    }
}

impl Translator<'_> {
    fn scratch(&mut self, ty: Type, number: usize) -> Local {
        let mut known = self.scratch.0.iter();
        if let Some(&(.., local)) = known.find(|it| (it.0, it.1) == (ty, number)) {
            return local;
        }
        let local = self.out.local(ty);
        self.scratch.0.push((ty, number, local));
        local
    }

    /// Pops the top operand. Two that wait at once need different numbers.
    pub fn set_aside(&mut self, ty: Type, number: usize) -> Local {
        let local = self.scratch(ty, number);
        self.out.local_set(local);
        self.adjust_height(1, 0);
        local
    }

    pub fn take_back(&mut self, local: Local) {
        self.out.local_get(local);
        self.adjust_height(0, 1);
    }

    pub fn duplicate(&mut self, ty: Type) {
        let local = self.set_aside(ty, 0);
        self.take_back(local);
        self.take_back(local);
    }

    pub fn convert(&mut self, conversion: Conversion) {
        if let Some(op) = conversion {
            self.emit(op, &[]);
        }
    }

    /// Emits `op` once each of its operands, deepest first, has had its conversion.
    pub fn emit_converting(&mut self, op: Op, immediates: &[u64], conversions: &[Conversion]) {
        let deepest = conversions
            .iter()
            .position(Option::is_some)
            .unwrap_or(conversions.len());
        let waiting: Vec<_> = (deepest + 1..conversions.len())
            .rev()
            .map(|position| {
                let ty =
                    conversions[position].map_or(input_type(op, position), |it| input_type(it, 0));
                (self.set_aside(ty, position), conversions[position])
            })
            .collect();
        self.convert(conversions.get(deepest).copied().flatten());
        for (local, conversion) in waiting.into_iter().rev() {
            self.take_back(local);
            self.convert(conversion);
        }
        self.emit(op, immediates);
    }
}
