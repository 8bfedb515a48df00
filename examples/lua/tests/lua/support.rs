//! The ways to run a script.

use std::path::Path;

use assert_cmd::Command;
use opforge_lua::{Engine, Lua, Options};

pub fn command() -> Command {
    // Unlike the macro, this starts a cross build in its emulator.
    let mut command = Command::cargo_bin("opforge-lua").unwrap();
    for name in ["LUA_INIT", "LUA_INIT_5_4", "LUA_PATH", "LUA_PATH_5_4"] {
        command.env_remove(name);
    }
    command
}

pub fn engines() -> impl Iterator<Item = Engine> {
    Engine::ALL
        .iter()
        .copied()
        .filter(|engine| engine.is_available())
}

/// A state on each engine that runs code in its own way.
pub fn states(options: Options) -> impl Iterator<Item = Lua> {
    let main = [Engine::Switch, Engine::Direct, Engine::Jit, Engine::Tiered];
    let engines = engines().filter(move |engine| main.contains(engine));
    engines.map(move |engine| Lua::with(options.clone().engine(engine)).unwrap())
}

/// The flags for every engine, and for `tiered` when it compiles almost at once.
pub fn setups() -> Vec<String> {
    let named = engines().map(|engine| format!("--engine {engine}"));
    let eager = [
        "--jit-threshold 1",
        "--speculate-after 1",
        "--speculate-after 3 --stress-exits",
    ];
    named.chain(eager.map(String::from)).collect()
}

/// What a script that must succeed prints.
#[track_caller]
pub fn output_of(script: &Path, flags: &str) -> String {
    output_with(script, flags, &[])
}

#[track_caller]
pub fn output_with(script: &Path, flags: &str, arguments: &[&str]) -> String {
    let output = command()
        .args(flags.split(' '))
        .arg(script)
        .args(arguments)
        .output()
        .unwrap();
    let complaint = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success(),
        "{} with {flags}: {}\n{complaint}",
        script.display(),
        output.status
    );
    String::from_utf8_lossy(&output.stdout).into_owned()
}
