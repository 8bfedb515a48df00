//! Fibers that rows and the host resume, and calls that wait.

use vm_core::{Config, ErrorKind, FiberState, Trap, Vm, Word};

use crate::machine::{Control, Runtime, Value, check, with, with_config};

const COUNTER: &str = "fn pass 1 1 | get 0 | yield | return
    fn counter 1 1 | object 1 | get 0 | call pass | note | int 2 | yield | note | int 3 | return";

#[test]
fn rows_pass_values_to_and_from_a_fiber() {
    let turn = |value| format!("get 0 | int {value} | resume | note | get 0 | finished | note");
    let text = format!(
        "{COUNTER} | fn main 0 0 | .local i64 | spawn counter | set 0 | {} | {} | {} | return_all",
        turn(10),
        turn(20),
        turn(30)
    );
    check(&text, "10 false 20 2 false 30 ~1 3 true =>");
}

#[test]
fn the_host_resumes_a_fiber() {
    with(COUNTER, |program| {
        let (counter, vm) = (program.entry("counter"), &mut program.vm);
        for _ in 0..3 {
            let fiber = vm.spawn(counter).unwrap();
            for (sent, state, received) in [
                (10, FiberState::Yielded, 10),
                (20, FiberState::Yielded, 2),
                (30, FiberState::Finished, 3),
            ] {
                assert_eq!(vm.resume(fiber, Value::Int(sent)).unwrap(), state);
                assert_eq!(
                    vm.take_values::<Value>(fiber).unwrap(),
                    Value::Int(received)
                );
            }
            assert_eq!(program.log.take(), "20 30 ~1");
            vm.drop_fiber(fiber).unwrap();
        }
        assert_eq!(vm.stats().fibers, 0);
    });
}

#[test]
fn a_fiber_grows_and_suspends_at_any_depth() {
    let text = "fn down 1 1 | int 0 | get 0 | less | jump_unless bottom | get 0 | get 0 | int -1 | add | call down | add | return
        bottom: | int 0 | yield | return
        fn main 0 1 | spawn down | dup | int 3000 | resume | note | int 7 | resume | return";
    check(text, "0 => 4501507");
}

#[test]
fn a_limit_on_all_fibers_together_is_a_stack_overflow() {
    let text = "fn down 1 1 | int 0 | get 0 | less | jump_unless bottom | get 0 | int -1 | add | call down | return
        bottom: | int 0 | yield | return";
    with(text, |program| {
        let (down, vm) = (program.entry("down"), &mut program.vm);
        vm.set_fiber_bytes_limit(1 << 20);
        let failure = (0..1000).find_map(|_| {
            let fiber = vm.spawn(down).unwrap();
            vm.resume(fiber, Value::Int(500)).err()
        });
        assert_eq!(failure.unwrap().trap(), Some(&Trap::StackOverflow));
        assert!((1 << 20..2 << 20).contains(&vm.fiber_bytes()));
    });
}

#[test]
fn a_callee_can_suspend_in_the_middle_of_a_row() {
    let text = "fn pass 1 1 | get 0 | yield | return | fn body 1 1 | get 0 | int 100 | twice pass | return
        fn main 0 1 | spawn body | dup | int 1 | resume | note | dup | int 2 | resume | note | int 3 | resume | return";
    check(text, "1 2 => 103");
}

#[test]
fn dropping_a_fiber_its_owner_or_the_vm_drops_its_values() {
    with(COUNTER, |program| {
        let (counter, vm) = (program.entry("counter"), &mut program.vm);
        let [dropped, owned, _left] = [5, 6, 7].map(|id| {
            let (fiber, object) = (vm.spawn(counter).unwrap(), vm.host().new_object(id));
            vm.resume(fiber, object).unwrap();
            fiber
        });
        let bytes = vm.fiber_bytes();
        vm.drop_fiber(dropped).unwrap();
        assert!((1..bytes).contains(&vm.fiber_bytes()));
        assert_eq!(program.log.take(), "~1 ~5");
        drop(vm.own_fiber(owned));
        vm.spawn(counter).unwrap();
        assert_eq!(
            (program.log.take(), program.log.live.get()),
            ("~1 ~6".into(), 2)
        );
    });
}

#[test]
fn an_exception_leaves_a_fiber_for_its_resumer() {
    let text = "fn body 1 1 | object 1 | int 9 | throw @5
        fn main 0 1 | .catch start, end, caught, 0 | start: | spawn body | nil | resume | end: | return | caught: | dup | note | return";
    with(text, |program| {
        assert_eq!(program.trace(), "9 => 9");
        let [fiber] = program.vm.fibers()[..] else {
            panic!("one fiber was spawned")
        };
        assert_eq!(program.vm.fiber_state(fiber).unwrap(), FiberState::Failed);
        assert_eq!(
            program
                .vm
                .fiber_backtrace(fiber)
                .unwrap()
                .to_string()
                .trim(),
            "0: body @5"
        );
        program.vm.drop_fiber(fiber).unwrap();
        assert_eq!(program.log.take(), "~1");
    });
}

#[test]
fn the_host_unwinds_a_fiber_whose_clean_up_suspends() {
    let text = "fn body 1 1 | .cleanup start, end, clean, 1 | object 1 | start: | nil | yield | end: | return | clean: | int 4 | yield | note | rethrow";
    with(text, |program| {
        let (body, vm) = (program.entry("body"), &mut program.vm);
        let fiber = vm.spawn(body).unwrap();
        vm.resume(fiber, Value::Nil).unwrap();
        let closing = vm.throw(Value::Int(8));
        assert_eq!(vm.unwind(fiber, closing).unwrap(), FiberState::Yielded);
        assert_eq!(vm.take_values::<Value>(fiber).unwrap(), Value::Int(4));
        let error = vm.resume(fiber, Value::Int(5)).unwrap_err();
        assert_eq!(
            (vm.take_exception(&error), program.log.take()),
            (Some(Value::Int(8)), "5 ~1".into())
        );
    });
}

#[test]
fn misusing_a_fiber_is_an_error() {
    let body = "fn body 1 1 | nil | return | fn yields 1 1 | get 0 | yield | return | fn crosses 1 1 | get 0 | reenter yields | return";
    check(
        &format!("{body} | fn main 0 1 | spawn body | dup | nil | resume | resume | return"),
        "=> a finished fiber can't be resumed",
    );
    check(
        &format!("{body} | fn main 0 1 | object 1 | yield | return"),
        "~1 => only a fiber can be suspended",
    );
    check(
        &format!("{body} | fn main 0 1 | spawn crosses | int 1 | resume | return"),
        "=> a fiber can't be suspended across a call from the host",
    );
    with(
        ".function itself (i64) -> (Value) | get 0 | nil | resume | return",
        |program| {
            let (itself, vm) = (program.entry("itself"), &mut program.vm);
            let fiber = vm.spawn(itself).unwrap();
            assert_eq!(vm.resume(fiber, 1.5).unwrap_err().kind(), ErrorKind::Usage);
            assert_eq!(
                vm.resume(fiber, fiber).unwrap_err().to_string(),
                "a running fiber can't be resumed"
            );
            assert_eq!(
                vm.resume(fiber, fiber).unwrap_err().to_string(),
                "a failed fiber can't be resumed"
            );
            let mut other = Vm::<Control>::new(Runtime::default(), &Config::new()).unwrap();
            assert_eq!(
                other.resume(fiber, ()).unwrap_err().kind(),
                ErrorKind::Usage
            );
            vm.drop_fiber(fiber).unwrap();
            for stale in [
                fiber,
                vm_core::Fiber::from_bits(0),
                vm_core::Fiber::from_bits(u64::MAX),
            ] {
                assert_eq!(
                    vm.call::<_, Value>(itself, stale).unwrap_err().kind(),
                    ErrorKind::Usage
                );
            }
        },
    );
}

#[test]
fn a_host_function_makes_the_whole_call_wait() {
    let text =
        "fn inner 1 1 | get 0 | word 1 | read | box | add | word 0 | read | box | add | return
        fn main 0 1 | object 1 | spawn inner | int 20 | resume | return";
    with(text, |program| {
        let main = program.entry("main");
        for _ in 0..3 {
            let fiber = program.vm.spawn(main).unwrap();
            assert_eq!(program.vm.resume(fiber, ()).unwrap(), FiberState::Waiting);
            assert_eq!(program.vm.resume(fiber, 3).unwrap(), FiberState::Finished);
            assert_eq!(
                program.vm.take_values::<Value>(fiber).unwrap(),
                Value::Int(123)
            );
        }
        assert_eq!(
            program.call("main", vec![]).unwrap_err().kind(),
            ErrorKind::Usage
        );
    });
}

const SUM: &str = "fn step 2 1 | get 0 | get 1 | add | return
    fn main 0 1 | .local Value, Value | object 1 | int 0 | tee 0 | set 1
    again: | get 0 | int 200 | less | jump_unless done | get 1 | get 0 | call step | set 1 | get 0 | int 1 | add | set 0 | jump again
    done: | get 1 | return";

#[test]
fn a_call_that_runs_out_of_fuel_goes_on_with_more() {
    let mut costs = Vec::new();
    with_config(
        SUM,
        |config| config.fuel(0).resumable(true),
        |program| {
            let (main, vm) = (program.entry("main"), &mut program.vm);
            let (fiber, mut given) = (vm.spawn(main).unwrap(), 0);
            while vm.resume(fiber, ()).unwrap() == FiberState::OutOfFuel {
                let left = vm.fuel().unwrap();
                vm.set_fuel(left + 7).unwrap();
                given += 7;
            }
            assert_eq!(vm.take_values::<Value>(fiber).unwrap(), Value::Int(19900));
            costs.push(given - vm.fuel().unwrap());
            vm.set_fuel(50).unwrap();
            assert_eq!(
                program.call("main", vec![]).unwrap_err().trap(),
                Some(&Trap::OutOfFuel)
            );
        },
    );
    costs.dedup();
    assert_eq!(costs, [3410]);
}

#[test]
fn an_interrupted_call_goes_on() {
    with_config(
        SUM,
        |config| config.interruptible(true).resumable(true),
        |program| {
            let (main, vm) = (program.entry("main"), &mut program.vm);
            let fiber = vm.spawn(main).unwrap();
            vm.interrupt_handle().unwrap().interrupt();
            assert_eq!(vm.resume(fiber, ()).unwrap(), FiberState::Interrupted);
            assert_eq!(vm.resume(fiber, ()).unwrap(), FiberState::Finished);
            assert_eq!(vm.take_values::<Value>(fiber).unwrap(), Value::Int(19900));
        },
    );
}

#[test]
fn fibers_and_their_stacks_have_limits() {
    let text = "fn deep 1 1 | get 0 | call deep | return | fn main 0 1 | spawn deep | int 1 | resume | return";
    with_config(
        text,
        |config| config.fiber_limit(2).stack_slots(5000),
        |program| {
            assert_eq!(
                [(); 3].map(|()| program.trace()),
                [
                    "=> call stack exhausted",
                    "=> call stack exhausted",
                    "=> there can be at most 2 fibers"
                ]
            );
        },
    );
}
