//! Hooks, breakpoints, and frames from the host.

use std::cell::RefCell;
use std::ops::ControlFlow;

use vm_core::{Config, Error, ErrorKind, Event, FiberState, Hooks, Local, Trap, Vm};

use crate::borrowing::{Context, load};
use crate::common::on_every_engine;

const PROGRAM: &str = "
    .function last (i32) -> (i32) | get 0 @10 | return @11
    .function next (i32) -> (i32) | get 0 @20 | push 1 @20 | add @20 | tail last @21
    .function main (i32) -> (i32) | .local i32
    again: | get 1 @30 | call next @30 | set 1 @30 | get 0 @31 | push -1 @31 | add @31 | set 0 @31 | get 0 @31 | jump_if again @31
    get 1 @32 | return @32
    .function attached (i32) -> (i32) | get 0 @40 | attach @40 | get 0 @41 | add @41 | return @41
    .function outer (i32) -> (i32) | get 0 @50 | get 0 @50 | call attached @50 | add @51 | get 0 @51 | add @51 | return @51
    .function waiting (i32) -> (i32) | get 0 | push 7 | get 0 | halve_or_call attached | add | add | get 0 | add | return";

fn place(cx: &Context, event: Option<Event>) -> String {
    let frame = cx.frame(None, 0).unwrap().unwrap();
    let tail = if frame.is_tail_call() { "*" } else { "" };
    format!(
        "{}{tail}@{}",
        event.map_or("Attach".into(), |event| format!("{event:?}")),
        frame.place().source_offset()
    )
}

/// Calls a function until it is compiled, and then once more after `prepare`. It gives that result
/// and the events.
fn debug(
    config: &Config,
    (name, argument): (&str, i32),
    prepare: impl Fn(&mut Context, &vm_core::Instance),
    react: fn(&mut Context, Option<Event>) -> Result<(), Error>,
) -> (Result<i32, Error>, String) {
    let (events, mut drawn) = (RefCell::new(None::<Vec<String>>), Vec::new());
    let debugger = |cx: &mut Context, event| {
        let Some(()) = events
            .borrow_mut()
            .as_mut()
            .map(|events| events.push(place(cx, event)))
        else {
            return Ok(());
        };
        react(cx, event)
    };
    let (mut vm, instance) = load(config, PROGRAM, &mut drawn, &debugger);
    let entry = instance.find(name).unwrap();
    for _ in 0..3 {
        vm.call::<i32, i32>(entry, argument).unwrap();
    }
    assert_eq!(vm.stats().instructions_stepped, 0);
    events.replace(Some(Vec::new()));
    prepare(&mut vm, &instance);
    (vm.call(entry, argument), events.take().unwrap().join(" "))
}

#[test]
fn hooks_report_calls_returns_and_lines() {
    on_every_engine(|config| {
        let (result, events) = debug(
            &config,
            ("main", 1),
            |cx, _| {
                cx.set_hooks(None, Hooks::new().calls().returns().lines())
                    .unwrap()
            },
            |_, _| Ok(()),
        );
        assert_eq!(result.unwrap(), 1);
        assert_eq!(
            events,
            "Call@30 Line@30 Call@20 Line@20 Line@21 Call*@10 Line*@10 Line*@11 Return*@11 Line@31 Line@32 Return@32"
        );
    });
}

#[test]
fn a_return_hook_sees_the_results_and_every_frame() {
    on_every_engine(|config| {
        let (result, events) = debug(
            &config,
            ("main", 1),
            |cx, _| cx.set_hooks(None, Hooks::new().returns()).unwrap(),
            |cx, _| {
                let mut offsets = Vec::new();
                cx.visit_frames(None, |_, offset| {
                    offsets.push(offset);
                    ControlFlow::Continue(())
                })?;
                assert!(offsets == [11, 30] || offsets == [32], "{offsets:?}");
                assert_eq!(
                    (cx.returned::<i32>(), cx.returned::<f64>()),
                    (vec![1], vec![])
                );
                Ok(())
            },
        );
        assert_eq!(
            (result.unwrap(), events.as_str()),
            (1, "Return*@11 Return@32")
        );
    });
}

#[test]
fn a_count_hook_can_stop_the_guest() {
    on_every_engine(|config| {
        let (result, events) = debug(
            &config,
            ("main", 50),
            |cx, _| cx.set_hooks(None, Hooks::new().count(5)).unwrap(),
            |_, _| Err(Trap::message("enough").into()),
        );
        assert_eq!(
            (result.unwrap_err().to_string().as_str(), events.as_str()),
            ("enough", "Count@20")
        );
    });
}

#[test]
fn a_breakpoint_reaches_compiled_code_and_changes_a_callers_local() {
    on_every_engine(|config| {
        let set = |cx: &mut Context, instance: &vm_core::Instance| {
            assert_eq!(
                cx.set_breakpoint(instance.find("last").unwrap(), 10, true)
                    .unwrap(),
                1
            )
        };
        let (result, events) = debug(&config, ("main", 50), set, |cx, _| {
            let (own, remaining) = (
                cx.local::<i32>(None, 0, Local::new(0))?,
                cx.local::<i32>(None, 1, Local::new(0))?,
            );
            assert_eq!(
                cx.local::<f64>(None, 0, Local::new(0)).unwrap_err().kind(),
                ErrorKind::Usage
            );
            cx.set_local(None, 0, Local::new(0), own * 10)?;
            cx.set_local(None, 1, Local::new(0), remaining.min(2))
        });
        assert_eq!(
            (result.unwrap(), events.as_str()),
            (110, "Breakpoint*@10 Breakpoint*@10")
        );
    });
}

#[test]
fn a_change_reaches_the_calls_that_are_running() {
    on_every_engine(|config| {
        let (result, events) = debug(
            &config,
            ("outer", 1),
            |_, _| (),
            |cx, event| match event {
                Some(_) => Ok(()),
                None => {
                    cx.set_local(None, 0, Local::new(0), 20)?;
                    cx.set_local(None, 1, Local::new(0), 300)?;
                    cx.set_hooks(None, Hooks::new().lines())
                }
            },
        );
        assert_eq!(
            (result.unwrap(), events.as_str()),
            (322, "Attach@40 Line@41 Line@51")
        );
    });
}

#[test]
fn a_callee_changes_its_callers_operands() {
    on_every_engine(|config| {
        for (name, expected) in [("outer", 4302), ("waiting", 4309)] {
            let (result, _) = debug(
                &config,
                (name, 1),
                |_, _| (),
                |cx, _| {
                    let count = cx.frame(None, 1)?.unwrap().operands().len();
                    cx.set_local(None, 1, Local::new(0), 300)?;
                    assert_eq!(cx.operand::<i32>(None, 1, 0)?, 1);
                    assert_eq!(
                        cx.operand::<i32>(None, 1, count).unwrap_err().kind(),
                        ErrorKind::Usage
                    );
                    cx.set_operand(None, 1, 0, 4000)
                },
            );
            assert_eq!(result.unwrap(), expected, "{name}");
        }
    });
}

#[test]
fn a_hook_makes_its_own_fiber_wait() {
    on_every_engine(|config| {
        let mut drawn = Vec::new();
        let (mut vm, instance) = load(&config, PROGRAM, &mut drawn, &|cx, _| Err(cx.suspend()));
        let main = instance.find("main").unwrap();
        let fiber = vm.spawn(main).unwrap();
        vm.set_hooks(Some(fiber), Hooks::new().lines()).unwrap();
        assert_eq!(vm.resume(fiber, 1000).unwrap(), FiberState::Waiting);
        assert_eq!(vm.call::<i32, i32>(main, 4).unwrap(), 4);
        assert_eq!(vm.resume(fiber, ()).unwrap(), FiberState::Waiting);
        assert_eq!(
            vm.frame(Some(fiber), 0)
                .unwrap()
                .unwrap()
                .place()
                .function(),
            "next"
        );
        vm.set_local(Some(fiber), 1, Local::new(0), 7).unwrap();
        vm.set_hooks(Some(fiber), Hooks::new()).unwrap();
        assert_eq!(vm.resume(fiber, ()).unwrap(), FiberState::Finished);
        assert_eq!(vm.take_values::<i32>(fiber).unwrap(), 7);
    });
}

#[test]
fn a_table_must_ask_to_be_debugged() {
    let vm = Vm::<crate::machine::Control>::new(Default::default(), &Config::new()).unwrap();
    assert_eq!(
        vm.frame(None, 0).unwrap_err().kind(),
        ErrorKind::Unsupported
    );
}

#[test]
fn a_vm_that_is_not_debuggable_runs_the_same_and_refuses_a_debugger() {
    on_every_engine(|config| {
        let run = |config: &Config, prepare: fn(&mut Context, &vm_core::Instance)| {
            debug(config, ("main", 5), prepare, |_, _| Ok(()))
                .0
                .unwrap()
        };
        let refused = run(&config.clone().debuggable(false), |cx, instance| {
            let error = cx.set_breakpoint(instance.find("main").unwrap(), 30, true);
            assert_eq!(error.unwrap_err().kind(), ErrorKind::Unsupported);
        });
        assert_eq!((refused, run(&config, |_, _| ())), (5, 5));
    });
}
