//! Stacks, fuel and interruption.

use vm_core::{Engine, Trap};

use super::{COUNT, check, configs, lines, load, on};

#[test]
fn the_native_stack_is_bounded_when_handlers_cannot_jump() {
    let in_a_loop = COUNT.replace("add", "add | keep_frame");
    let in_a_line = format!(
        ".function main (i32) -> (i32) | get 0 | {} return",
        "keep_frame | ".repeat(400_000)
    );
    let through_calls = ".function main (i32) -> (i32) | get 0 | goto_if deeper | i32 0 | return
        deeper: | get 0 | i32 1 | sub | keep_frame | call main | keep_frame | i32 1 | add | return";
    let small_thread = std::thread::Builder::new().stack_size(256 << 10);
    let runs = move || {
        check(&in_a_loop, &[(1_000_000, 1_000_000)]);
        check(&in_a_line, &[(4, 4)]);
        check(through_calls, &[(100_000, 100_000)]);
    };
    small_thread.spawn(runs).unwrap().join().unwrap();
}

#[test]
fn recursion_stops_at_the_same_depth() {
    let text = lines(
        ".function main (i32) -> (i32) | get 0 | goto_if deeper | i32 0 | return | deeper: | get 0 | i32 1 | sub | call main | return",
    );
    for config in configs() {
        let (mut vm, main) = load(&config.call_depth(50), &text);
        assert_eq!(
            vm.call::<i32, i32>(main, 50).unwrap_err().trap(),
            Some(&Trap::StackOverflow)
        );
        assert_eq!(vm.call::<i32, i32>(main, 49).unwrap(), 0);
    }
}

#[test]
fn fuel_is_one_for_each_source_instruction() {
    for config in configs() {
        let (mut vm, main) = load(&config.fuel(7 * 1000 + 2), &lines(COUNT));
        assert_eq!(vm.call::<i32, i32>(main, 1000).unwrap(), 1000);
        assert_eq!(vm.fuel(), Some(0));
        vm.set_fuel(7 * 1000 + 1).unwrap();
        let error = vm.call::<i32, i32>(main, 1000).unwrap_err();
        assert_eq!(error.trap(), Some(&Trap::OutOfFuel));
        assert_eq!(error.backtrace().unwrap().frames()[0].source_offset(), 11);
    }
}

#[test]
fn an_endless_loop_can_be_interrupted() {
    for config in configs() {
        let (mut vm, main) = load(
            &config.interruptible(true),
            &lines(".function main () -> () | again: | goto again"),
        );
        let handle = vm.interrupt_handle().unwrap();
        let interrupter = std::thread::spawn(move || {
            std::thread::sleep(std::time::Duration::from_millis(20));
            handle.interrupt();
        });
        assert_eq!(
            vm.call::<(), ()>(main, ()).unwrap_err().trap(),
            Some(&Trap::Interrupted)
        );
        interrupter.join().unwrap();
    }
}

#[test]
fn a_panic_in_a_row_reaches_the_host_and_leaves_the_vm_usable() {
    for config in configs() {
        let (mut vm, main) = load(
            &config,
            &lines(".function main (i32) -> (i32) | get 0 | panic | return"),
        );
        let panic = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            vm.call::<i32, i32>(main, 1)
        }));
        assert_eq!(panic.unwrap_err().downcast_ref(), Some(&"the row panicked"));
        assert_eq!(vm.call::<i32, i32>(main, 0).unwrap(), 0);
    }
}

#[test]
fn tiered_enters_a_running_loop_and_compiles_a_function_that_is_called_often() {
    if !Engine::Jit.is_available() {
        return;
    }
    let config = on(Engine::Tiered).jit_threshold(3).loop_threshold(100);
    let (mut vm, main) = load(&config, &lines(COUNT));
    assert_eq!(vm.call::<i32, i32>(main, 1000).unwrap(), 1000);
    assert_eq!(
        (vm.stats().functions_compiled, vm.stats().loops_entered),
        (1, 1)
    );

    let (mut vm, main) = load(&config, &lines(COUNT));
    for compiled in [0, 0, 0, 1, 1] {
        assert_eq!(vm.call::<i32, i32>(main, 2).unwrap(), 2);
        assert_eq!(
            (vm.stats().functions_compiled, vm.stats().loops_entered),
            (compiled, 0)
        );
    }
}

#[test]
fn tiered_goes_on_interpreting_without_code_memory() {
    let (mut vm, main) = load(
        &on(Engine::Tiered).jit_threshold(1).code_limit(0),
        &lines(COUNT),
    );
    for _ in 0..3 {
        assert_eq!(vm.call::<i32, i32>(main, 1000).unwrap(), 1000);
    }
    assert_eq!(vm.stats().functions_compiled, 0);
}
