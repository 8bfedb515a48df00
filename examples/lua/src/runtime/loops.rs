//! Beginning a numeric `for` whose values are not the usual ones.

use super::{Cx, Result, fail};
use crate::heap::value::Value;
use crate::number::Number;

/// The `bound` of a loop over integers. It is a NaN that no arithmetic gives.
pub const NOT_A_FLOAT_LOOP: i64 = -1;

/// The values of a loop's locals, as the table's `count` and `step` use them.
#[derive(Clone, Copy)]
pub struct Loop {
    pub is_empty: bool,
    pub first: Value,
    pub index: i64,
    pub limit: i64,
    pub left: i64,
    pub step: i64,
    pub bound: i64,
}

impl Default for Loop {
    fn default() -> Self {
        Self {
            is_empty: true,
            first: Value::Nil,
            index: 0,
            limit: i64::MIN,
            left: 0,
            step: 0,
            bound: NOT_A_FLOAT_LOOP,
        }
    }
}

fn number(cx: &mut Cx, value: Value, role: &str) -> Result<Number> {
    value.to_number().ok_or_else(|| {
        fail::here(
            cx,
            format!(
                "bad 'for' {role} (number expected, got {})",
                cx.host().type_of(value)
            ),
        )
    })
}

pub fn plan(cx: &mut Cx, start: Value, limit: Value, step: Value) -> Result<Loop> {
    if matches!((start, step), (Value::Int(_), Value::Int(0))) {
        return Err(fail::here(cx, "'for' step is zero"));
    }
    let limit = number(cx, limit, "limit")?;
    if let (Value::Int(start), Value::Int(step)) = (start, step) {
        return Ok(over_integers(start, limit, step));
    }
    let (step, start) = (
        number(cx, step, "step")?.to_float(),
        number(cx, start, "initial value")?.to_float(),
    );
    if step == 0.0 {
        return Err(fail::here(cx, "'for' step is zero"));
    }
    let (limit, bits) = (limit.to_float(), |x: f64| x.to_bits() as i64);
    let is_empty = if step > 0.0 {
        limit < start
    } else {
        start < limit
    };
    let bound = bits(if limit.is_nan() { f64::NAN } else { limit });
    Ok(Loop {
        is_empty,
        first: start.into(),
        index: bits(start),
        step: bits(step),
        bound,
        ..Loop::default()
    })
}

fn over_integers(start: i64, limit: Number, step: i64) -> Loop {
    let last = match limit {
        Number::Int(last) => last,
        // The reference takes a NaN for a limit below every integer.
        Number::Float(x) if x.is_nan() => i64::MIN,
        Number::Float(x) => (if step > 0 { x.floor() } else { x.ceil() }) as i64,
    };
    let is_empty = match Number::Int(start).compare(limit) {
        Some(order) => order == step.cmp(&0),
        None => step > 0,
    };
    let left = (start.abs_diff(last) / step.unsigned_abs()) as i64;
    Loop {
        is_empty,
        first: Value::Int(start),
        index: start,
        limit: last,
        left,
        step,
        bound: NOT_A_FLOAT_LOOP,
    }
}
