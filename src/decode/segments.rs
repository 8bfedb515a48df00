//! Constant expressions, and the segments that fill tables and memories.

use std::ops::Range;

use vm_core::Word;
use wasmparser::{ConstExpr, DataKind, ElementItems, ElementKind, Operator};

use super::features::{Refusal, Result};
use super::types::top_of;

/// A constant expression.
#[derive(Clone, Copy)]
pub enum Constant {
    Bits(u64),
    Global(u32),
    Function(u32),
}

pub struct Segment<Contents> {
    pub contents: Contents,
    /// The table or memory that instantiating copies it to, and the offset there.
    pub destination: Option<(u32, Constant)>,
}

/// Where `contents` are, given that they end `whole`.
pub fn tail(whole: Range<u64>, contents: &[u8]) -> Range<usize> {
    whole.end as usize - contents.len()..whole.end as usize
}

pub fn element_segment(element: wasmparser::Element<'_>) -> Result<Segment<Vec<Constant>>> {
    let destination = match element.kind {
        ElementKind::Active {
            table_index,
            offset_expr,
        } => Some((table_index.unwrap_or(0), constant(&offset_expr)?)),
        ElementKind::Passive => None,
        // It only tells the validator which functions `ref.func` may name.
        ElementKind::Declared => {
            return Ok(Segment {
                contents: Vec::new(),
                destination: None,
            });
        }
    };
    let contents: Result<_> = match element.items {
        ElementItems::Functions(items) => items
            .into_iter()
            .map(|index| Ok(Constant::Function(index?)))
            .collect(),
        ElementItems::Expressions(ty, items) => {
            top_of(ty.heap_type())?;
            items.into_iter().map(|item| constant(&item?)).collect()
        }
    };
    Ok(Segment {
        contents: contents?,
        destination,
    })
}

pub fn data_segment(data: wasmparser::Data<'_>) -> Result<Segment<Range<usize>>> {
    let destination = match data.kind {
        DataKind::Active {
            memory_index,
            offset_expr,
        } => Some((memory_index, constant(&offset_expr)?)),
        DataKind::Passive => None,
    };
    Ok(Segment {
        contents: tail(data.range, data.data),
        destination,
    })
}

pub fn constant(expression: &ConstExpr<'_>) -> Result<Constant> {
    let mut operators = expression.get_operators_reader();
    let constant = match operators.read()? {
        Operator::I32Const { value } => Constant::Bits(value.to_bits()),
        Operator::I64Const { value } => Constant::Bits(value.to_bits()),
        Operator::F32Const { value } => Constant::Bits(value.bits().into()),
        Operator::F64Const { value } => Constant::Bits(value.bits()),
        Operator::RefNull { hty } => top_of(hty).map(|_| Constant::Bits(0))?,
        Operator::RefFunc { function_index } => Constant::Function(function_index),
        Operator::GlobalGet { global_index } => Constant::Global(global_index),
        _ => return Err(Refusal::NEEDS_GC),
    };
    if !operators.is_end_then_eof() {
        return Err(Refusal::NEEDS_GC);
    }
    Ok(constant)
}
