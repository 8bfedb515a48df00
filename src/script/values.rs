//! A script's arguments, and the patterns that its results must match.

use wast::core::{AbstractHeapType, HeapType, NanPattern, V128Pattern, WastArgCore, WastRetCore};
use wast::{WastArg, WastRet};

use crate::types::list;
use crate::{AnyRef, Context, Error, ExternRef, Referent, Value, ValueType};

/// `wanted` is the parameter's type, which tells what a null of a module's own type is.
pub fn argument(argument: &WastArg<'_>, wanted: Option<ValueType>) -> Result<Value, Error> {
    let WastArg::Core(argument) = argument else {
        return Err(unsupported());
    };
    Ok(match argument {
        WastArgCore::I32(value) => Value::I32(*value),
        WastArgCore::I64(value) => Value::I64(*value),
        WastArgCore::F32(value) => Value::F32(f32::from_bits(value.bits)),
        WastArgCore::F64(value) => Value::F64(f64::from_bits(value.bits)),
        WastArgCore::V128(value) => Value::V128(u128::from_le_bytes(value.to_le_bytes())),
        WastArgCore::RefNull(HeapType::Concrete(_)) if wanted == Some(ValueType::AnyRef) => {
            Value::AnyRef(AnyRef::NULL)
        }
        WastArgCore::RefNull(heap) => null(heap)?,
        WastArgCore::RefExtern(id) => Value::ExternRef(ExternRef::new(*id)),
        WastArgCore::RefHost(id) => Value::AnyRef(ExternRef::new(*id).into()),
    })
}

pub fn check(store: &Context<'_>, found: &[Value], expected: &[WastRet<'_>]) -> Result<(), Error> {
    let pattern = |result: &WastRet<'_>| match result {
        WastRet::Core(result) => Pattern::new(result),
        _ => Err(unsupported()),
    };
    let patterns: Vec<_> = expected.iter().map(pattern).collect::<Result<_, _>>()?;
    let mut pairs = patterns.iter().zip(found);
    if found.len() == patterns.len() && pairs.all(|(pattern, &value)| pattern.admits(store, value))
    {
        return Ok(());
    }
    let expected = list(patterns.iter().map(Pattern::describe));
    let found = list(found.iter().copied().map(describe));
    Err(Error::invalid(format!(
        "expected ({expected}), but got ({found})"
    )))
}

enum Pattern {
    /// These very bits.
    Exactly(Value),
    /// A quiet NaN of either sign, with no other bit of its payload set if it is canonical.
    Nan {
        ty: ValueType,
        canonical: bool,
    },
    /// A vector of floats of this type.
    Lanes(ValueType, Vec<Self>),
    NotNull(ValueType),
    /// A null reference of any type.
    Null,
    /// An `anyref` of the type with this name.
    Refers(&'static str, fn(Referent) -> bool),
    Either(Vec<Self>),
}

impl Pattern {
    fn new(result: &WastRetCore<'_>) -> Result<Self, Error> {
        use Referent::{Array, I31, Struct};
        Ok(match result {
            WastRetCore::I32(value) => Self::Exactly(Value::I32(*value)),
            WastRetCore::I64(value) => Self::Exactly(Value::I64(*value)),
            WastRetCore::F32(pattern) => {
                Self::float(ValueType::F32, pattern, |value| value.bits.into())
            }
            WastRetCore::F64(pattern) => Self::float(ValueType::F64, pattern, |value| value.bits),
            WastRetCore::V128(pattern) => Self::vector(pattern),
            WastRetCore::RefNull(None | Some(HeapType::Concrete(_))) => Self::Null,
            WastRetCore::RefNull(Some(heap)) => Self::Exactly(null(heap)?),
            WastRetCore::RefExtern(Some(id)) => {
                Self::Exactly(Value::ExternRef(ExternRef::new(*id)))
            }
            WastRetCore::RefHost(id) => Self::Exactly(Value::AnyRef(ExternRef::new(*id).into())),
            WastRetCore::RefExtern(None) => Self::NotNull(ValueType::ExternRef),
            WastRetCore::RefFunc(None) => Self::NotNull(ValueType::FuncRef),
            WastRetCore::RefAny => Self::NotNull(ValueType::AnyRef),
            WastRetCore::RefEq => {
                Self::Refers("eq", |it| matches!(it, I31(_) | Struct(_) | Array(_)))
            }
            WastRetCore::RefI31 => Self::Refers("i31", |it| matches!(it, I31(_))),
            WastRetCore::RefStruct => Self::Refers("struct", |it| matches!(it, Struct(_))),
            WastRetCore::RefArray => Self::Refers("array", |it| matches!(it, Array(_))),
            WastRetCore::Either(choices) => {
                Self::Either(choices.iter().map(Self::new).collect::<Result<_, _>>()?)
            }
            _ => return Err(unsupported()),
        })
    }

    fn float<T>(ty: ValueType, pattern: &NanPattern<T>, bits: fn(&T) -> u64) -> Self {
        match pattern {
            NanPattern::Value(value) => Self::Exactly(Value::from_bits(ty, bits(value).into())),
            NanPattern::CanonicalNan => Self::Nan {
                ty,
                canonical: true,
            },
            NanPattern::ArithmeticNan => Self::Nan {
                ty,
                canonical: false,
            },
        }
    }

    fn vector(pattern: &V128Pattern) -> Self {
        let exactly = |bytes: &[u8]| {
            Self::Exactly(Value::V128(
                bytes
                    .iter()
                    .rev()
                    .fold(0, |bits, &byte| bits << 8 | u128::from(byte)),
            ))
        };
        match pattern {
            V128Pattern::I8x16(lanes) => exactly(lanes.map(i8::to_le_bytes).as_flattened()),
            V128Pattern::I16x8(lanes) => exactly(lanes.map(i16::to_le_bytes).as_flattened()),
            V128Pattern::I32x4(lanes) => exactly(lanes.map(i32::to_le_bytes).as_flattened()),
            V128Pattern::I64x2(lanes) => exactly(lanes.map(i64::to_le_bytes).as_flattened()),
            V128Pattern::F32x4(lanes) => {
                let lane = |lane| {
                    Self::float(ValueType::F32, lane, |value: &wast::token::F32| {
                        value.bits.into()
                    })
                };
                Self::Lanes(ValueType::F32, lanes.iter().map(lane).collect())
            }
            V128Pattern::F64x2(lanes) => {
                let lane =
                    |lane| Self::float(ValueType::F64, lane, |value: &wast::token::F64| value.bits);
                Self::Lanes(ValueType::F64, lanes.iter().map(lane).collect())
            }
        }
    }

    fn admits(&self, store: &Context<'_>, value: Value) -> bool {
        let bits = value.to_bits();
        match *self {
            Self::Exactly(wanted) => value.ty() == wanted.ty() && bits == wanted.to_bits(),
            Self::NotNull(ty) => value.ty() == ty && bits != 0,
            Self::Null => value.ty().is_reference() && bits == 0,
            Self::Nan { ty, canonical } => {
                let (quiet, sign): (u128, u128) = match ty {
                    ValueType::F32 => (0x7fc0_0000, 1 << 31),
                    _ => (0x7ff8 << 48, 1 << 63),
                };
                let checked = if canonical { !sign } else { quiet };
                value.ty() == ty && bits & checked == quiet
            }
            Self::Lanes(ty, ref lanes) => {
                let lane = |index| Value::from_bits(ty, bits >> (128 / lanes.len() * index));
                let mut patterns = lanes.iter().enumerate();
                value.ty() == ValueType::V128
                    && patterns.all(|(index, pattern)| pattern.admits(store, lane(index)))
            }
            Self::Refers(_, admits) => {
                matches!(value, Value::AnyRef(it) if it.referent(store).is_ok_and(admits))
            }
            Self::Either(ref choices) => choices.iter().any(|choice| choice.admits(store, value)),
        }
    }

    fn describe(&self) -> String {
        match self {
            Self::Exactly(value) => describe(*value),
            Self::NotNull(ty) => format!("{ty} that is not null"),
            Self::Null => "null".to_owned(),
            Self::Nan {
                ty,
                canonical: true,
            } => format!("{ty} nan:canonical"),
            Self::Nan {
                ty,
                canonical: false,
            } => format!("{ty} nan:arithmetic"),
            Self::Lanes(_, lanes) => format!("v128 [{}]", list(lanes.iter().map(Self::describe))),
            Self::Refers(name, _) => format!("(ref {name})"),
            Self::Either(choices) => {
                format!("one of [{}]", list(choices.iter().map(Self::describe)))
            }
        }
    }
}

fn describe(value: Value) -> String {
    match value {
        Value::F32(_) | Value::F64(_) => format!("{} {value} = {:#x}", value.ty(), value.to_bits()),
        _ => format!("{} {value}", value.ty()),
    }
}

fn null(heap: &HeapType<'_>) -> Result<Value, Error> {
    use AbstractHeapType::{Cont, Exn, Extern, Func, NoCont, NoExn, NoExtern, NoFunc};
    Ok(Value::default_of(match *heap {
        HeapType::Concrete(_) => ValueType::FuncRef,
        HeapType::Abstract { shared: false, ty } => match ty {
            Func | NoFunc => ValueType::FuncRef,
            Extern | NoExtern => ValueType::ExternRef,
            Exn | NoExn => ValueType::ExnRef,
            Cont | NoCont => return Err(unsupported()),
            _ => ValueType::AnyRef,
        },
        _ => return Err(unsupported()),
    }))
}

fn unsupported() -> Error {
    Error::invalid("this kind of value is not supported")
}
