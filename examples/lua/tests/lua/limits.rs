//! No script crashes, hangs or exhausts a host that has set limits.

use opforge_lua::{Error, Lua, Options, StdLib};

use crate::support::states;

const MEMORY: usize = 8 << 20;
const FUEL: u64 = 10_000_000;

fn limited() -> impl Iterator<Item = Lua> {
    states(
        Options::new()
            .libraries(StdLib::SANDBOX)
            .memory_limit(MEMORY)
            .fuel(FUEL),
    )
}

/// Each script must fail with one of these in its message, and leave a state that works.
#[track_caller]
fn each_fails(scripts: &[&str], messages: &[&str]) {
    for lua in limited() {
        for script in scripts {
            let Err(error) = lua.load(script).exec() else {
                panic!("{script} has succeeded")
            };
            assert!(
                messages
                    .iter()
                    .any(|message| error.to_string().contains(message)),
                "{script}: {error}"
            );
            assert!(
                lua.used_memory() < MEMORY * 5 / 4,
                "{script} has left {} bytes",
                lua.used_memory()
            );
            lua.set_fuel(FUEL).unwrap();
            assert_eq!(
                lua.load("#('x'):rep(1000)").eval::<i64>().unwrap(),
                1000,
                "after {script}"
            );
        }
    }
}

#[test]
fn endless_work_runs_out_of_fuel() {
    let scripts = [
        "while true do end",
        "local function f() return f() end f()",
        "while true do pcall(function() while true do end end) end",
        "xpcall(error, function() while true do end end)",
        "coroutine.resume(coroutine.create(function() while true do end end))",
        "local x <close> = setmetatable({}, { __close = function() while true do end end })",
        "setmetatable({}, { __gc = function() while true do end end }) collectgarbage()",
        "string.find(('a'):rep(40), ('a*'):rep(40) .. 'b')",
        "string.find(('a'):rep(1e6), '.-b')",
        "string.gsub(('('):rep(1e6), '%b()', '')",
        "local s = ('a'):rep(1e6) while true do s:upper() end",
        "table.move({}, 1, 1 << 62, 2)",
        "table.concat(setmetatable({}, { __index = function() return '' end }), '', 1, 1 << 62)",
        "table.insert(setmetatable({}, { __len = function() return 1 << 62 end }), 1, 0)",
    ];
    each_fails(&scripts, &["out of fuel"]);
}

#[test]
fn endless_growth_runs_out_of_memory() {
    let scripts = [
        "string.rep('x', 1 << 30)",
        "string.rep('', 1 << 30, 'x')",
        "local s = 'x' while true do s = s .. s end",
        "local t = {} for i = 1, 1e9 do t[i] = i end",
        "local t = {} for i = 1, 1e9 do t[-i] = i end",
        "local t = {} for i = 1, 1e9 do t['k' .. i] = i end",
        "local list while true do list = { list } end",
        "local f while true do local g = f f = function() return g end end",
        "local s = ('x'):rep(1e5) s:gsub('.', s)",
        "local s, t = ('x'):rep(1e6), {} for i = 1, 1e4 do t[i] = s end table.concat(t)",
        "string.pack('c1000000000', '')",
        "local s = ('x'):rep(1e6) assert(load(function() return s end))",
    ];
    each_fails(&scripts, &["not enough memory"]);
}

#[test]
fn endless_depth_overflows() {
    let scripts = [
        "local function f() return 1 + f() end f()",
        "local function f() string.gsub('x', '.', f) end f()",
        "local function f() coroutine.wrap(f)() end f()",
        "local function f() table.sort({ 1, 2 }, f) end f()",
        "tostring(setmetatable({}, { __tostring = function(t) return (tostring(t)) end }))",
        "local t = {} t.__index = t return setmetatable(t, t).x",
        "local t = {} t.__call = t setmetatable(t, t)()",
        "assert(load('return ' .. ('('):rep(1e4)))",
        "assert(load(('do '):rep(1e4)))",
        "assert(load('return ' .. ('x..'):rep(1e4) .. 'x'))",
        "string.find(('a'):rep(1e4), ('a?'):rep(1e4))",
        "table.unpack({}, 1, 1 << 40)",
    ];
    each_fails(
        &scripts,
        &["overflow", "chain too long", "too complex", "too many"],
    );
}

#[test]
fn many_deep_coroutines_are_limited_together() {
    let script = "local all = {}
        local function down(n) if n == 0 then coroutine.yield() else down(n - 1) end end
        for i = 1, 1e9 do all[i] = coroutine.wrap(down) all[i](100) end";
    each_fails(&[script], &["overflow", "not enough memory"]);
}

#[test]
fn a_long_flat_expression_compiles() {
    for lua in states(Options::new()) {
        let chains = "return load('local x = 1 return ' .. ('x+'):rep(2e4) .. 'x')(),
            load('local t = {} t.t = t return t' .. ('.t'):rep(2e4) .. ' == t')()";
        assert_eq!(
            lua.load(chains).eval::<(i64, bool)>().unwrap(),
            (20_001, true)
        );
    }
}

#[test]
fn a_script_can_catch_a_lack_of_memory() {
    for lua in limited() {
        let script = "return select(2, pcall(function() local list while true do list = { list } end end)), #('x'):rep(1e6)";
        assert_eq!(
            lua.load(script).eval::<(String, i64)>().unwrap(),
            ("not enough memory".into(), 1_000_000)
        );
    }
}

#[test]
fn a_forged_binary_chunk_is_refused_or_is_just_another_program() {
    let script = "local chunk = string.dump(function(a) local t = { a, 'text', 1.5 } for i = 1, 3 do a = a .. t[i] end return a end)
        local at, byte = ...
        if at > #chunk then return 'end' end
        local forged = load(chunk:sub(1, at - 1) .. string.char(chunk:byte(at) ~ byte) .. chunk:sub(at + 1))
        return forged and (pcall(forged, 1) and 'ran' or 'failed') or 'refused'";
    let lua = limited().last().unwrap();
    let try_one = lua.load(script).into_function().unwrap();
    let mut outcomes = std::collections::BTreeSet::new();
    for at in 1.. {
        outcomes.extend(
            [1, 2, 4, 8, 16, 32, 64, 128].map(|flip| try_one.call::<String>((at, flip)).unwrap()),
        );
        if outcomes.contains("end") {
            break;
        }
    }
    assert_eq!(
        Vec::from_iter(outcomes),
        ["end", "failed", "ran", "refused"]
    );
}

#[test]
fn every_engine_spends_the_same_fuel() {
    let script = "local t = {} for i = 1, 5000 do t[i] = setmetatable({ i }, { __add = function(a, b) return a[1] + b end }) + i end";
    let left = limited().map(|lua| {
        lua.load(script)
            .exec()
            .map(|()| lua.fuel().unwrap())
            .unwrap()
    });
    let left: Vec<_> = left.collect();
    assert!(
        left[0] < FUEL && left.iter().all(|&fuel| fuel == left[0]),
        "{left:?}"
    );
}

#[test]
fn another_thread_interrupts_a_script() {
    for lua in states(Options::new().interruptible(true)) {
        let handle = lua.interrupt_handle().unwrap();
        let ask = lua.create_function(move |_, ()| {
            let handle = handle.clone();
            std::thread::spawn(move || handle.interrupt());
            Ok(())
        });
        let outcome = lua
            .load("(...)() while true do end")
            .call::<()>(ask.unwrap());
        assert!(
            matches!(&outcome, Err(Error::Runtime { message, .. }) if message == "interrupted!"),
            "{outcome:?}"
        );
    }
}
