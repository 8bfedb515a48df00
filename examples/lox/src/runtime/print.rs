//! Values as `print` shows them.

use std::io::{self, Write};

use hashbrown::DefaultHashBuilder;
use indexmap::IndexSet;

use super::Runtime;
use super::object::{BoundMethod, Class, Closure, Instance};
use super::shapes::Shapes;
use super::value::{self, Value};

impl Runtime {
    pub(super) fn print_bytes(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.output.write_all(bytes)?;
        self.output.write_all(b"\n")
    }

    /// # Safety
    ///
    /// `value` is live, and not a string.
    pub(super) unsafe fn print_line(&mut self, value: Value) -> io::Result<()> {
        // SAFETY: the caller's promise.
        unsafe { line(&mut self.output, &self.shapes, &self.names, value) }
    }
}

/// # Safety
///
/// As for `Runtime::print_line`.
pub unsafe fn line(
    output: &mut impl Write,
    shapes: &Shapes,
    names: &IndexSet<Box<str>, DefaultHashBuilder>,
    value: Value,
) -> io::Result<()> {
    if let Some(number) = value.as_number() {
        return print_number(output, number);
    }
    // SAFETY: a live value's tag gives the type of its object.
    let (before, name, after) = unsafe {
        match value.tag() {
            value::BOUND_METHOD => {
                return line(
                    output,
                    shapes,
                    names,
                    (*value.address::<BoundMethod>()).method,
                );
            }
            value::CLOSURE => ("<fn ", (*value.address::<Closure>()).name, ">"),
            value::CLASS => ("", (*value.address::<Class>()).name, ""),
            value::INSTANCE => (
                "",
                (*shapes.get((*value.address::<Instance>()).shape).class).name,
                " instance",
            ),
            _ => {
                return output.write_all(match value {
                    Value::NIL => b"nil\n",
                    Value::TRUE => b"true\n",
                    Value::FALSE => b"false\n",
                    _ => b"<native fn>\n",
                });
            }
        }
    };
    writeln!(output, "{before}{}{after}", names[name as usize])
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
