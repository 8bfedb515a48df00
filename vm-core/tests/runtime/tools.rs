//! Ways to see a program run.

use std::sync::{Arc, Mutex};

use vm_core::{Config, Engine, ErrorKind, Trap, Type, Vm, explain};

use crate::frames;
use crate::plain::{Bench, FIB, Plain, SUM, call, start};

const INTERPRETERS: [Engine; 4] = [
    Engine::Switch,
    Engine::Token,
    Engine::Direct,
    Engine::Tiered,
];

#[test]
fn a_hook_sees_each_instruction_with_its_stack() {
    let text = ".function main (i32) -> (i32)\n get 0\n push_f64 2.5\n round\n add\n return";
    for engine in INTERPRETERS {
        let lines = Arc::new(Mutex::new(Vec::new()));
        let trace = Arc::clone(&lines);
        let config = Config::new()
            .engine(engine)
            .jit_threshold(0)
            .on_step(move |step| {
                assert_eq!(step.locals(), [(Type::I32, 0xFFFF_FFFF)]);
                assert_eq!(step.position() + 2, step.source_offset());
                trace.lock().unwrap().push(
                    step.to_string()
                        .split_whitespace()
                        .collect::<Vec<_>>()
                        .join(" "),
                );
                Ok(())
            });
        let (mut vm, main) = start(&config, text);
        assert_eq!(call(&mut vm, main, -1).unwrap(), 1);
        assert_eq!(
            *lines.lock().unwrap(),
            [
                "main @2 get 0 []",
                "main @3 push_f64 2.5 [-1]",
                "main @4 round [-1, 2.5]",
                "main @5 add [-1, 2]",
                "main @6 return [1]",
            ],
        );
    }
}

#[test]
fn a_hook_can_stop_at_a_breakpoint() {
    for engine in INTERPRETERS {
        let config = Config::new()
            .engine(engine)
            .on_step(|step| match step.mnemonic() {
                "add" if step.backtrace().frames().len() == 2 => {
                    Err(Trap::message("breakpoint").into())
                }
                _ => Ok(()),
            });
        let (mut vm, main) = start(&config, FIB);
        assert_eq!(
            frames(&call(&mut vm, main, 3).unwrap_err()),
            [("main", 15), ("main", 10)]
        );
        assert_eq!(call(&mut vm, main, 2).unwrap(), 1);
    }
}

#[test]
fn no_engine_quietly_runs_as_another() {
    let tracing = Config::new().trace(true);
    let error =
        Vm::<Plain>::new(Bench::default(), &tracing.clone().engine(Engine::Jit)).unwrap_err();
    assert_eq!(
        error.to_string(),
        "the `jit` engine can't run: only an interpreter can trace, profile or step"
    );
    let stats = start(&tracing, FIB).0.stats().to_string();
    assert!(
        stats.starts_with("engine: tiered, staying in direct because only an interpreter"),
        "{stats}"
    );

    for &engine in Engine::ALL {
        let made = Vm::<Plain>::new(Bench::default(), &Config::new().engine(engine));
        let expected = if engine.is_available() {
            Ok(engine)
        } else {
            Err(ErrorKind::Unsupported)
        };
        assert_eq!(
            made.map(|vm| vm.stats().engine)
                .map_err(|error| error.kind()),
            expected
        );
        assert_eq!(engine.to_string().parse::<Engine>().unwrap(), engine);
    }
}

#[test]
fn stats_show_a_loop_reaching_compiled_code() {
    let (mut vm, main) = start(&Config::new().engine(Engine::Tiered), SUM);
    assert_eq!(call(&mut vm, main, 60_000).unwrap(), 1_800_030_000);
    let (stats, has_jit) = (vm.stats(), Engine::Jit.is_available());
    assert_eq!(
        (stats.functions_loaded, stats.functions_interpreted),
        (1, 1)
    );
    assert_eq!(
        (stats.functions_compiled, stats.loops_entered),
        (has_jit.into(), has_jit.into())
    );
    assert_eq!(
        (
            stats.machine_code_bytes != 0,
            stats.stays_interpreted.is_none()
        ),
        (has_jit, has_jit)
    );
}

#[test]
fn machine_code_is_shown_among_its_instructions() {
    let (mut vm, main) = start(&Config::new().engine(Engine::Direct), SUM);
    assert_eq!(
        vm.disassemble_native(main).unwrap_err().kind(),
        ErrorKind::Unsupported
    );
    if Engine::Jit.is_available() {
        let (mut vm, main) = start(&Config::new().engine(Engine::Tiered), SUM);
        let text = vm.disassemble_native(main).unwrap();
        let after_add = text.split_once("\n    add\n").unwrap().1;
        assert!(
            text.starts_with(".function main (i32) -> (i32)\n") && text.contains("\nL0:\n"),
            "{text}"
        );
        assert!(
            after_add.lines().any(|line| line.starts_with("        ")),
            "{text}"
        );
        assert_eq!(call(&mut vm, main, 4).unwrap(), 10);
    }
}

#[test]
fn explain_tells_what_became_of_a_row() {
    let text = explain::<Plain>("add").unwrap();
    for fact in [
        "Wraps on overflow.",
        "i32, i32 -- i32",
        "itos -> itos",
        "commutes",
        "wrapping_add",
        "Leaving machine code\n    never\n",
        "Site::output(__site, 0, __output)",
    ] {
        assert!(text.contains(fact), "{fact} is missing from:\n{text}");
    }
    assert_eq!(
        text.contains(std::env::consts::ARCH),
        Engine::Jit.is_available(),
        "{text}"
    );
    assert!(
        explain::<Plain>("digits")
            .unwrap()
            .contains("native engines call Rust, because of")
    );
    assert!(
        explain::<Plain>("digits")
            .unwrap()
            .contains("the whole row runs in Rust")
    );
    let error = explain::<Plain>("ad").unwrap_err();
    assert_eq!(
        error.to_string(),
        "Plain has no opcode `ad`; did you mean `add`?"
    );
}

#[test]
#[cfg(native)]
fn on_macos_only_an_engine_that_is_named_makes_machine_code() {
    let reason = |config| crate::plain::vm(&config).stats().stays_interpreted;
    assert_eq!(reason(Config::new().engine(Engine::Tiered)), None);
    assert_eq!(
        reason(Config::new()).is_some_and(|why| why.contains("macOS")),
        crate::is_macos()
    );
}
