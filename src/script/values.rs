//! A script's arguments, and the patterns that its results must match.

use wast::core::{AbstractHeapType, HeapType, NanPattern, WastArgCore, WastRetCore};
use wast::{WastArg, WastRet};

use crate::types::list;
use crate::{Error, ExternRef, Value, ValueType};

pub fn argument(argument: &WastArg<'_>) -> Result<Value, Error> {
    match argument {
        WastArg::Core(WastArgCore::I32(value)) => Ok(Value::I32(*value)),
        WastArg::Core(WastArgCore::I64(value)) => Ok(Value::I64(*value)),
        WastArg::Core(WastArgCore::F32(value)) => Ok(Value::F32(f32::from_bits(value.bits))),
        WastArg::Core(WastArgCore::F64(value)) => Ok(Value::F64(f64::from_bits(value.bits))),
        WastArg::Core(WastArgCore::RefNull(heap)) => null(heap),
        WastArg::Core(WastArgCore::RefExtern(id)) => Ok(Value::ExternRef(ExternRef::new(*id))),
        _ => Err(unsupported()),
    }
}

pub fn check(found: &[Value], expected: &[WastRet<'_>]) -> Result<(), Error> {
    let patterns: Vec<_> = expected
        .iter()
        .map(Pattern::new)
        .collect::<Result<_, _>>()?;
    if found.len() == patterns.len()
        && patterns
            .iter()
            .zip(found)
            .all(|(pattern, &value)| pattern.admits(value))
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
    NotNull(ValueType),
    /// A null reference of any type.
    Null,
}

impl Pattern {
    fn new(result: &WastRet<'_>) -> Result<Self, Error> {
        Ok(match result {
            WastRet::Core(WastRetCore::I32(value)) => Self::Exactly(Value::I32(*value)),
            WastRet::Core(WastRetCore::I64(value)) => Self::Exactly(Value::I64(*value)),
            WastRet::Core(WastRetCore::F32(pattern)) => {
                Self::float(ValueType::F32, pattern, |value| value.bits.into())
            }
            WastRet::Core(WastRetCore::F64(pattern)) => {
                Self::float(ValueType::F64, pattern, |value| value.bits)
            }
            WastRet::Core(WastRetCore::RefNull(Some(heap))) => Self::Exactly(null(heap)?),
            WastRet::Core(WastRetCore::RefNull(None)) => Self::Null,
            WastRet::Core(WastRetCore::RefExtern(Some(id))) => {
                Self::Exactly(Value::ExternRef(ExternRef::new(*id)))
            }
            WastRet::Core(WastRetCore::RefExtern(None)) => Self::NotNull(ValueType::ExternRef),
            WastRet::Core(WastRetCore::RefFunc(None)) => Self::NotNull(ValueType::FuncRef),
            _ => return Err(unsupported()),
        })
    }

    fn float<T>(ty: ValueType, pattern: &NanPattern<T>, bits: fn(&T) -> u64) -> Self {
        match pattern {
            NanPattern::Value(value) => Self::Exactly(Value::from_bits(ty, bits(value))),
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

    fn admits(&self, value: Value) -> bool {
        let bits = value.to_bits();
        match *self {
            Self::Exactly(wanted) => value.ty() == wanted.ty() && bits == wanted.to_bits(),
            Self::NotNull(ty) => value.ty() == ty && bits != 0,
            Self::Null => value.ty().is_reference() && bits == 0,
            Self::Nan { ty, canonical } => {
                let (quiet, sign): (u64, u64) = match ty {
                    ValueType::F32 => (0x7fc0_0000, 1 << 31),
                    _ => (0x7ff8 << 48, 1 << 63),
                };
                let checked = if canonical { !sign } else { quiet };
                value.ty() == ty && bits & checked == quiet
            }
        }
    }

    fn describe(&self) -> String {
        match *self {
            Self::Exactly(value) => describe(value),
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
    use AbstractHeapType::{Exn, Extern, Func, NoExn, NoExtern, NoFunc};
    Ok(Value::default_of(match *heap {
        HeapType::Concrete(_) => ValueType::FuncRef,
        HeapType::Abstract { shared: false, ty } => match ty {
            Func | NoFunc => ValueType::FuncRef,
            Extern | NoExtern => ValueType::ExternRef,
            Exn | NoExn => ValueType::ExnRef,
            _ => return Err(unsupported()),
        },
        _ => return Err(unsupported()),
    }))
}

fn unsupported() -> Error {
    Error::invalid("this kind of value is not supported")
}
