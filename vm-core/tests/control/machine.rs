//! The test machine whose values own. Its host writes down each note and each drop.

#![forbid(unsafe_code)]

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use vm_core::{Config, Entry, Error, HostContext, Instance, Trap, Unit, Vm};

use crate::common::on_every_engine;

vm_macros::machine!("tests/control/control.toml");

#[derive(Debug, Default)]
pub struct Log {
    lines: RefCell<Vec<String>>,
    pub live: Cell<usize>,
}

impl Log {
    /// What has happened since the last call.
    pub fn take(&self) -> String {
        self.lines.take().join(" ")
    }
}

/// One with a negative number panics when it is dropped.
#[derive(Debug)]
pub struct Object(i32, Rc<Log>);

impl PartialEq for Object {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl Drop for Object {
    fn drop(&mut self) {
        self.1.lines.borrow_mut().push(format!("~{}", self.0));
        self.1.live.update(|live| live - 1);
        assert!(self.0 >= 0, "the destructor panics");
    }
}

#[derive(Default)]
pub struct Runtime {
    pub log: Rc<Log>,
    pub catches_errors: bool,
    /// What `on_throw` calls with each exception.
    pub message_handler: Option<Entry>,
}

impl Runtime {
    pub fn new_object(&self, id: i32) -> Value {
        self.log.live.update(|live| live + 1);
        Value::Object(Rc::new(Object(id, Rc::clone(&self.log))))
    }
}

impl std::fmt::Display for Value {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Nil => f.write_str("nil"),
            Self::Bool(value) => value.fmt(f),
            Self::Int(value) => value.fmt(f),
            Self::Float(value) => write!(f, "{value:?}"),
            Self::Function(_) => f.write_str("function"),
            Self::Text(text) => write!(f, "'{text}'"),
            Self::Object(object) => write!(f, "#{}", object.0),
        }
    }
}

type Context<'a> = HostContext<'a, Control>;

impl Host for Runtime {
    fn add(_: &mut Context, a: Value, b: Value) -> Result<Value, Error> {
        match (a, b) {
            (Value::Text(a), Value::Text(b)) => Ok(Value::Text(Rc::new(format!("{a}{b}")))),
            (Value::Int(a), Value::Int(b)) => Ok(Value::Int(a + b)),
            (_, object @ Value::Object(_)) => Ok(object),
            _ => Err(Trap::message("not addable").into()),
        }
    }

    fn object(cx: &mut Context, id: i32) -> Value {
        cx.host().new_object(id)
    }

    fn note(cx: &mut Context, value: Value) {
        cx.host().log.lines.borrow_mut().push(value.to_string());
    }

    fn reverse(_: &mut Context, values: &mut [Value]) {
        values.reverse();
    }

    fn throw(cx: &mut Context, value: Value) -> Result<std::convert::Infallible, Error> {
        Err(cx.throw(value))
    }

    fn reenter(cx: &mut Context, callee: Entry, argument: Value) -> Result<Value, Error> {
        cx.call(callee, argument)
    }

    fn read(cx: &mut Context, port: i32) -> Result<i32, Error> {
        if port == 0 {
            Ok(100)
        } else {
            Err(cx.suspend())
        }
    }

    fn to_exception(cx: &mut Context, error: &Error) -> Option<Value> {
        cx.host()
            .catches_errors
            .then(|| Value::Text(Rc::new(error.to_string())))
    }

    fn on_throw(cx: &mut Context, exception: Value) -> Value {
        match cx.host().message_handler {
            Some(handler) => cx.call(handler, exception).unwrap(),
            None => exception,
        }
    }
}

/// A Vm with one unit loaded.
pub struct Program {
    pub vm: Vm<Control>,
    pub instance: Instance,
    pub log: Rc<Log>,
}

/// `|` stands for a line break, and `fn NAME 2 1` for a function of two values that returns one.
pub fn assemble(text: &str) -> Unit<Control> {
    let line = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        ["fn", name, params, results] => {
            let [params, results] =
                [params, results].map(|count| vec!["Value"; count.parse().unwrap()].join(", "));
            format!(".function {name} ({params}) -> ({results})\n")
        }
        _ => format!("{line}\n"),
    };
    Unit::assemble(&text.split(['|', '\n']).map(line).collect::<String>()).unwrap()
}

impl Program {
    pub fn entry(&self, name: &str) -> Entry {
        self.instance.find(name).unwrap()
    }

    pub fn call(&mut self, name: &str, arguments: Vec<Value>) -> Result<Vec<Value>, Error> {
        let entry = self.entry(name);
        self.vm.call(entry, arguments)
    }

    /// What happens in a call to `main`, and then what comes of it.
    pub fn trace(&mut self) -> String {
        let outcome = match self.call("main", Vec::new()) {
            Ok(values) => values
                .iter()
                .map(Value::to_string)
                .collect::<Vec<_>>()
                .join(" "),
            Err(error) => self
                .vm
                .take_exception::<Value>(&error)
                .map_or(error.to_string(), |value| format!("threw {value}")),
        };
        format!("{} => {outcome}", self.log.take()).trim().into()
    }
}

/// Runs a test on every engine, and checks that each object is dropped by the end of it.
pub fn with_config(text: &str, adjust: fn(Config) -> Config, mut test: impl FnMut(&mut Program)) {
    let unit = assemble(text);
    let reread = Unit::<Control>::assemble(&unit.disassemble().unwrap()).unwrap();
    assert_eq!(reread.disassemble().unwrap(), unit.disassemble().unwrap());
    on_every_engine(|config| {
        for config in [config.clone().fold(false), config] {
            let mut vm = Vm::new(Runtime::default(), &adjust(config)).unwrap();
            let (instance, log) = (vm.load(&unit).unwrap(), Rc::clone(&vm.host().log));
            test(&mut Program {
                vm,
                instance,
                log: Rc::clone(&log),
            });
            assert_eq!(log.live.get(), 0);
        }
    });
}

pub fn with(text: &str, test: impl FnMut(&mut Program)) {
    with_config(text, |config| config, test);
}

/// Calls `main` three times, so that each tier has its turn.
#[track_caller]
pub fn check(text: &str, expected: &str) {
    with(text, |program| {
        for _ in 0..3 {
            assert_eq!(program.trace(), expected);
        }
    });
}
