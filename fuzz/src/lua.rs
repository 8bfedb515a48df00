//! Lua's three parsers: of source text, of binary chunks and of patterns.

use opforge_lua::{
    Config, Engine, Error, Function, Lua, LuaString, MultiValue, Options, StdLib, Value,
};

use crate::engines::{agree, configs};

/// With these a program can see addresses, the collector or chance.
const UNREPEATABLE: [&str; 9] = [
    "pairs",
    "next",
    "random",
    "collectgarbage",
    "tostring",
    "format",
    "__gc",
    "__mode",
    "sort",
];

fn sandbox(config: Config) -> Options {
    Options::with_config(config)
        .libraries(StdLib::SANDBOX)
        .memory_limit(4 << 20)
}

fn plain_state() -> Lua {
    Lua::with(sandbox(Config::new().engine(Engine::Switch)).fuel(1_000_000)).unwrap()
}

/// Any text is a syntax error, or a program that does the same on every engine.
pub fn check_source(bytes: &[u8]) -> bool {
    check_program(bytes, "t")
}

/// So is any binary chunk.
pub fn check_chunk(bytes: &[u8]) -> bool {
    check_program(bytes, "b")
}

fn check_program(bytes: &[u8], mode: &str) -> bool {
    let round_trip = "local chunk, mode = ...
        local f = load(chunk, '=input', mode)
        if not f then return false end
        local dumped = string.dump(f)
        assert(string.dump(assert(load(dumped))) == dumped)
        return true";
    let lua = plain_state();
    match lua.load(round_trip).call((LuaString::new(bytes), mode)) {
        Ok(true) => {}
        Ok(false) | Err(Error::OutOfFuel) => return false,
        Err(error) => panic!("it doesn't survive `string.dump`: {error}"),
    }
    let text = String::from_utf8_lossy(bytes);
    if UNREPEATABLE.iter().any(|word| text.contains(word)) {
        configs().for_each(|(_, config)| drop(run(bytes, &config)));
    } else {
        agree(&text, |config| run(bytes, config));
    }
    true
}

/// What the program returns, or its error.
fn run(bytes: &[u8], config: &Config) -> Result<Vec<String>, String> {
    let lua = Lua::with(sandbox(config.clone()).fuel(20_000).gc_stress(5)).unwrap();
    for name in ["print", "warn"] {
        lua.globals().set(name, Value::Nil).unwrap();
    }
    let function: Function = lua
        .load(bytes)
        .into_function()
        .map_err(|error| error.to_string())?;
    let describe = |value: &Value| match value {
        Value::Boolean(_) | Value::Integer(_) | Value::String(_) => format!("{value:?}"),
        Value::Number(x) => x.to_string(),
        _ => value.type_name().into(),
    };
    match function.call::<MultiValue>(()) {
        Ok(values) => Ok(values.iter().map(describe).collect()),
        Err(error) => Err(error.to_string()),
    }
}

/// The first line is a pattern, and the rest is a subject. The functions that take patterns agree.
pub fn check_pattern(bytes: &[u8]) -> bool {
    let mut lines = bytes.splitn(2, |&byte| byte == b'\n');
    let mut next = || LuaString::new(lines.next().unwrap_or_default());
    let lua = plain_state();
    match lua
        .load(include_str!("patterns.lua"))
        .call((next(), next()))
    {
        Ok(is_accepted) => is_accepted,
        Err(Error::OutOfFuel) => false,
        Err(error) => panic!("{error}"),
    }
}
