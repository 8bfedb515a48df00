//! `debug.getinfo`

use super::{locals, subject};
use crate::heap::object::Closure;
use crate::heap::table::Table;
use crate::heap::value::{Gc, Value};
use crate::library::set_text;
use crate::runtime::frames::{self, Frame};
use crate::runtime::native::{Call, Reply};
use crate::runtime::{Result, fail, link, names};
use crate::syntax::ast::short_name;

pub fn getinfo(call: &mut Call) -> Result<Reply> {
    let (thread, at) = subject(call);
    let options = call.bytes_or(at + 1, "flnSrtu")?;
    call.require(!options.starts_with(b">"), at + 1, "invalid option '>'")?;
    let (function, frame) = match call.arg(at).as_function() {
        Some(function) => (function, None),
        None => {
            let frame = usize::try_from(call.int(at)?)
                .ok()
                .and_then(|level| frames::at_level(call.cx, thread, level));
            let Some(function) = frame.as_ref().and_then(|frame| frame.function(call.cx)) else {
                return call.give(Value::Nil);
            };
            (function, frame)
        }
    };
    let info = call.state().heap.table(0, 0)?;
    for &option in options {
        for (name, value) in describe(call, info, option, function, frame.as_ref())?
            .ok_or_else(|| call.bad(at + 1, "invalid option"))?
        {
            info.set_named(&mut call.state().heap, name, value)?;
        }
    }
    call.give(info)
}

/// The fields for an option, if it is one. Those that are text go straight into `info`.
fn describe(
    call: &mut Call,
    info: Gc<Table>,
    option: u8,
    closure: Gc<Closure>,
    frame: Option<&Frame>,
) -> Result<Option<Vec<(&'static str, Value)>>> {
    let prototype = closure.prototype();
    let (script, line) = (prototype.script(), |line: Option<u32>| {
        Value::Int(line.map_or(-1, i64::from))
    });
    let function = script.map(|script| script.1);
    Ok(Some(match option {
        b'f' => vec![("func", closure.into())],
        b'l' => vec![(
            "currentline",
            line(frame.and_then(|frame| frame.place.line())),
        )],
        b'L' => vec![("activelines", active_lines(call, closure)?.into())],
        b'n' => {
            let name = frame.and_then(|frame| names::of_call(call.cx, frame));
            set_text(
                call.state(),
                info,
                "namewhat",
                name.as_ref().map_or("", |name| name.kind),
            )?;
            vec![(
                "name",
                name.map(|name| call.state().string(name.name))
                    .transpose()?
                    .into(),
            )]
        }
        b'r' => {
            let transferred = frame.map_or(0..0, |frame| locals::transferred(call.cx, frame));
            vec![
                ("ftransfer", transferred.start.into()),
                ("ntransfer", transferred.len().into()),
            ]
        }
        b'S' => {
            let source = script.map_or(&b"=[C]"[..], |(chunk, _)| &chunk.name);
            set_text(call.state(), info, "source", source)?;
            set_text(call.state(), info, "short_src", short_name(source))?;
            set_text(
                call.state(),
                info,
                "what",
                function.map_or("C", |function| {
                    if function.first_line == 0 {
                        "main"
                    } else {
                        "Lua"
                    }
                }),
            )?;
            let last = function.map(|function| {
                if function.first_line == 0 {
                    0
                } else {
                    function.last_line
                }
            });
            vec![
                (
                    "linedefined",
                    line(function.map(|function| function.first_line)),
                ),
                ("lastlinedefined", line(last)),
            ]
        }
        b't' => vec![(
            "istailcall",
            frame
                .is_some_and(|frame| frame.is_tail_call(call.cx))
                .into(),
        )],
        b'u' => vec![
            ("nups", closure.cells().len().into()),
            (
                "nparams",
                function
                    .map_or(0, |function| i64::from(function.parameters))
                    .into(),
            ),
            (
                "isvararg",
                function.is_none_or(|function| function.is_vararg).into(),
            ),
        ],
        _ => return Ok(None),
    }))
}

fn active_lines(call: &mut Call, closure: Gc<Closure>) -> Result<Option<Gc<Table>>> {
    let prototype = closure.prototype();
    let Some((chunk, function)) = prototype.script() else {
        return Ok(None);
    };
    let (is_stripped, lines) = (chunk.is_stripped, call.state().heap.table(0, 0)?);
    link::in_window(call.cx, closure, function.parameters as usize)?;
    for site in closure.prototype().versions[0]
        .sites
        .all
        .iter()
        .filter(|site| site.line != 0 && !is_stripped)
    {
        lines
            .set_int(&mut call.state().heap, site.line.into(), Value::True)
            .map_err(|refusal| fail::refused(call.cx, refusal))?;
    }
    Ok(Some(lines))
}
