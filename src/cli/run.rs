//! `opforge run`, and the part of it that `opforge profile` shares.

use std::ffi::OsString;
use std::path::Path;
use std::{env, mem};

use opforge::wasi::SendWasi;
use opforge::{
    Error, Extern, ExternRef, Func, Instance, Module, SendLinker, Store, Value, ValueType,
};

use super::input;
use super::options::{EngineOptions, LimitOptions, StandardOption};
use super::report::{Failure, eprint, print};
use super::threads::{self, NewStore};

#[derive(clap::Args)]
pub struct Run {
    #[command(flatten)]
    program: Program,
    /// Print what the engine did to standard error
    #[arg(long)]
    stats: bool,
    /// Like --stats, and count dispatches and predictions too, which is slower
    #[arg(long)]
    count_dispatches: bool,
    /// Print each instruction and its stack to standard error
    #[arg(long)]
    trace: bool,
    /// Write /tmp/perf-PID.map, so that perf can name guest functions
    #[arg(long)]
    perf_map: bool,
    #[command(flatten)]
    engine: EngineOptions,
    #[command(flatten)]
    limits: LimitOptions,
}

impl Run {
    pub fn execute(self) -> Result<(), Failure> {
        let module = self.program.load()?;
        let config = self
            .engine
            .config()
            .trace(self.trace)
            .perf_map(self.perf_map);
        let config = config.count_dispatches(self.count_dispatches);
        let new_store = move || self.limits.store(config.clone());
        let mut store = new_store()?;
        let outcome = self.program.run(&mut store, &module, Box::new(new_store));
        if self.stats || self.count_dispatches || self.engine.report_exits {
            eprint(format_args!("{}\n", store.stats()));
        }
        // The process ends here, which frees a large module far sooner than dropping it does.
        mem::forget((store, module));
        outcome
    }
}

/// A file, what to call in it, and what it may see of the system.
#[derive(clap::Args)]
pub struct Program {
    #[command(flatten)]
    accept: StandardOption,
    /// Call this export with the ARGs, instead of `_start`, and print its results
    #[arg(long, value_name = "NAME")]
    invoke: Option<String>,
    /// Let the guest read and write beneath a directory, under the same or another name
    #[arg(long, value_name = "HOST[::GUEST]")]
    dir: Vec<String>,
    /// Give the guest an environment variable: this value, or else ours
    #[arg(long, value_name = "NAME[=VALUE]")]
    env: Vec<String>,
    /// The program, or `-` for standard input, and its arguments. Every word after FILE goes to the guest
    #[arg(required = true, trailing_var_arg = true, num_args = 1.., value_names = ["FILE", "ARG"])]
    command: Vec<OsString>,
}

impl Program {
    fn file(&self) -> &Path {
        self.command[0].as_ref()
    }

    pub fn load(&self) -> Result<Module, Error> {
        input::load_module(self.file(), self.accept.standard)
    }

    /// `new_store` is for any threads that it starts.
    pub fn run(
        &self,
        store: &mut Store,
        module: &Module,
        new_store: NewStore,
    ) -> Result<(), Failure> {
        let words = self.command[1..].iter().map(|word| {
            word.to_str()
                .ok_or_else(|| Failure::Usage(format!("the argument {word:?} is not UTF-8")))
        });
        let words: Vec<_> = words.collect::<Result<_, _>>()?;
        let mut linker = SendLinker::new();
        self.system(&words)?.define(&mut linker);
        let instance = threads::instantiate(store, module, linker, new_store)?;

        let (name, function) = match &self.invoke {
            Some(name) => (
                name.as_str(),
                instance
                    .func(name)
                    .map_err(|error| with_functions(&error, &instance))?,
            ),
            None => match ["_start", "main"]
                .into_iter()
                .find_map(|name| Some((name, instance.func(name).ok()?)))
            {
                Some(found) => found,
                None if module.has_start() => return Ok(()),
                None => {
                    let error = Error::invalid(
                        "the module has no `_start` or `main`, so --invoke must name a function",
                    );
                    return Err(with_functions(&error, &instance));
                }
            },
        };
        let ty = function.ty(store)?;
        let is_command = self.invoke.is_none() && ty.params().is_empty();
        let arguments = if is_command {
            Vec::new()
        } else {
            arguments(store, function, name, &words)?
        };

        // A WASI reactor sets itself up in this, before any other call.
        if let Some(initialize) = instance
            .func("_initialize")
            .ok()
            .filter(|&found| found != function)
        {
            store.call::<(), ()>(initialize, ())?;
        }
        let results = store.call_values(function, &arguments)?;
        results
            .iter()
            .try_for_each(|result| print(format_args!("{result}\n")))
    }

    fn system(&self, words: &[&str]) -> Result<SendWasi, Failure> {
        let mut wasi = SendWasi::new();
        wasi.arg(&self.file().to_string_lossy());
        for word in words {
            wasi.arg(word);
        }
        for variable in &self.env {
            if let Some((name, value)) = variable.split_once('=') {
                wasi.env(name, value);
            } else if let Some(value) = env::var_os(variable) {
                let not_text = || Failure::Usage(format!("the variable {variable:?} is not UTF-8"));
                wasi.env(variable, value.to_str().ok_or_else(not_text)?);
            }
        }
        for dir in &self.dir {
            let (host, guest) = dir.split_once("::").unwrap_or((dir, dir));
            wasi.dir(host.as_ref(), guest)
                .map_err(|error| Failure::io(host.as_ref(), &error))?;
        }
        Ok(wasi)
    }
}

/// `error`, followed by some of the functions that the user could have meant.
fn with_functions(error: &Error, instance: &Instance) -> Failure {
    const SHOWN: usize = 12;
    let functions = instance
        .exports()
        .filter(|(_, item)| matches!(item, Extern::Func(_)));
    let mut names: Vec<_> = functions
        .map(|(name, _)| format!("{name:?}"))
        .take(SHOWN + 1)
        .collect();
    if let Some(more) = names.get_mut(SHOWN) {
        *more = "and more".to_owned();
    }
    let names = if names.is_empty() {
        "none".to_owned()
    } else {
        names.join(", ")
    };
    Error::invalid(format!("{error} (it has {names})")).into()
}

fn arguments(
    store: &Store,
    function: Func,
    name: &str,
    words: &[&str],
) -> Result<Vec<Value>, Failure> {
    let ty = function.ty(store)?;
    if words.len() != ty.params().len() {
        let (wanted, given) = (ty.params().len(), words.len());
        let message = format!(
            "{name:?} has the type {ty}, so it takes {wanted} arguments after the file, not {given}"
        );
        return Err(Failure::Usage(message));
    }
    let parse = |(&word, &ty)| {
        value(word, ty).ok_or_else(|| Failure::Usage(format!("{word:?} is not a valid {ty}")))
    };
    words.iter().zip(ty.params()).map(parse).collect()
}

fn value(word: &str, ty: ValueType) -> Option<Value> {
    match ty {
        ValueType::I32 => integer(word, 32).map(|bits| Value::I32(bits as i32)),
        ValueType::I64 => integer(word, 64).map(|bits| Value::I64(bits as i64)),
        ValueType::F32 => word.parse().ok().map(Value::F32),
        ValueType::F64 => word.parse().ok().map(Value::F64),
        ValueType::V128 => u128::from_str_radix(word.strip_prefix("0x")?, 16)
            .ok()
            .map(Value::V128),
        _ if word == "null" => Some(Value::default_of(ty)),
        ValueType::ExternRef => word
            .parse()
            .ok()
            .map(|id| Value::ExternRef(ExternRef::new(id))),
        _ => None,
    }
}

/// Decimal or `0x` hexadecimal, which fits `bits` either signed or unsigned.
fn integer(word: &str, bits: u32) -> Option<i128> {
    let (sign, magnitude) = word
        .strip_prefix('-')
        .map_or((1, word), |magnitude| (-1, magnitude));
    let (radix, digits) = magnitude
        .strip_prefix("0x")
        .map_or((10, magnitude), |digits| (16, digits));
    let value = sign * i128::from(u64::from_str_radix(digits, radix).ok()?);
    (-(1 << (bits - 1))..1 << bits)
        .contains(&value)
        .then_some(value)
}
