//! Lua for an editor's debugger. Nothing here allocates in the heap, or runs a metamethod.

use std::path::{Path, PathBuf};

use vm_core::debug::{Language, Scopes, Variables};
use vm_core::{BacktraceFrame, Entry, Local};

use crate::heap::table::Table;
use crate::heap::value::{Gc, Value};
use crate::library::io::path_of;
use crate::machine::Machine;
use crate::runtime::frames::{self, Frame, Place};
use crate::runtime::{Cx, names};

/// The most of a string that is shown.
const MOST_BYTES: usize = 1000;

pub struct Debugger;

fn lossy(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into()
}

/// Where a call stands, if its function is a script's and not the library's.
fn place_in_script(cx: &Cx, function: Entry, site: u32) -> Option<Place> {
    let code = cx.host().codes.get(function)?;
    let is_own = matches!(code, frames::Code::Compiled(prototype, _) if prototype.native.is_none());
    is_own.then(|| Place {
        code: code.clone(),
        site: site as usize,
    })
}

impl Debugger {
    fn fields(&self, cx: &Cx, table: Gc<Table>, most: usize) -> Variables<Value> {
        let name = |key: Value| match key.as_string() {
            Some(name) => lossy(name.bytes()),
            None => format!("[{}]", self.show(cx, &key)),
        };
        let fields = table.pairs().map(|(key, value)| (name(key), value));
        let metatable = table
            .metatable()
            .map(|it| ("(metatable)".into(), it.into()));
        fields.chain(metatable).take(most).collect()
    }
}

impl Language<Machine> for Debugger {
    type Value = Value;

    fn scopes(&self, cx: &Cx, call: &BacktraceFrame, level: usize) -> Scopes<Value> {
        let globals = ("Globals", self.fields(cx, cx.host().globals, usize::MAX));
        let place = place_in_script(cx, call.entry(), call.source_offset());
        let Some(frame) = place.map(|place| Frame {
            fiber: None,
            depth: level,
            place,
            caller: None,
            is_hooked: false,
        }) else {
            return vec![globals];
        };
        let locals = super::locals::values(cx, &frame).filter(|(name, _)| !name.starts_with(b"("));
        let (script, closure) = (frame.place.script(), frame.function(cx));
        let upvalues =
            script
                .zip(closure)
                .into_iter()
                .flat_map(|((chunk, function, _), closure)| {
                    let all = function.upvalues.iter().enumerate();
                    all.map(move |(index, upvalue)| {
                        (lossy(chunk.text(upvalue.name)), closure.upvalue(index))
                    })
                });
        vec![
            (
                "Locals",
                locals.map(|(name, value)| (lossy(name), value)).collect(),
            ),
            (
                "Upvalues",
                upvalues.filter(|(name, _)| name != "_ENV").collect(),
            ),
            globals,
        ]
    }

    fn show(&self, cx: &Cx, value: &Value) -> String {
        let mut text = Vec::new();
        match (value, value.as_string()) {
            (_, Some(string)) => {
                let (start, rest) = string
                    .bytes()
                    .split_at(string.bytes().len().min(MOST_BYTES));
                format!(
                    "{:?}{}",
                    lossy(start),
                    if rest.is_empty() { "" } else { "..." }
                )
            }
            _ if value.write_text(&mut text) => lossy(&text),
            (Value::Nil, _) => "nil".into(),
            (Value::True | Value::False, _) => value.is_truthy().to_string(),
            _ => format!(
                "{}: {:#x}",
                cx.host().type_of(*value),
                value.pointer().unwrap_or(0)
            ),
        }
    }

    fn parts(&self, cx: &Cx, value: &Value, most: usize) -> Variables<Value> {
        value
            .as_table()
            .map(|table| self.fields(cx, table, most))
            .unwrap_or_default()
    }

    fn name(&self, cx: &Cx, call: &BacktraceFrame, level: usize) -> Option<String> {
        let place_of = |call: &BacktraceFrame| {
            let code = cx.host().codes.get(call.entry())?.clone();
            Some(Place {
                code,
                site: call.source_offset() as usize,
            })
        };
        let place = place_of(call).filter(|place| !place.is_hidden())?;
        let caller = cx
            .frame(None, level + 1)
            .ok()
            .flatten()
            .and_then(|it| place_of(it.place()));
        let frame = Frame {
            fiber: None,
            depth: level,
            place,
            caller,
            is_hooked: false,
        };
        let function = cx
            .local::<Value>(None, level, Local::new(0))
            .ok()
            .and_then(Value::as_function);
        let native = function
            .and_then(|it| it.prototype().native)
            .map(|native| native.name);
        match (names::of_call(cx, &frame), native, frame.place.script()) {
            (Some(called), ..) => Some(called.name),
            (_, Some(name), _) => (name != "?").then(|| name.into()),
            (.., Some((_, function, _))) if function.first_line != 0 => {
                Some(format!("function at line {}", function.first_line))
            }
            _ => Some("main chunk".into()),
        }
    }

    fn line(&self, cx: &Cx, function: Entry, site: u32) -> Option<u32> {
        place_in_script(cx, function, site)?
            .site()
            .map(|site| site.line)
            .filter(|&line| line != 0)
    }

    fn source(&self, cx: &Cx, function: Entry, _: &Path) -> Option<PathBuf> {
        let place = place_in_script(cx, function, 0)?;
        Some(path_of(place.script()?.0.name.strip_prefix(b"@")?).into())
    }

    fn is_loaded_ahead(&self) -> bool {
        false
    }
}
