//! Operators on structs and arrays, which have a row for each type of field.

use vm_core::Type;

use super::references::OpByType;
use super::translator::Translator;
use crate::machine::Op;
use crate::types::{DefinedType, FIRST_ELEMENT, Field};

/// What each row on an array takes from the pool of offsets.
pub const ELEMENTS: u64 = FIRST_ELEMENT as u64;

pub struct Rows {
    /// For fields of one and of two bytes.
    packed: [Op; 2],
    whole: OpByType,
}

const FIELD_INIT: Rows = Rows {
    packed: [Op::FieldInitI8, Op::FieldInitI16],
    whole: [
        Op::FieldInitI32,
        Op::FieldInitI64,
        Op::FieldInitF32,
        Op::FieldInitF64,
        Op::FieldInitFunc,
        Op::FieldInitExtern,
        Op::FieldInitExn,
        Op::FieldInitAny,
        Op::FieldInitV128,
    ],
};
pub const STRUCT_GET: Rows = Rows {
    packed: [Op::StructGetI8, Op::StructGetI16],
    whole: [
        Op::StructGetI32,
        Op::StructGetI64,
        Op::StructGetF32,
        Op::StructGetF64,
        Op::StructGetFunc,
        Op::StructGetExtern,
        Op::StructGetExn,
        Op::StructGetAny,
        Op::StructGetV128,
    ],
};
pub const STRUCT_GET_SIGNED: Rows = Rows {
    packed: [Op::StructGetI8S, Op::StructGetI16S],
    ..STRUCT_GET
};
pub const STRUCT_SET: Rows = Rows {
    packed: [Op::StructSetI8, Op::StructSetI16],
    whole: [
        Op::StructSetI32,
        Op::StructSetI64,
        Op::StructSetF32,
        Op::StructSetF64,
        Op::StructSetFunc,
        Op::StructSetExtern,
        Op::StructSetExn,
        Op::StructSetAny,
        Op::StructSetV128,
    ],
};
pub const ARRAY_GET: Rows = Rows {
    packed: [Op::ArrayGetI8, Op::ArrayGetI16],
    whole: [
        Op::ArrayGetI32,
        Op::ArrayGetI64,
        Op::ArrayGetF32,
        Op::ArrayGetF64,
        Op::ArrayGetFunc,
        Op::ArrayGetExtern,
        Op::ArrayGetExn,
        Op::ArrayGetAny,
        Op::ArrayGetV128,
    ],
};
pub const ARRAY_GET_SIGNED: Rows = Rows {
    packed: [Op::ArrayGetI8S, Op::ArrayGetI16S],
    ..ARRAY_GET
};
pub const ARRAY_SET: Rows = Rows {
    packed: [Op::ArraySetI8, Op::ArraySetI16],
    whole: [
        Op::ArraySetI32,
        Op::ArraySetI64,
        Op::ArraySetF32,
        Op::ArraySetF64,
        Op::ArraySetFunc,
        Op::ArraySetExtern,
        Op::ArraySetExn,
        Op::ArraySetAny,
        Op::ArraySetV128,
    ],
};
const ARRAY_FILL: Rows = Rows {
    packed: [Op::ArrayFillI32, Op::ArrayFillI32],
    whole: [
        Op::ArrayFillI32,
        Op::ArrayFillI64,
        Op::ArrayFillF32,
        Op::ArrayFillF64,
        Op::ArrayFillFunc,
        Op::ArrayFillExtern,
        Op::ArrayFillExn,
        Op::ArrayFillAny,
        Op::ArrayFillV128,
    ],
};

impl Rows {
    fn of(&self, field: &Field) -> Op {
        match field.bytes {
            bytes @ (1 | 2) => self.packed[bytes as usize - 1],
            _ => self.whole[field.ty.top as usize],
        }
    }
}

impl<'a> Translator<'a> {
    fn object_type(&self, ty: u32) -> &'a DefinedType {
        self.module
            .refined_type(ty)
            .expect("the validator has seen a struct or an array")
    }

    pub fn on_field(&mut self, rows: &Rows, ty: u32, field: u32) {
        let field = &self.object_type(ty).fields[field as usize];
        self.emit(rows.of(field), &[field.offset.into()]);
    }

    pub fn on_element(&mut self, rows: &Rows, ty: u32) {
        self.on_field(rows, ty, 0);
    }

    pub fn struct_new_default(&mut self, ty: u32) {
        match self.object_type(ty).object_bytes() as usize {
            bytes @ ..=vm_heap::MAX_SMALL => {
                let cell = vm_heap::size_of_class(vm_heap::class_of(bytes));
                self.emit(Op::StructNewDefault, &[ty.into(), cell as u64]);
            }
            _ => self.new_object(ty, 0),
        }
    }

    fn new_object(&mut self, ty: u32, len: u32) {
        self.emit(Op::I32Const, &[len.into()]);
        self.emit(Op::ArrayNewDefault, &[ty.into()]);
    }

    /// Operands can only be missing where it can't be reached, and there nothing else bounds the work by the code's size.
    pub fn struct_new(&mut self, ty: u32) {
        if self.object_type(ty).fields.len() > self.height as usize {
            return self.emit(Op::Unreachable, &[]);
        }
        self.struct_new_default(ty);
        for field in self.object_type(ty).fields.iter().rev() {
            self.emit(FIELD_INIT.of(field), &[field.offset.into(), 0]);
        }
    }

    /// As `struct_new`.
    pub fn array_new_fixed(&mut self, ty: u32, len: u32) {
        if len > self.height {
            return self.emit(Op::Unreachable, &[]);
        }
        self.new_object(ty, len);
        let init = FIELD_INIT.of(&self.object_type(ty).fields[0]);
        for index in (0..len).rev() {
            self.emit(init, &[ELEMENTS, index.into()]);
        }
    }

    pub fn array_new(&mut self, ty: u32) {
        let element = self.object_type(ty).fields[0].ty.top.to_machine();
        let (len, value) = (self.set_aside(Type::I32, 1), self.set_aside(element, 0));
        self.take_back(len);
        self.emit(Op::ArrayNewDefault, &[ty.into()]);
        self.emit(Op::I32Const, &[0]);
        self.take_back(value);
        self.take_back(len);
        self.on_element(&ARRAY_FILL, ty);
    }

    pub fn array_fill(&mut self, ty: u32) {
        self.on_element(&ARRAY_FILL, ty);
        self.emit(Op::Drop, &[]);
    }
}
