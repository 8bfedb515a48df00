//! Values as `print` shows them.

use std::io::{self, Write};

use super::object::{BoundMethod, Class, Closure, Instance};
use super::value::{self, Value};
use super::{Runtime, text};

impl Runtime {
    /// # Safety
    ///
    /// `value` is live.
    pub(super) unsafe fn print_line(&mut self, value: Value) -> io::Result<()> {
        if let Some(number) = value.as_number() {
            return print_number(&mut self.output, number);
        }
        let class_name = |shape| self.classes.definition(shape).name;
        // SAFETY: a live value's tag gives the type of its object.
        let (before, name, after) = unsafe {
            match value.tag() {
                value::STRING => {
                    self.output
                        .write_all(text::bytes(&mut self.heap, value.address()))?;
                    return self.output.write_all(b"\n");
                }
                value::BOUND_METHOD => {
                    return self.print_line((*value.address::<BoundMethod>()).method);
                }
                value::CLOSURE => ("<fn ", (*value.address::<Closure>()).name, ">"),
                value::CLASS => ("", class_name((*value.address::<Class>()).shape), ""),
                value::INSTANCE => (
                    "",
                    class_name((*value.address::<Instance>()).shape),
                    " instance",
                ),
                _ => {
                    return self.output.write_all(match value {
                        Value::NIL => b"nil\n",
                        Value::TRUE => b"true\n",
                        Value::FALSE => b"false\n",
                        _ => b"<native fn>\n",
                    });
                }
            }
        };
        writeln!(self.output, "{before}{}{after}", self.names[name as usize])
    }
}

/// C's `%g`: six significant digits and no trailing zeros. A NaN has no sign, because CPUs
/// disagree on it.
fn print_number(output: &mut impl Write, number: f64) -> io::Result<()> {
    const DIGITS: i32 = 6;
    if number.is_nan() {
        return writeln!(output, "nan");
    }
    let sign = if number.is_sign_negative() { "-" } else { "" };
    let (size, whole) = (number.abs(), number.abs() as u32);
    if f64::from(whole) == size && size < 1e6 {
        return writeln!(output, "{sign}{whole}");
    }
    let scientific = format!("{size:.*e}", DIGITS as usize - 1);
    let Some((mantissa, exponent)) = scientific.split_once('e') else {
        return writeln!(output, "{sign}inf");
    };
    let exponent: i32 = exponent.parse().expect("an exponent is an integer");
    if (-4..DIGITS).contains(&exponent) {
        let fixed = format!("{size:.*}", (DIGITS - 1 - exponent) as usize);
        writeln!(output, "{sign}{}", trim_fraction(&fixed))
    } else {
        writeln!(output, "{sign}{}e{exponent:+03}", trim_fraction(mantissa))
    }
}

fn trim_fraction(digits: &str) -> &str {
    if digits.contains('.') {
        digits.trim_end_matches('0').trim_end_matches('.')
    } else {
        digits
    }
}
