//! `load`, `loadfile` and `dofile`.

use std::io::Read;

use super::io::{describe, path_of};
use crate::heap::OutOfMemory;
use crate::heap::value::Value;
use crate::runtime::load::{self, Loaded};
use crate::runtime::native::{Call, Native, Reply};
use crate::runtime::{Result, call, fail, text};

pub static FUNCTIONS: &[Native] = &[Native::new("load", load)];

pub static FILE_FUNCTIONS: &[Native] = &[
    Native::new("loadfile", loadfile),
    Native::new("dofile", load_or_raise).with_script(0, "(name) return rust(name)() end"),
];

fn give_loaded(call: &mut Call, loaded: Loaded) -> Result<Reply> {
    match loaded {
        Ok(function) => call.give(function),
        Err(message) => call.give_failure(message),
    }
}

fn environment(call: &mut Call, position: usize) -> Value {
    call.args
        .get(position - 1)
        .copied()
        .unwrap_or(call.state().globals.into())
}

fn load(call: &mut Call) -> Result<Reply> {
    let (mode, env) = (call.bytes_or(3, "bt")?, environment(call, 4));
    let mut pieces = Vec::new();
    let (source, name) = if matches!(call.arg(1), Value::Str(_) | Value::Int(_) | Value::Float(_)) {
        let source = call.bytes(1)?;
        (source, call.optional(2, Call::bytes)?.unwrap_or(source))
    } else {
        let (name, reader) = (call.bytes_or(2, "=(load)")?, call.closure(1)?.into());
        let read = call::protected(call.cx, Value::Nil, |cx| {
            loop {
                let piece = call::call(cx, reader, &[])?;
                let len = pieces.len();
                call::holding(cx, &[piece], |cx| {
                    text::grow(
                        cx,
                        &mut pieces,
                        piece.as_string().map_or(0, |text| text.bytes().len()),
                    )
                })?;
                if !piece.is_nil() && !piece.write_text(&mut pieces) {
                    return Err(fail::at_level(
                        cx,
                        1,
                        "reader function must return a string",
                    ));
                } else if pieces.len() == len {
                    return Ok(());
                }
            }
        })?;
        if let Err(problem) = read {
            return call.give_all(&[Value::Nil, problem]);
        }
        (&pieces[..], name)
    };
    let loaded = match load::load(call.cx, source, name, mode, env) {
        Err(error) if error.downcast_ref::<OutOfMemory>().is_some() => {
            Err(error.to_string().into())
        }
        outcome => outcome?,
    };
    give_loaded(call, loaded)
}

/// Without a name it loads the standard input.
pub fn load_file(call: &mut Call, name: Option<&[u8]>, mode: &[u8], env: Value) -> Result<Loaded> {
    let (mut contents, shown) = (Vec::new(), name.unwrap_or(b"stdin"));
    let read = match name.map(|name| std::fs::File::open(path_of(name))) {
        Some(Ok(mut file)) => file
            .read_to_end(&mut contents)
            .map_err(|error| ("read", error)),
        Some(Err(error)) => Err(("open", error)),
        None => std::io::stdin()
            .read_to_end(&mut contents)
            .map_err(|error| ("read", error)),
    };
    if let Err((action, error)) = read {
        return Ok(Err([
            format!("cannot {action} ").as_bytes(),
            shown,
            b": ",
            describe(&error).as_bytes(),
        ]
        .concat()));
    }
    let chunk_name = [if name.is_some() { b"@" } else { b"=" }, shown].concat();
    load::load(
        call.cx,
        load::chunk_of_file(&contents),
        &chunk_name,
        mode,
        env,
    )
}

fn loadfile(call: &mut Call) -> Result<Reply> {
    let (name, mode, env) = (
        call.optional(1, Call::bytes)?,
        call.bytes_or(2, "bt")?,
        environment(call, 3),
    );
    let loaded = load_file(call, name, mode, env)?;
    give_loaded(call, loaded)
}

fn load_or_raise(call: &mut Call) -> Result<Reply> {
    let (name, env) = (call.optional(1, Call::bytes)?, call.state().globals.into());
    let function =
        load_file(call, name, b"bt", env)?.map_err(|message| fail::plain(call.cx, message))?;
    call.give(function)
}
