//! `package` and `require`. There are no C modules.

use memchr::memmem;

use super::io::path_of;
use super::loading::load_file;
use super::{register, set_text};
use crate::heap::table::Table;
use crate::heap::value::{Gc, Value};
use crate::runtime::native::{Call, Native, Reply};
use crate::runtime::{Result, State, call, index};

/// The defaults of `path` and `cpath`. On Windows, `!` stands for the folder of the running program.
const PATHS: [&str; 2] = if cfg!(windows) {
    [
        r"!\lua\?.lua;!\lua\?\init.lua;!\?.lua;!\?\init.lua;.\?.lua;.\?\init.lua",
        r"!\?.dll;!\loadall.dll;.\?.dll",
    ]
} else {
    [
        "/usr/local/share/lua/5.4/?.lua;/usr/local/share/lua/5.4/?/init.lua;\
    /usr/local/lib/lua/5.4/?.lua;/usr/local/lib/lua/5.4/?/init.lua;./?.lua;./?/init.lua",
        "/usr/local/lib/lua/5.4/?.so;/usr/local/lib/lua/5.4/loadall.so;./?.so",
    ]
};
const NO_C_MODULES: &str = "dynamic libraries are not supported";

static FUNCTIONS: &[Native] = &[
    Native::new("loadlib", loadlib),
    Native::new("searchpath", searchpath),
];
static REQUIRE: Native = Native::new("require", require).with_upvalues(&["package"]);
static SEARCHERS: [Native; 4] = [
    Native::new("?", search_preload).with_upvalues(&["package"]),
    Native::new("?", search_lua).with_upvalues(&["package"]),
    Native::new("?", |call| search_c(call, false)).with_upvalues(&["package"]),
    Native::new("?", |call| search_c(call, true)).with_upvalues(&["package"]),
];

pub fn open(state: &mut State, module: Gc<Table>) -> Result<()> {
    register(state, module, FUNCTIONS)?;
    let searchers = SEARCHERS
        .iter()
        .map(|native| Ok(state.native(native, &[module.into()])?.into()));
    let searchers: Vec<Value> = searchers.collect::<Result<_>>()?;
    for (name, table) in [
        ("searchers", state.heap.list(&searchers)?),
        ("loaded", state.registered("_LOADED")?),
        ("preload", state.registered("_PRELOAD")?),
    ] {
        module.set_named(&mut state.heap, name, table)?;
    }
    let uses_environment = !state.registry.get(state.string("LUA_NOENV")?).is_truthy();
    for (name, variable, default) in [
        ("path", "LUA_PATH", PATHS[0]),
        ("cpath", "LUA_CPATH", PATHS[1]),
    ] {
        let given = std::env::var_os(format!("{variable}_5_4"))
            .or_else(|| std::env::var_os(variable))
            .filter(|_| uses_environment);
        let mut path = with_default(
            given.as_ref().map_or(b";;", |path| path.as_encoded_bytes()),
            default,
        );
        if cfg!(windows)
            && let Ok(mut folder) = std::env::current_exe()
        {
            folder.pop();
            path = replace(&path, b"!", folder.as_os_str().as_encoded_bytes());
        }
        set_text(state, module, name, path)?;
    }
    set_text(
        state,
        module,
        "config",
        format!("{}\n;\n?\n!\n-\n", std::path::MAIN_SEPARATOR),
    )?;
    let require = state.native(&REQUIRE, &[module.into()])?;
    Ok(state
        .globals
        .set_named(&mut state.heap, "require", require)?)
}

/// The path with the default in place of its first `;;`.
fn with_default(path: &[u8], default: &str) -> Vec<u8> {
    let Some(at) = memmem::find(path, b";;") else {
        return path.into();
    };
    let parts = [&path[..at], default.as_bytes(), &path[at + 2..]];
    parts
        .into_iter()
        .filter(|part| !part.is_empty())
        .collect::<Vec<_>>()
        .join(&b';')
}

fn replace(text: &[u8], old: &[u8], new: &[u8]) -> Vec<u8> {
    let (mut out, mut copied) = (Vec::new(), 0);
    for at in memmem::find_iter(text, old).take_while(|_| !old.is_empty()) {
        out.extend(text[copied..at].iter().chain(new));
        copied = at + old.len();
    }
    [&out, &text[copied..]].concat()
}

/// The first file that can be read, or else a list of those that were tried.
fn search(
    name: &[u8],
    path: &[u8],
    separator: &[u8],
    replacement: &[u8],
) -> std::result::Result<Vec<u8>, Vec<u8>> {
    let path = replace(path, b"?", &replace(name, separator, replacement));
    let found = path
        .split(|&byte| byte == b';')
        .find(|file| std::fs::File::open(path_of(file)).is_ok());
    found.map(Vec::from).ok_or_else(|| {
        [
            b"no file '",
            &replace(&path, b";", b"'\n\tno file '")[..],
            b"'",
        ]
        .concat()
    })
}

fn searchpath(call: &mut Call) -> Result<Reply> {
    let (name, path) = (call.bytes(1)?, call.bytes(2)?);
    match search(
        name,
        path,
        call.bytes_or(3, ".")?,
        call.bytes_or(4, std::path::MAIN_SEPARATOR_STR)?,
    ) {
        Ok(file) => call.give_string(file),
        Err(tried) => call.give_failure(tried),
    }
}

fn loadlib(call: &mut Call) -> Result<Reply> {
    call.bytes(1)?;
    let all = [
        Value::Nil,
        call.state().string(NO_C_MODULES)?,
        call.state().string("absent")?,
    ];
    call.give_all(&all)
}

fn search_in(
    call: &mut Call,
    name: &[u8],
    field: &str,
) -> Result<std::result::Result<Vec<u8>, Vec<u8>>> {
    let path = index::get_named(call.cx, call.function.upvalue(0), field)?.as_string();
    let path = path.ok_or_else(|| call.error(format!("'package.{field}' must be a string")))?;
    Ok(search(
        name,
        path.bytes(),
        b".",
        std::path::MAIN_SEPARATOR_STR.as_bytes(),
    ))
}

fn unloadable(call: &mut Call, name: &[u8], file: &[u8], why: &[u8]) -> vm_core::Error {
    call.error(
        [
            b"error loading module '",
            name,
            b"' from file '",
            file,
            b"':\n\t",
            why,
        ]
        .concat(),
    )
}

fn search_preload(call: &mut Call) -> Result<Reply> {
    let (name, preload) = (call.bytes(1)?, call.state().registered("_PRELOAD")?);
    let Some(loader) = index::get_named(call.cx, preload.into(), name)?.non_nil() else {
        return call.give_string([b"no field package.preload['", name, b"']"].concat());
    };
    let origin = call.state().string(":preload:")?;
    call.give_all(&[loader, origin])
}

fn search_lua(call: &mut Call) -> Result<Reply> {
    let (name, globals) = (call.bytes(1)?, call.state().globals);
    let file = match search_in(call, name, "path")? {
        Ok(file) => file,
        Err(tried) => return call.give_string(tried),
    };
    let loader = load_file(call, Some(&file), b"bt", globals.into())?
        .map_err(|why| unloadable(call, name, &file, &why))?;
    let origin = call.state().string(file)?;
    call.give_all(&[loader.into(), origin])
}

/// It can only say why it fails. `in_root` looks for the library that would hold a submodule.
fn search_c(call: &mut Call, in_root: bool) -> Result<Reply> {
    let name = call.bytes(1)?;
    let Some(end) = (if in_root {
        memchr::memchr(b'.', name)
    } else {
        Some(name.len())
    }) else {
        return call.give_none();
    };
    match search_in(call, &name[..end], "cpath")? {
        Ok(file) => Err(unloadable(call, name, &file, NO_C_MODULES.as_bytes())),
        Err(tried) => call.give_string(tried),
    }
}

/// A module's loader, and the value to give it.
fn find_loader(call: &mut Call, name: Value) -> Result<[Value; 2]> {
    let searchers = index::get_named(call.cx, call.function.upvalue(0), "searchers")?.as_table();
    let searchers = searchers.ok_or_else(|| call.error("'package.searchers' must be a table"))?;
    call.hold(searchers);
    let mut message = [b"module '", call.bytes(1)?, b"' not found:"].concat();
    for searcher in (1..).map_while(|position| searchers.get_int(position).non_nil()) {
        match call::call(call.cx, searcher, &[name])? {
            loader @ Value::Function(_) => return Ok([loader, call.state().results.get(1)]),
            reason @ (Value::Str(_) | Value::Int(_) | Value::Float(_)) => {
                message.extend(b"\n\t");
                reason.write_text(&mut message);
            }
            _ => {}
        }
    }
    Err(call.error(message))
}

fn require(call: &mut Call) -> Result<Reply> {
    let (name, loaded) = (
        Value::from(call.string(1)?),
        Value::from(call.state().registered("_LOADED")?),
    );
    call.hold(loaded);
    let known = index::get(call.cx, loaded, name)?;
    if known.is_truthy() {
        return call.give(known);
    }
    let [loader, origin] = find_loader(call, name)?;
    call.hold(origin);
    let module = match call::call(call.cx, loader, &[name, origin])?.non_nil() {
        Some(module) => module,
        None => index::get(call.cx, loaded, name)?
            .non_nil()
            .unwrap_or(Value::True),
    };
    call.hold(module);
    index::set(call.cx, loaded, name, module)?;
    call.give_all(&[module, origin])
}
