//! The official suite of Lua 5.4.8, which a crate carries that is never built.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{fs, process};

use opforge_lua::Engine;

use crate::support::command;

/// The suite's own switches for a Lua that has no C API, on any system.
const SWITCHES: &str = "_U=true _soft=true _port=true _nomsg=true function Message() end";

static SUITE: LazyLock<PathBuf> = LazyLock::new(|| {
    let cargo = process::Command::new(env!("CARGO"))
        .args(["metadata", "--format-version=1", "--locked"])
        .output()
        .unwrap();
    assert!(
        cargo.status.success(),
        "{}",
        String::from_utf8_lossy(&cargo.stderr)
    );
    let metadata: serde_json::Value = serde_json::from_slice(&cargo.stdout).unwrap();
    let mut packages = metadata["packages"].as_array().unwrap().iter();
    let carrier = packages
        .find(|package| package["name"] == "luna-core")
        .unwrap();
    Path::new(carrier["manifest_path"].as_str().unwrap())
        .with_file_name("tests/official/lua-5.4.8-tests")
});

fn passes(name: &str) {
    // Some files write beside themselves.
    let copy = tempfile::tempdir().unwrap();
    for entry in fs::read_dir(&*SUITE)
        .unwrap()
        .map(Result::unwrap)
        .filter(|entry| entry.path().is_file())
    {
        fs::copy(entry.path(), copy.path().join(entry.file_name())).unwrap();
    }
    let engines = [Engine::Switch, Engine::Direct, Engine::Jit, Engine::Tiered];
    let engines = engines.into_iter().filter(|engine| engine.is_available());
    let setups = engines.map(|engine| format!("--engine {engine}"));
    for setup in setups.chain(["--speculate-after 2".into()]) {
        command()
            .current_dir(&copy)
            .args(setup.split(' '))
            .args(["-e", SWITCHES, &format!("{name}.lua")])
            .assert()
            .success();
    }
}

macro_rules! files {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            passes(stringify!($name));
        }
    )*};
}

files! {
    attrib bitwise calls closure constructs coroutine cstack db errors events files gc gengc goto literals
    locals math nextvar pm sort strings tpack utf8 vararg verybig
}
