//! The limits that an embedder sets.

use std::sync::mpsc;
use std::thread;

use vm_core::{Config, Engine, ErrorKind, Trap};

use crate::plain::{ACT, DESCEND, FIB, SUM, assert_usable, call, start};
use crate::{frames, on_every_engine};

#[test]
fn fuel_pays_for_each_instruction_and_runs_out_at_a_block() {
    on_every_engine(|config| {
        let (mut vm, main) = start(&config.fuel(10_002), SUM);
        assert_eq!(call(&mut vm, main, 1000).unwrap(), 500_500);
        assert_eq!(vm.fuel(), Some(0));

        for (fuel, line) in [(0, 5), (9_999, 5), (10_001, 15)] {
            vm.set_fuel(fuel).unwrap();
            let error = call(&mut vm, main, 1000).unwrap_err();
            assert_eq!(
                (error.trap(), frames(&error)),
                (Some(&Trap::OutOfFuel), vec![("main", line)])
            );
            assert_eq!(vm.fuel(), Some(0));
        }
        vm.set_fuel(u64::MAX).unwrap();
        assert_usable(&mut vm);
    });
}

#[test]
fn a_host_function_can_charge_fuel() {
    on_every_engine(|config| {
        let (mut vm, main) = start(&config.fuel(100), ACT);
        vm.host_mut()
            .on_act(|cx, amount| cx.charge_fuel(amount as u64).map(|()| 0));
        call(&mut vm, main, 40).unwrap();
        assert_eq!(vm.fuel(), Some(57));
        assert_eq!(
            call(&mut vm, main, 55).unwrap_err().trap(),
            Some(&Trap::OutOfFuel)
        );
        assert_eq!(vm.fuel(), Some(0));
    });
}

#[test]
fn a_vm_without_fuel_takes_none() {
    let (mut vm, _) = start(&Config::new(), ACT);
    assert_eq!(vm.set_fuel(1).unwrap_err().kind(), ErrorKind::Usage);
    assert!(
        vm.charge_fuel(u64::MAX).is_ok() && vm.fuel().is_none() && vm.interrupt_handle().is_none()
    );
}

#[test]
fn another_thread_can_stop_a_loop_or_a_recursion() {
    let looping = ".function main (i32) -> (i32)\n get 0\n act\n pop\n again:\n jump again";
    let recursing = FIB.replace("main", "fib") + &ACT.replace("return", "call fib\n return");
    on_every_engine(|config| {
        for text in [looping, &recursing] {
            let (mut vm, main) = start(&config.clone().interruptible(true), text);
            let handle = vm.interrupt_handle().unwrap();
            let (started, has_started) = mpsc::channel();
            vm.host_mut()
                .on_act(move |_, argument| Ok(started.send(()).map_or(0, |()| argument)));
            let stopper = thread::spawn(move || has_started.recv().map(|()| handle.interrupt()));
            assert_eq!(
                call(&mut vm, main, 100).unwrap_err().trap(),
                Some(&Trap::Interrupted)
            );
            stopper.join().unwrap().unwrap();
            assert_usable(&mut vm);
        }
    });
}

#[test]
fn an_interrupt_between_calls_stops_only_the_next() {
    on_every_engine(|config| {
        let (mut vm, main) = start(&config.interruptible(true), FIB);
        vm.interrupt_handle().unwrap().interrupt();
        assert_eq!(
            call(&mut vm, main, 1).unwrap_err().trap(),
            Some(&Trap::Interrupted)
        );
        assert_eq!(call(&mut vm, main, 1).unwrap(), 1);
    });
}

#[test]
fn call_depth_is_exact() {
    on_every_engine(|config| {
        let (mut vm, main) = start(&config.call_depth(100), DESCEND);
        for _ in 0..2 {
            assert_eq!(call(&mut vm, main, 99).unwrap(), 99);
            let error = call(&mut vm, main, 100).unwrap_err();
            assert_eq!(
                (error.trap(), frames(&error).len()),
                (Some(&Trap::StackOverflow), 100)
            );
        }
    });
}

#[test]
fn call_depth_counts_the_calls_beneath_a_host_function() {
    on_every_engine(|config| {
        let (mut vm, main) = start(&config.call_depth(10), ACT);
        vm.host_mut().on_act(move |cx, depth| {
            if depth == 1 {
                Ok(0)
            } else {
                call(cx, main, depth - 1)
            }
        });
        assert_eq!(call(&mut vm, main, 10).unwrap(), 0);
        assert_eq!(
            call(&mut vm, main, 11).unwrap_err().trap(),
            Some(&Trap::StackOverflow)
        );
    });
}

#[test]
fn every_engine_fills_the_stack_at_the_same_depth() {
    on_every_engine(|config| {
        // A frame has four slots, and starts two after its caller's.
        let (mut vm, main) = start(&config.stack_slots(1000).backtrace_depth(1000), DESCEND);
        assert_eq!(call(&mut vm, main, 498).unwrap(), 498);
        assert_eq!(frames(&call(&mut vm, main, 499).unwrap_err()).len(), 499);
    });
}

#[test]
fn stacks_that_are_absurdly_small_or_large_are_errors() {
    on_every_engine(|config| {
        let (mut vm, main) = start(&config.clone().stack_slots(0), FIB);
        assert_eq!(
            call(&mut vm, main, 1).unwrap_err().trap(),
            Some(&Trap::StackOverflow)
        );
        let (mut vm, main) = start(&config.stack_slots(usize::MAX), FIB);
        assert_eq!(call(&mut vm, main, 1).unwrap_err().kind(), ErrorKind::Limit);
    });
}

#[test]
fn endless_recursion_traps_on_a_small_thread() {
    let test = || {
        on_every_engine(|config| {
            // This function's frames are as small as any can be.
            let (mut vm, main) = start(&config, ".function main\n call main\n return");
            let error = vm.call::<(), ()>(main, ()).unwrap_err();
            assert_eq!(
                (error.trap(), frames(&error).len()),
                (Some(&Trap::StackOverflow), 256)
            );
            assert!(error.backtrace().unwrap().is_truncated());

            let (mut vm, main) = start(&config, ACT);
            vm.host_mut()
                .on_act(move |cx, argument| call(cx, main, argument));
            assert_eq!(
                call(&mut vm, main, 0).unwrap_err().trap(),
                Some(&Trap::StackOverflow)
            );
            assert_usable(&mut vm);
        });
    };
    thread::Builder::new()
        .stack_size(256 << 10)
        .spawn(test)
        .unwrap()
        .join()
        .unwrap();
}

#[test]
fn reentry_depth_is_exact() {
    on_every_engine(|config| {
        let (mut vm, main) = start(&config.reentry_depth(5), ACT);
        vm.host_mut().on_act(move |cx, depth| {
            if depth == 0 {
                Ok(0)
            } else {
                call(cx, main, depth - 1)
            }
        });
        for _ in 0..2 {
            assert_eq!(call(&mut vm, main, 5).unwrap(), 0);
            let error = call(&mut vm, main, 6).unwrap_err();
            assert_eq!(
                (error.trap(), frames(&error).len()),
                (Some(&Trap::StackOverflow), 6)
            );
        }
    });
}

#[test]
fn large_host_frames_trap_before_the_native_stack_is_full() {
    if !Engine::Jit.is_available() {
        return;
    }
    on_every_engine(|config| {
        let (mut vm, main) = start(&config.reentry_depth(usize::MAX), ACT);
        vm.host_mut().on_act(move |cx, argument| {
            let ballast = std::hint::black_box([0u8; 100_000]);
            call(cx, main, argument).map(|_| std::hint::black_box(&ballast)[0].into())
        });
        assert_eq!(
            call(&mut vm, main, 0).unwrap_err().trap(),
            Some(&Trap::StackOverflow)
        );
    });
}

#[test]
fn without_code_memory_an_engine_interprets_or_says_so() {
    let (mut vm, main) = start(&Config::new().jit_threshold(0).code_limit(0), FIB);
    assert_eq!(call(&mut vm, main, 15).unwrap(), 610);
    assert_eq!(vm.stats().functions_compiled, 0);

    if Engine::Jit.is_available() {
        let (mut vm, main) = start(&Config::new().engine(Engine::Jit).code_limit(0), FIB);
        assert_eq!(
            call(&mut vm, main, 15).unwrap_err().kind(),
            ErrorKind::Limit
        );
    }
}
