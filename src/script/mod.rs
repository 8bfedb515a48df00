//! Runs `.wast` scripts, the form of WebAssembly's specification tests.
//!
//! ```
//! let script = r#"
//!     (module (func (export "one") (result i32) (i32.const 1)))
//!     (assert_return (invoke "one") (i32.const 1))
//!     (assert_return (invoke "one") (i32.const 2))"#;
//! let report = opforge::script::run(script.as_bytes(), &opforge::Config::new())?;
//! assert_eq!(report.passed, 2);
//! assert_eq!(report.failures, ["4:6: expected (i32 2), but got (i32 1)"]);
//! # Ok::<(), opforge::Error>(())
//! ```

mod spectest;
mod values;

use std::collections::HashMap;
use std::path::Path;

use wast::token::Id;
use wast::{QuoteWat, QuoteWatTest, Wast, WastDirective, WastExecute, WastInvoke, Wat};

use crate::{Config, Error, ErrorKind, Instance, Linker, Module, Standard, Store, Value, text};

/// How a script went. No directive is skipped: one that is not understood is a failure.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// The number of directives that held.
    pub passed: usize,
    /// One line for each of the others: `LINE:COLUMN: what happened`.
    pub failures: Vec<String>,
}

/// Runs every directive of a script for WebAssembly 2.0 in a new store, which offers the
/// `spectest` module.
///
/// # Errors
///
/// If the script doesn't parse, or the engine can't run here.
pub fn run(script: &[u8], config: &Config) -> Result<Report, Error> {
    run_with_standard(script, config, Standard::V2)
}

/// As [`run`], for any version of WebAssembly.
///
/// # Errors
///
/// As for [`run`].
pub fn run_with_standard(
    script: &[u8],
    config: &Config,
    standard: Standard,
) -> Result<Report, Error> {
    let source = text::decode(script)?;
    let tokens = text::tokenize(source).map_err(|error| text::located(source, &error))?;
    let script: Wast<'_> =
        wast::parser::parse(&tokens).map_err(|error| text::located(source, &error))?;

    let mut store = Store::new(config)?;
    let linker = spectest::linker(&mut store, standard)?;
    let mut runner = Runner {
        standard,
        store,
        linker,
        current: None,
        named: HashMap::new(),
        last_definition: None,
        definitions: HashMap::new(),
    };
    let mut report = Report::default();
    let mut cursor = text::Cursor::new(source);
    for directive in script.directives {
        let span = directive.span();
        match runner.run_directive(directive) {
            Ok(()) => report.passed += 1,
            Err(error) => report
                .failures
                .push(format!("{}: {error}", cursor.advance(span))),
        }
    }
    Ok(report)
}

/// Runs the script in a file.
///
/// # Errors
///
/// As for [`run`], with a message that starts with the path.
pub fn run_file(path: impl AsRef<Path>, config: &Config) -> Result<Report, Error> {
    run_file_with_standard(path, config, Standard::V2)
}

/// As [`run_file`], for any version of WebAssembly.
///
/// # Errors
///
/// As for [`run_file`].
pub fn run_file_with_standard(
    path: impl AsRef<Path>,
    config: &Config,
    standard: Standard,
) -> Result<Report, Error> {
    text::with_file(path.as_ref(), |script| {
        run_with_standard(&script, config, standard)
    })
}

struct Runner {
    standard: Standard,
    store: Store,
    linker: Linker,
    current: Option<Instance>,
    named: HashMap<String, Instance>,
    last_definition: Option<Module>,
    definitions: HashMap<String, Module>,
}

impl Runner {
    fn run_directive(&mut self, directive: WastDirective<'_>) -> Result<(), Error> {
        match directive {
            WastDirective::Module(module) => {
                // After a failure, what follows must not run on the module before.
                self.current = None;
                let name = module.name();
                let module = self.define(module)?;
                self.make_current(name, &module)
            }
            WastDirective::Register { name, module, .. } => {
                let instance = self.instance(module)?;
                self.linker.instance(name, &instance);
                Ok(())
            }
            WastDirective::Invoke(call) => self.invoke(&call).map(drop),
            WastDirective::AssertReturn { exec, results, .. } => {
                let found = self.execute(exec)?;
                values::check(&self.store, &found, &results)
            }
            WastDirective::AssertTrap { exec, message, .. } => {
                expect_error(self.execute(exec), ErrorKind::Trap, message)
            }
            WastDirective::AssertExhaustion { call, message, .. } => {
                expect_error(self.invoke(&call), ErrorKind::Trap, message)
            }
            WastDirective::AssertUnlinkable {
                module, message, ..
            } => expect_error(
                self.instantiate(QuoteWat::Wat(module)),
                ErrorKind::Link,
                message,
            ),
            // The wording of these is the reference interpreter's own, and no parser keeps to it.
            WastDirective::AssertMalformed {
                module, message, ..
            }
            | WastDirective::AssertInvalid {
                module, message, ..
            } => match load(module, self.standard) {
                Ok(_) => Err(Error::invalid(format!(
                    "expected {message:?}, but the module was accepted"
                ))),
                Err(_) => Ok(()),
            },
            _ if self.standard == Standard::V2 => Err(Error::invalid(
                "this directive is not part of WebAssembly 2.0",
            )),
            WastDirective::AssertException { exec, .. } => expect_error(
                self.execute(exec),
                ErrorKind::Exception,
                "uncaught exception",
            ),
            WastDirective::ModuleDefinition(module) => self.define(module).map(drop),
            WastDirective::ModuleInstance {
                instance, module, ..
            } => {
                self.current = None;
                let module = match module {
                    Some(name) => self.definitions.get(name.name()),
                    None => self.last_definition.as_ref(),
                };
                let module = module.ok_or_else(|| Error::invalid("the module is not defined"))?;
                self.make_current(instance, &module.clone())
            }
            _ => Err(Error::invalid(
                "this directive is not part of WebAssembly 3.0",
            )),
        }
    }

    fn define(&mut self, module: QuoteWat<'_>) -> Result<Module, Error> {
        self.last_definition = None;
        let name = module.name();
        let module = load(module, self.standard)?;
        if let Some(name) = name {
            self.definitions
                .insert(name.name().to_owned(), module.clone());
        }
        Ok(self.last_definition.insert(module).clone())
    }

    fn make_current(&mut self, name: Option<Id<'_>>, module: &Module) -> Result<(), Error> {
        let instance = self.linker.instantiate(&mut self.store, module)?;
        if let Some(name) = name {
            self.named.insert(name.name().to_owned(), instance.clone());
        }
        self.current = Some(instance);
        Ok(())
    }

    fn instantiate(&mut self, module: QuoteWat<'_>) -> Result<Instance, Error> {
        self.linker
            .instantiate(&mut self.store, &load(module, self.standard)?)
    }

    fn instance(&self, name: Option<Id<'_>>) -> Result<Instance, Error> {
        let found = match name {
            Some(name) => self.named.get(name.name()),
            None => self.current.as_ref(),
        };
        found
            .cloned()
            .ok_or_else(|| Error::invalid("the module has not been instantiated"))
    }

    fn execute(&mut self, action: WastExecute<'_>) -> Result<Vec<Value>, Error> {
        match action {
            WastExecute::Invoke(call) => self.invoke(&call),
            WastExecute::Wat(module) => self.instantiate(QuoteWat::Wat(module)).map(|_| Vec::new()),
            WastExecute::Get { module, global, .. } => Ok(vec![
                self.instance(module)?.global(global)?.get(&self.store)?,
            ]),
        }
    }

    fn invoke(&mut self, call: &WastInvoke<'_>) -> Result<Vec<Value>, Error> {
        let function = self.instance(call.module)?.func(call.name)?;
        let ty = function.ty(&self.store)?;
        let argument =
            |(position, argument)| values::argument(argument, ty.params().get(position).copied());
        let arguments: Vec<_> = call
            .args
            .iter()
            .enumerate()
            .map(argument)
            .collect::<Result<_, _>>()?;
        self.store.call_values(function, &arguments)
    }
}

fn load(mut module: QuoteWat<'_>, standard: Standard) -> Result<Module, Error> {
    if let QuoteWat::Wat(Wat::Component(_)) | QuoteWat::QuoteComponent(..) = module {
        return Err(Error::invalid(
            "the component model proposal is not supported",
        ));
    }
    match module
        .to_test()
        .map_err(|error| Error::invalid(text::one_line(&error.message())))?
    {
        QuoteWatTest::Binary(bytes) => Module::from_binary(bytes, standard),
        QuoteWatTest::Text(source) => {
            Module::from_binary(text::to_binary(text::decode(&source)?)?, standard)
        }
    }
}

/// Either message may go on where the other stops, as in "uninitialized element 7".
fn expect_error<T>(
    outcome: Result<T, Error>,
    kind: ErrorKind,
    expected: &str,
) -> Result<(), Error> {
    let Err(error) = outcome else {
        return Err(Error::invalid(format!(
            "expected {expected:?}, but it succeeded"
        )));
    };
    let found = error.to_string();
    if error.kind() == kind && (found.starts_with(expected) || expected.starts_with(&found)) {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "expected {expected:?}, but got {found:?}"
    )))
}
