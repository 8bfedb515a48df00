//! The parser's types as ours. Those of structs, arrays and `i31` are refused.

use wasmparser::{AbstractHeapType, CompositeInnerType, HeapType, RecGroup, SubType, ValType};

use super::features::{Refusal, Result};
use crate::types::{
    DefinedType, ExactType, FuncType, GlobalType, Heap, Limits, TableType, ValueType,
};

/// The type that includes every reference to `heap`.
pub fn top_of(heap: HeapType) -> Result<ValueType> {
    use AbstractHeapType::{Exn, Extern, Func, NoExn, NoExtern, NoFunc};
    let HeapType::Abstract { ty, .. } = heap else {
        return Ok(ValueType::FuncRef);
    };
    match ty {
        Func | NoFunc => Ok(ValueType::FuncRef),
        Extern | NoExtern => Ok(ValueType::ExternRef),
        Exn | NoExn => Ok(ValueType::ExnRef),
        _ => Err(Refusal::NEEDS_GC),
    }
}

pub fn value_type(ty: ValType) -> Result<ValueType> {
    Ok(match ty {
        ValType::I32 => ValueType::I32,
        ValType::I64 => ValueType::I64,
        ValType::F32 => ValueType::F32,
        ValType::F64 => ValueType::F64,
        ValType::Ref(ty) => top_of(ty.heap_type())?,
        ValType::V128 => unreachable!("the validator refuses vectors"),
    })
}

fn exact_type(ty: ValType) -> Result<ExactType> {
    use AbstractHeapType::{NoExn, NoExtern, NoFunc};
    let top = value_type(ty)?;
    let ValType::Ref(ty) = ty else {
        return Ok(top.into());
    };
    let heap = match ty.heap_type() {
        HeapType::Abstract {
            ty: NoFunc | NoExtern | NoExn,
            ..
        } => Heap::Bottom,
        HeapType::Abstract { .. } => Heap::Top,
        HeapType::Concrete(index) | HeapType::Exact(index) => defined(index.as_module_index()),
    };
    Ok(ExactType {
        top,
        nullable: ty.is_nullable(),
        heap,
    })
}

fn defined(index: Option<u32>) -> Heap {
    Heap::Defined(index.expect("the parser gives a module's own indices"))
}

fn function(ty: &SubType) -> Result<&wasmparser::FuncType> {
    match &ty.composite_type.inner {
        CompositeInnerType::Func(function) => Ok(function),
        _ => Err(Refusal::NEEDS_GC),
    }
}

pub fn func_type(ty: &SubType) -> Result<FuncType> {
    let convert = |types: &[ValType]| {
        let mut converted = Vec::with_capacity(types.len());
        for &ty in types {
            converted.push(value_type(ty)?);
        }
        Result::Ok(converted)
    };
    let ty = function(ty)?;
    Ok(FuncType::new(convert(ty.params())?, convert(ty.results())?))
}

/// The group in full, unless it is empty or one plain type.
pub fn refined_group(group: &RecGroup) -> Result<Option<Box<[DefinedType]>>> {
    let is_plain = |ty: &SubType| {
        let is_plain = |&ty: &ValType| exact_type(ty).is_ok_and(ExactType::is_plain);
        ty.is_final
            && ty.supertype_idxs.is_empty()
            && function(ty).is_ok_and(|ty| ty.params().iter().chain(ty.results()).all(is_plain))
    };
    if group.types().len() <= 1 && group.types().all(is_plain) {
        return Ok(None);
    }
    let types = group.types().map(defined_type);
    types.collect::<Result<_>>().map(Some)
}

fn defined_type(ty: &SubType) -> Result<DefinedType> {
    let convert =
        |types: &[ValType]| -> Result<_> { types.iter().copied().map(exact_type).collect() };
    let supertype = ty.supertype_idxs.first();
    Ok(DefinedType {
        params: convert(function(ty)?.params())?,
        results: convert(function(ty)?.results())?,
        is_final: ty.is_final,
        supertype: supertype.map(|index| defined(index.as_module_index())),
    })
}

pub fn global_type(ty: wasmparser::GlobalType) -> Result<GlobalType> {
    Ok(GlobalType {
        content: exact_type(ty.content_type)?,
        mutable: ty.mutable,
    })
}

pub fn table_type(ty: wasmparser::TableType) -> Result<TableType> {
    Ok(TableType {
        element: exact_type(ty.element_type.into())?,
        size: size(ty.initial, ty.maximum),
    })
}

pub fn memory_size(ty: wasmparser::MemoryType) -> Limits {
    size(ty.initial, ty.maximum)
}

/// Without memory64, valid sizes have 32 bits.
fn size(min: u64, max: Option<u64>) -> Limits {
    Limits {
        min: min as u32,
        max: max.map(|max| max as u32),
    }
}
