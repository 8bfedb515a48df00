//! Validates function bodies.
//!
//! The validator can't accept a proposal's types and refuse its instructions. So a body is first
//! tried without the partial features, and only one that needs them is searched as well.

use std::mem;

use wasmparser::{
    BlockType, FuncToValidate, FuncValidatorAllocations, FunctionBody, Operator, ValType,
    ValidatorResources, WasmFeatures,
};

use super::features::{PARTIAL, Refusal, Result};
use super::types::{top_of, value_type};

/// Gives the number of parameters and locals.
pub fn validate(
    function: &FuncToValidate<ValidatorResources>,
    body: &FunctionBody<'_>,
    allocations: &mut FuncValidatorAllocations,
) -> Result<u32> {
    let mut validate_with = |features| {
        let function = FuncToValidate {
            resources: &function.resources,
            index: function.index,
            ty: function.ty,
            features,
        };
        let mut validator = function.into_validator(mem::take(allocations));
        let locals = validator.validate(body).map(|()| validator.len_locals());
        *allocations = validator.into_allocations();
        locals
    };
    match validate_with(function.features.difference(PARTIAL)) {
        Err(_) if function.features.intersects(PARTIAL) => {
            let locals = validate_with(function.features)?;
            refuse_what_is_missing(body)?;
            Ok(locals)
        }
        outcome => Ok(outcome?),
    }
}

fn refuse_what_is_missing(body: &FunctionBody<'_>) -> Result<()> {
    for locals in body.get_locals_reader()? {
        value_type(locals?.1).map_err(|refusal| refusal.at(body.range().start))?;
    }
    for operator in body.get_operators_reader()?.into_iter_with_offsets() {
        let (operator, offset) = operator?;
        check(&operator).map_err(|refusal| refusal.at(offset))?;
    }
    Ok(())
}

fn check(operator: &Operator<'_>) -> Result<()> {
    let check_type = |ty: ValType| value_type(ty).map(drop);
    match *operator {
        Operator::Block { blockty: ty }
        | Operator::Loop { blockty: ty }
        | Operator::If { blockty: ty }
        | Operator::TryTable {
            try_table: wasmparser::TryTable { ty, .. },
        } => match ty {
            BlockType::Type(ty) => check_type(ty),
            _ => Ok(()),
        },
        Operator::TypedSelect { ty } => check_type(ty),
        Operator::RefNull { hty } => top_of(hty).map(drop),
        _ => match proposal(operator) {
            "gc" => Err(Refusal::NEEDS_GC),
            "function_references" => Err(Refusal::Needs(WasmFeatures::FUNCTION_REFERENCES, 0)),
            _ => Ok(()),
        },
    }
}

fn proposal(operator: &Operator<'_>) -> &'static str {
    macro_rules! name_each {
        ($(@$proposal:ident $op:ident $({ $($fields:tt)* })? => $visit:ident $arity:tt)*) => {
            match operator {
                $(Operator::$op { .. } => stringify!($proposal),)*
                _ => "simd",
            }
        };
    }
    wasmparser::for_each_visit_operator!(name_each)
}
