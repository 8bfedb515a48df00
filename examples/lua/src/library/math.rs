//! `math`

use super::register;
use crate::heap::event::Event;
use crate::heap::object::Builtin;
use crate::heap::table::Table;
use crate::heap::value::{Gc, Value};
use crate::number::{self, Number, float_to_int};
use crate::random::{Generator, any_seed};
use crate::runtime::native::{Call, Native, Reply};
use crate::runtime::{Result, State, operators};

static FUNCTIONS: &[Native] = &[
    Native::new("abs", abs).known_as(Builtin::Abs),
    Native::new("acos", |call| unary(call, f64::acos)).known_as_curve(f64::acos),
    Native::new("asin", |call| unary(call, f64::asin)).known_as_curve(f64::asin),
    Native::new("atan", atan),
    Native::new("ceil", |call| round(call, f64::ceil)).known_as(Builtin::Ceil),
    Native::new("cos", |call| unary(call, f64::cos)).known_as_curve(f64::cos),
    Native::new("deg", |call| {
        unary(call, |x| x * (180.0 / std::f64::consts::PI))
    }),
    Native::new("exp", |call| unary(call, f64::exp)).known_as_curve(f64::exp),
    Native::new("floor", |call| round(call, f64::floor)).known_as(Builtin::Floor),
    Native::new("fmod", fmod),
    Native::new("log", log).known_as_curve(f64::ln),
    Native::new("max", |call| extreme(call, |best, other| (best, other))).known_as(Builtin::Max),
    Native::new("min", |call| extreme(call, |best, other| (other, best))).known_as(Builtin::Min),
    Native::new("modf", modf),
    Native::new("rad", |call| unary(call, f64::to_radians)),
    Native::new("random", random).known_as(Builtin::Random),
    Native::new("randomseed", randomseed),
    Native::new("sin", |call| unary(call, f64::sin)).known_as_curve(f64::sin),
    Native::new("sqrt", |call| unary(call, f64::sqrt)).known_as(Builtin::Sqrt),
    Native::new("tan", |call| unary(call, f64::tan)).known_as_curve(f64::tan),
    Native::new("tointeger", |call| {
        call.any(1)
            .and_then(|value| call.give(value.to_number().and_then(Number::to_int)))
    }),
    Native::new("type", r#type),
    Native::new("ult", ult),
    // The reference's usual build keeps these from Lua 5.3.
    Native::new("cosh", |call| unary(call, f64::cosh)),
    Native::new("frexp", frexp),
    Native::new("ldexp", ldexp),
    Native::new("log10", |call| unary(call, f64::log10)),
    Native::new("pow", pow),
    Native::new("sinh", |call| unary(call, f64::sinh)),
    Native::new("tanh", |call| unary(call, f64::tanh)),
];

pub fn open(state: &mut State, module: Gc<Table>) -> Result<()> {
    let floats = [("huge", f64::INFINITY), ("pi", std::f64::consts::PI)]
        .map(|(name, x)| (name, Value::from(x)));
    let integers =
        [("maxinteger", i64::MAX), ("mininteger", i64::MIN)].map(|(name, i)| (name, Value::Int(i)));
    for (name, value) in floats.into_iter().chain(integers) {
        module.set_named(&mut state.heap, name, value)?;
    }
    register(state, module, FUNCTIONS)
}

#[inline(always)]
fn unary(call: &mut Call, function: fn(f64) -> f64) -> Result<Reply> {
    let x = call.float(1)?;
    call.give(function(x))
}

fn abs(call: &mut Call) -> Result<Reply> {
    if let Value::Int(i) = call.arg(1) {
        call.give(i.wrapping_abs())
    } else {
        unary(call, f64::abs)
    }
}

fn atan(call: &mut Call) -> Result<Reply> {
    let (y, x) = (call.float(1)?, call.optional(2, Call::float)?);
    call.give(y.atan2(x.unwrap_or(1.0)))
}

fn round(call: &mut Call, function: fn(f64) -> f64) -> Result<Reply> {
    if let Value::Int(i) = call.arg(1) {
        return call.give(i);
    }
    let whole = function(call.float(1)?);
    call.give(float_to_int(whole).map_or(whole.into(), Value::Int))
}

fn fmod(call: &mut Call) -> Result<Reply> {
    if let (Value::Int(x), Value::Int(y)) = (call.arg(1), call.arg(2)) {
        call.require(y != 0, 2, "zero")?;
        return call.give(x.wrapping_rem(y));
    }
    let (x, y) = (call.float(1)?, call.float(2)?);
    call.give(x % y)
}

fn log(call: &mut Call) -> Result<Reply> {
    let (x, base) = (call.float(1)?, call.optional(2, Call::float)?);
    call.give(match base {
        None => x.ln(),
        Some(2.0) => x.log2(),
        Some(10.0) => x.log10(),
        Some(base) => x.ln() / base.ln(),
    })
}

/// `sides` orders the best value so far and another, so that the other wins if the first is less.
fn extreme(call: &mut Call, sides: fn(Value, Value) -> (Value, Value)) -> Result<Reply> {
    let mut best = call.any(1)?;
    for &other in &call.args[1..] {
        let (a, b) = sides(best, other);
        if operators::apply(call.cx, Event::Lt, a, b)?.is_truthy() {
            best = other;
        }
    }
    call.give(best)
}

fn modf(call: &mut Call) -> Result<Reply> {
    if let whole @ Value::Int(_) = call.arg(1) {
        return call.give_all(&[whole, 0.0.into()]);
    }
    let x = call.float(1)?;
    let whole = float_to_int(x.trunc()).map_or(x.trunc().into(), Value::Int);
    call.give_all(&[whole, if x == x.trunc() { 0.0 } else { x.fract() }.into()])
}

fn r#type(call: &mut Call) -> Result<Reply> {
    match call.any(1)? {
        Value::Int(_) => call.give_string("integer"),
        Value::Float(_) => call.give_string("float"),
        _ => call.give(Value::Nil),
    }
}

fn ult(call: &mut Call) -> Result<Reply> {
    let (x, y) = (call.int(1)?, call.int(2)?);
    call.give((x as u64) < y as u64)
}

fn frexp(call: &mut Call) -> Result<Reply> {
    let x = call.float(1)?;
    let (normal, shift) = if x.is_subnormal() {
        (number::scale(x, 64), 64)
    } else {
        (x, 0)
    };
    let exponent = if normal.is_normal() {
        (normal.to_bits() >> 52 & 0x7ff) as i64 - 1022
    } else {
        0
    };
    call.give_all(&[
        number::scale(normal, -exponent).into(),
        (exponent - shift).into(),
    ])
}

fn ldexp(call: &mut Call) -> Result<Reply> {
    let (x, exponent) = (call.float(1)?, call.int(2)?);
    call.give(number::scale(x, exponent))
}

fn pow(call: &mut Call) -> Result<Reply> {
    let (x, y) = (call.float(1)?, call.float(2)?);
    call.give(x.powf(y))
}

/// The lowest and the highest integer that `random` may give, unless it is to give any.
fn interval(call: &mut Call) -> Result<Option<(i64, i64)>> {
    let (low, high) = match call.args.len() {
        1 if call.int(1)? == 0 => return Ok(None),
        1 => (1, call.int(1)?),
        2 => (call.int(1)?, call.int(2)?),
        _ => return Err(call.error("wrong number of arguments")),
    };
    call.require(low <= high, 1, "interval is empty")?;
    Ok(Some((low, high)))
}

fn random(call: &mut Call) -> Result<Reply> {
    let interval = (!call.args.is_empty()).then(|| interval(call));
    let generator = call.state().generator();
    let number = match interval {
        None => generator.float().into(),
        Some(Ok(Some((low, high)))) => Value::Int(generator.between(low, high)),
        // As in the reference, a mistake takes a step too.
        Some(other) => {
            let bits = generator.bits();
            other.map(|_| Value::Int(bits as i64))?
        }
    };
    call.give(number)
}

fn randomseed(call: &mut Call) -> Result<Reply> {
    let seed = match call.args.first().map(|_| call.number(1)).transpose()? {
        Some(Number::Int(i)) => [i, call.int_or(2, 0)?],
        Some(Number::Float(x)) => [x as i64, call.int_or(2, 0)?],
        None => any_seed(),
    };
    *call.state().generator() = Generator::new(seed);
    call.give_all(&seed.map(Value::Int))
}
