//! The parser's types as ours.

use wasmparser::{
    AbstractHeapType, CompositeInnerType, FieldType, HeapType, RecGroup, StorageType, SubType,
    ValType,
};

use crate::types::{
    Composite, DefinedType, ExactType, Field, FuncType, GlobalType, Heap, Limits, MemoryType,
    TableType, ValueType,
};

/// What each type of a module describes, which decides the hierarchy of a reference to it.
#[derive(Default)]
pub struct Composites(Vec<Composite>);

impl Composites {
    /// It comes before the group's types are converted, since they can name one another.
    pub fn add(&mut self, group: &RecGroup) {
        self.0.extend(group.types().map(composite));
    }

    pub fn reference_type(&self, heap: HeapType, nullable: bool) -> ExactType {
        use AbstractHeapType as Abstract;
        use ValueType::{AnyRef, ExnRef, ExternRef, FuncRef};
        let (top, heap) = match heap {
            HeapType::Abstract { ty, .. } => match ty {
                Abstract::Func => (FuncRef, Heap::Top),
                Abstract::NoFunc => (FuncRef, Heap::Bottom),
                Abstract::Extern => (ExternRef, Heap::Top),
                Abstract::NoExtern => (ExternRef, Heap::Bottom),
                Abstract::Exn => (ExnRef, Heap::Top),
                Abstract::NoExn => (ExnRef, Heap::Bottom),
                Abstract::Any => (AnyRef, Heap::Top),
                Abstract::None => (AnyRef, Heap::Bottom),
                Abstract::Eq => (AnyRef, Heap::Eq),
                Abstract::I31 => (AnyRef, Heap::I31),
                Abstract::Struct => (AnyRef, Heap::Struct),
                Abstract::Array => (AnyRef, Heap::Array),
                Abstract::Cont | Abstract::NoCont => {
                    unreachable!("the validator refuses continuations")
                }
            },
            HeapType::Concrete(index) | HeapType::Exact(index) => {
                let index = own_index(index.as_module_index());
                (self.0[index as usize].top(), Heap::Defined(index))
            }
        };
        ExactType {
            top,
            nullable,
            heap,
        }
    }

    pub fn exact_type(&self, ty: ValType) -> ExactType {
        match ty {
            ValType::I32 => ValueType::I32.into(),
            ValType::I64 => ValueType::I64.into(),
            ValType::F32 => ValueType::F32.into(),
            ValType::F64 => ValueType::F64.into(),
            ValType::V128 => ValueType::V128.into(),
            ValType::Ref(ty) => self.reference_type(ty.heap_type(), ty.is_nullable()),
        }
    }

    /// That of a struct or an array is empty.
    pub fn func_type(&self, ty: &SubType) -> FuncType {
        let ((params, results), top) = (signature(ty), |&ty| self.exact_type(ty).top);
        FuncType::new(params.iter().map(top), results.iter().map(top))
    }

    /// The group in full, unless it is empty or one plain type.
    pub fn refined_group(&self, group: &RecGroup) -> Option<Box<[DefinedType]>> {
        let is_plain = |ty: &SubType| {
            let (params, results) = signature(ty);
            composite(ty) == Composite::Func
                && ty.is_final
                && ty.supertype_idxs.is_empty()
                && params
                    .iter()
                    .chain(results)
                    .all(|&ty| self.exact_type(ty).is_plain())
        };
        let is_refined = group.types().len() > 1 || !group.types().all(is_plain);
        is_refined.then(|| group.types().map(|ty| self.defined_type(ty)).collect())
    }

    fn defined_type(&self, ty: &SubType) -> DefinedType {
        let convert = |types: &[ValType]| types.iter().map(|&ty| self.exact_type(ty)).collect();
        let (params, results) = signature(ty);
        let mut fields: Box<[_]> = match &ty.composite_type.inner {
            CompositeInnerType::Struct(ty) => {
                ty.fields.iter().map(|&field| self.field(field)).collect()
            }
            CompositeInnerType::Array(ty) => Box::new([self.field(ty.0)]),
            _ => Box::default(),
        };
        composite(ty).lay_out(&mut fields);
        let supertype = ty.supertype_idxs.first();
        DefinedType {
            composite: composite(ty),
            params: convert(params),
            results: convert(results),
            fields,
            is_final: ty.is_final,
            supertype: supertype.map(|index| Heap::Defined(own_index(index.as_module_index()))),
        }
    }

    fn field(&self, field: FieldType) -> Field {
        Field {
            ty: self.exact_type(field.element_type.unpack()),
            bytes: match field.element_type {
                StorageType::I8 => 1,
                StorageType::I16 => 2,
                StorageType::Val(ValType::I32 | ValType::F32) => 4,
                StorageType::Val(ValType::V128) => 16,
                StorageType::Val(_) => 8,
            },
            offset: 0,
            mutable: field.mutable,
        }
    }

    pub fn global_type(&self, ty: wasmparser::GlobalType) -> GlobalType {
        GlobalType {
            content: self.exact_type(ty.content_type),
            mutable: ty.mutable,
        }
    }

    pub fn table_type(&self, ty: wasmparser::TableType) -> TableType {
        TableType {
            element: self.exact_type(ty.element_type.into()),
            size: Limits {
                min: ty.initial,
                max: ty.maximum,
                is_64: ty.table64,
            },
        }
    }
}

pub fn memory_type(ty: wasmparser::MemoryType) -> MemoryType {
    MemoryType {
        size: Limits {
            min: ty.initial,
            max: ty.maximum,
            is_64: ty.memory64,
        },
        is_shared: ty.shared,
    }
}

fn own_index(index: Option<u32>) -> u32 {
    index.expect("the parser gives a module's own indices")
}

fn composite(ty: &SubType) -> Composite {
    match ty.composite_type.inner {
        CompositeInnerType::Struct(_) => Composite::Struct,
        CompositeInnerType::Array(_) => Composite::Array,
        _ => Composite::Func,
    }
}

fn signature(ty: &SubType) -> (&[ValType], &[ValType]) {
    match &ty.composite_type.inner {
        CompositeInnerType::Func(function) => (function.params(), function.results()),
        _ => (&[], &[]),
    }
}
