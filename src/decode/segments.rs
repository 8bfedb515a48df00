//! Constant expressions, and the segments that fill tables and memories.

use std::ops::Range;

use vm_core::Word;
use wasmparser::{ConstExpr, DataKind, ElementItems, ElementKind, Operator, Result};

use crate::types::{Limits, ValueType};

/// A constant expression.
#[derive(Clone, Copy)]
pub enum Constant {
    Bits(u64),
    Global(u32),
    Function(u32),
    /// Its position in `Expressions`.
    Computed(u32),
}

pub struct Segment<Contents> {
    pub contents: Contents,
    /// The table or memory that instantiating copies it to, and the offset there.
    pub destination: Option<(u32, Constant)>,
}

pub struct Elements {
    pub ty: ValueType,
    pub items: Vec<Constant>,
}

/// The code and the type of each constant that takes some work. It becomes a function, so the table says what it means.
#[derive(Default)]
pub struct Expressions(pub Vec<(Range<usize>, ValueType)>);

/// Where `contents` are, given that they end `whole`.
pub fn tail(whole: Range<u64>, contents: &[u8]) -> Range<usize> {
    whole.end as usize - contents.len()..whole.end as usize
}

impl Expressions {
    /// `size_of` gives the size of a table.
    pub fn element_segment(
        &mut self,
        element: wasmparser::Element<'_>,
        ty: ValueType,
        size_of: impl Fn(usize) -> Limits,
    ) -> Result<Segment<Elements>> {
        let destination = match &element.kind {
            ElementKind::Active {
                table_index,
                offset_expr,
            } => Some(self.destination(table_index.unwrap_or(0), offset_expr, size_of)?),
            _ => None,
        };
        let items = match element.items {
            // It only tells the validator which functions `ref.func` may name.
            _ if matches!(element.kind, ElementKind::Declared) => Ok(Vec::new()),
            ElementItems::Functions(items) => items
                .into_iter()
                .map(|index| index.map(Constant::Function))
                .collect(),
            ElementItems::Expressions(_, items) => items
                .into_iter()
                .map(|item| self.constant(&item?, ty))
                .collect(),
        }?;
        Ok(Segment {
            contents: Elements { ty, items },
            destination,
        })
    }

    /// `size_of` gives the size of a memory.
    pub fn data_segment(
        &mut self,
        data: wasmparser::Data<'_>,
        size_of: impl Fn(usize) -> Limits,
    ) -> Result<Segment<Range<usize>>> {
        let destination = match &data.kind {
            DataKind::Active {
                memory_index,
                offset_expr,
            } => Some(self.destination(*memory_index, offset_expr, size_of)?),
            DataKind::Passive => None,
        };
        Ok(Segment {
            contents: tail(data.range, data.data),
            destination,
        })
    }

    fn destination(
        &mut self,
        index: u32,
        offset: &ConstExpr<'_>,
        size_of: impl Fn(usize) -> Limits,
    ) -> Result<(u32, Constant)> {
        let ty = if size_of(index as usize).is_64 {
            ValueType::I64
        } else {
            ValueType::I32
        };
        Ok((index, self.constant(offset, ty)?))
    }

    pub fn constant(&mut self, expression: &ConstExpr<'_>, ty: ValueType) -> Result<Constant> {
        let mut operators = expression.get_operators_reader();
        let first = operators.read()?;
        Ok(match Some(first).filter(|_| operators.is_end_then_eof()) {
            Some(Operator::I32Const { value }) => Constant::Bits(value.to_bits()),
            Some(Operator::I64Const { value }) => Constant::Bits(value.to_bits()),
            Some(Operator::F32Const { value }) => Constant::Bits(value.bits().into()),
            Some(Operator::F64Const { value }) => Constant::Bits(value.bits()),
            Some(Operator::RefNull { .. }) => Constant::Bits(0),
            Some(Operator::RefFunc { function_index }) => Constant::Function(function_index),
            Some(Operator::GlobalGet { global_index }) => Constant::Global(global_index),
            _ => {
                let code = expression.get_binary_reader().range();
                self.0.push((code.start as usize..code.end as usize, ty));
                Constant::Computed(self.0.len() as u32 - 1)
            }
        })
    }
}
