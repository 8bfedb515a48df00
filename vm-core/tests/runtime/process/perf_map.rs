//! The file that names machine code for `perf`.

use std::fs;

use vm_core::{Config, Engine};

use super::{in_child, passes_alone};
use crate::plain::{FIB, call, start};

fn path() -> String {
    format!("/tmp/perf-{}.map", std::process::id())
}

fn compile_in_two_vms() {
    for engine in [Engine::Tiered, Engine::Jit] {
        let (mut vm, main) = start(&Config::new().engine(engine).perf_map(true), FIB);
        assert_eq!(call(&mut vm, main, 20).unwrap(), 6765);
        assert_eq!(vm.stats().functions_compiled, 1);
    }
}

#[test]
fn it_replaces_an_earlier_process_s_and_is_shared_by_vms() {
    passes_alone(|| {
        fs::write(path(), "1000 10 stale\n").unwrap();
        compile_in_two_vms();
        let map = fs::read_to_string(path()).unwrap();
        fs::remove_file(path()).unwrap();
        assert_eq!(
            (map.matches("stale").count(), map.matches(" main\n").count()),
            (0, 2),
            "{map}"
        );
    });
}

#[test]
fn one_that_cannot_be_written_is_a_warning_and_code_is_still_compiled() {
    let test = || {
        fs::create_dir(path()).unwrap();
        let outcome = std::panic::catch_unwind(compile_in_two_vms);
        fs::remove_dir(path()).unwrap();
        outcome.unwrap();
    };
    if let Some(output) = in_child(test) {
        let stderr = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.success(), "{stderr}");
        assert_eq!(
            stderr
                .matches("warning: can't write the perf map /tmp/perf-")
                .count(),
            1,
            "{stderr}"
        );
    }
}
