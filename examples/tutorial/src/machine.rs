use std::io::Write;
use std::rc::Rc;
use std::{fmt, mem};

use vm_core::{Entry, Error, ErrorKind, FiberOwner, HostContext, Trap};

vm_macros::machine!("opcodes.toml");

#[derive(Default)]
pub struct World {
    /// The self-test's host has none.
    pub stdout: Option<Box<dyn Write>>,
    pub literals: Vec<Value>,
}

impl Host for World {
    fn print(cx: &mut HostContext<Mini>, value: Value) -> Result<Value, Error> {
        if let Some(stdout) = &mut cx.host_mut().stdout {
            writeln!(stdout, "{value}").map_err(Error::host)?;
        }
        Ok(value)
    }

    fn literal(cx: &mut HostContext<Mini>, index: usize) -> Result<Value, Error> {
        let literal = cx.host().literals.get(index).cloned();
        literal.ok_or_else(|| Error::invalid("no such literal"))
    }

    fn generator(cx: &mut HostContext<Mini>, body: Value) -> Result<Value, Error> {
        let body = match body {
            Value::Closure(it) if cx.signature(it.entry)?.params().is_empty() => it,
            _ => return Err(Trap::message("not a function without parameters").into()),
        };
        let fiber = cx.spawn_with_env(body.entry, body.captured.clone())?;
        Ok(Value::Generator(cx.own_fiber(fiber)))
    }

    /// A program catches any error as its message, except a failure to print.
    fn to_exception(_: &mut HostContext<Mini>, error: &Error) -> Option<Value> {
        (error.kind() != ErrorKind::Host).then(|| Value::Text(Rc::new(error.to_string())))
    }
}

pub struct Pair {
    pub first: Value,
    pub rest: Value,
}

pub struct Closure {
    pub entry: Entry,
    /// A list of the variables that it uses.
    pub captured: Value,
}

impl Pair {
    fn take(&mut self) -> [Value; 2] {
        [&mut self.first, &mut self.rest].map(|part| mem::replace(part, Value::Empty))
    }
}

impl Drop for Pair {
    fn drop(&mut self) {
        let mut parts = Vec::from(self.take());
        while let Some(part) = parts.pop() {
            match part {
                Value::List(it) => parts.extend(Rc::into_inner(it).iter_mut().flat_map(Pair::take)),
                Value::Closure(it) => parts.extend(Rc::into_inner(it).map(|it| it.captured)),
                _ => {}
            }
        }
    }
}

/// The precision says how many levels of lists to show.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self, f.precision().unwrap_or(16).checked_sub(1)) {
            (Value::Number(n), _) => write!(f, "{n}"),
            (Value::Text(text), _) => f.write_str(text),
            (Value::Closure(_), _) => f.write_str("<function>"),
            (Value::Generator(_), _) => f.write_str("<generator>"),
            (Value::Empty, _) => f.write_str("()"),
            (Value::List(_), None) => f.write_str("(...)"),
            (Value::List(_), Some(levels)) => {
                let (mut list, mut before) = (self, '(');
                while let Value::List(pair) = list {
                    write!(f, "{before}{:.levels$}", pair.first)?;
                    (list, before) = (&pair.rest, ' ');
                }
                f.write_str(")")
            }
        }
    }
}
