//! Calls in both directions, and every way in which one can fail.

use vm_core::{Config, Entry, Error, ErrorKind, Memory, Trap, Word};

use crate::plain::{ACT, FIB, assert_usable, call, load, start};
use crate::{frames, on_every_engine, panic_of};

#[test]
fn typed_calls_pass_every_type_both_ways() {
    let text = ".function main (i32, i64, f32, f64) -> (f64, f32, i64, i32)
        get 3\n get 2\n get 1\n get 0\n return";
    on_every_engine(|config| {
        let (mut vm, main) = start(&config, text);
        let results: (f64, f32, i64, i32) = vm.call(main, (-1, i64::MIN, 1.5f32, -0.25)).unwrap();
        assert_eq!(results, (-0.25, 1.5, i64::MIN, -1));

        let mut words = [0; 4];
        vm.call_words(main, &[u64::MAX, 2, 0xAB_0000_0003, 4], &mut words)
            .unwrap();
        assert_eq!(words, [4, 3, 2, 0xFFFF_FFFF]);
    });
}

#[test]
fn a_call_with_the_wrong_types_is_refused() {
    let (mut vm, main) = start(&Config::new(), FIB);
    let error = vm.call::<i64, i32>(main, 1).unwrap_err();
    assert_eq!(
        error.to_string(),
        "`main` is (i32) -> (i32), but was called with `i64` for `i32`"
    );
    for error in [
        error,
        vm.call::<(), i32>(main, ()).unwrap_err(),
        vm.call::<i32, ()>(main, 1).unwrap_err(),
        vm.call::<i32, f32>(main, 1).unwrap_err(),
        vm.call::<(i32, i32), i32>(main, (1, 2)).unwrap_err(),
        vm.call_words(main, &[1], &mut []).unwrap_err(),
    ] {
        assert_eq!(error.kind(), ErrorKind::Usage);
    }
}

#[test]
fn an_entry_of_another_vm_or_of_none_is_refused() {
    let (mut vm, own) = start(&Config::new(), FIB);
    let (_other, foreign) = start(&Config::new(), FIB);
    assert_eq!(call(&mut vm, own, 10).unwrap(), 55);
    for bits in [
        0,
        u64::MAX,
        own.to_bits() + 8,
        own.to_bits() - 8,
        foreign.to_bits(),
    ] {
        let error = call(&mut vm, Entry::from_bits(bits), 1).unwrap_err();
        assert_eq!(error.to_string(), "the entry is not a function of this Vm");
    }
}

#[test]
fn a_trap_has_its_cause_and_a_backtrace() {
    let text = "
        .function main (i32) -> (i32)
            get 0
            call \"in\\nner\" @70
            return
        .function \"in\\nner\" (i32) -> (i32)
            push_i32 12
            get 0
            div @80
            return";
    on_every_engine(|config| {
        let (mut vm, main) = start(&config, text);
        for _ in 0..3 {
            let error = call(&mut vm, main, 0).unwrap_err();
            assert_eq!(error.trap(), Some(&Trap::message("division by zero")));
            assert_eq!(
                error.backtrace().unwrap().to_string(),
                "   0: in\\nner @80\n   1: main @70"
            );
            assert_eq!(call(&mut vm, main, 4).unwrap(), 3);
        }
    });
}

#[test]
fn a_dynamic_call_checks_its_signature_across_loads() {
    let text =
        ".function main (i64) -> (i32)\n push_i32 10\n get 0\n call_entry (i32) -> (i32)\n return";
    on_every_engine(|config| {
        let (mut vm, main) = start(&config, text);
        let fib = vm
            .load(&crate::plain::unit(FIB))
            .unwrap()
            .find("main")
            .unwrap();
        assert_eq!(vm.call::<Entry, i32>(main, fib).unwrap(), 55);
        let error = vm.call::<Entry, i32>(main, main).unwrap_err();
        assert_eq!(
            (error.trap(), frames(&error)),
            (Some(&Trap::SignatureMismatch), vec![("main", 4)])
        );
    });
}

#[test]
fn a_host_error_comes_out_with_its_type_and_a_backtrace() {
    on_every_engine(|config| {
        let (mut vm, main) = start(&config, ACT);
        vm.host_mut()
            .on_act(|_, _| Err(Error::host("x".parse::<u8>().unwrap_err())));
        let error = call(&mut vm, main, 1).unwrap_err();
        assert_eq!(
            (error.kind(), frames(&error)),
            (ErrorKind::Host, vec![("main", 3)])
        );
        assert!(error.downcast_ref::<std::num::ParseIntError>().is_some());
        assert_usable(&mut vm);
    });
}

#[test]
fn a_host_function_can_call_back_and_handle_the_failure() {
    let text = "
        .function main (i32) -> (i32)
            push_i32 100
            get 0
            act
            add
            return
        .function divide (i32) -> (i32)
            push_i32 12
            get 0
            div
            return";
    on_every_engine(|config| {
        let (mut vm, instance) = load(&config, text);
        let (main, divide) = (
            instance.find("main").unwrap(),
            instance.find("divide").unwrap(),
        );
        vm.host_mut().on_act(move |cx, argument| {
            call(cx, divide, argument).or_else(|error| {
                assert_eq!(frames(&error), [("divide", 11), ("main", 5)]);
                assert_eq!(cx.backtrace().frames().len(), 1);
                Ok(-1)
            })
        });
        for (argument, result) in [(3, 104), (0, 99), (6, 102), (0, 99)] {
            assert_eq!(call(&mut vm, main, argument).unwrap(), result);
        }
    });
}

#[test]
fn a_host_function_can_load_code_and_run_another_vm() {
    on_every_engine(|config| {
        let (mut vm, main) = start(&config, ACT);
        vm.host_mut().on_act(move |cx, argument| {
            let (mut other, fib) = start(&config, FIB);
            let loaded = cx.load(&crate::plain::unit(FIB))?.find("main").unwrap();
            call(cx, loaded, call(&mut other, fib, argument)?)
        });
        assert_eq!(call(&mut vm, main, 7).unwrap(), 233);
    });
}

#[test]
fn a_host_panic_resumes_in_the_caller_and_spares_the_vm() {
    on_every_engine(|config| {
        let (mut vm, main) = start(&config, ACT);
        vm.host_mut().on_act(move |cx, depth| match depth {
            0 => panic!("the host panicked"),
            _ => call(cx, main, depth - 1),
        });
        for depth in [0, 3] {
            assert_eq!(panic_of(|| call(&mut vm, main, depth)), "the host panicked");
            assert_usable(&mut vm);
        }
    });
}

#[test]
fn so_does_a_panic_in_a_row() {
    let text = "
        .function main (i32) -> (i32)\n get 0\n call inner\n return
        .function inner (i32) -> (i32)\n get 0\n insist\n return";
    on_every_engine(|config| {
        let (mut vm, main) = start(&config, text);
        for _ in 0..3 {
            assert_eq!(panic_of(|| call(&mut vm, main, 0)), "a row panicked");
            assert_eq!(call(&mut vm, main, 5).unwrap(), 5);
        }
    });
}

#[test]
fn a_host_function_is_held_to_its_declared_effects() {
    let text = ".memory 65536\n.function main (i32) -> (i32)\n get 0\n act_quietly\n return";
    let (mut vm, main) = start(&Config::new(), text);
    vm.host_mut().on_act(move |cx, which| {
        match which {
            0 => cx.roots(|_, _, _| {}),
            1 => _ = call(cx, main, 0),
            _ => _ = cx.grow_memory(cx.current_memory().unwrap(), Memory::PAGE),
        }
        Ok(0)
    });
    for (which, effect) in (0..).zip(["collects", "re-enters", "moves-memory"]) {
        assert_eq!(
            panic_of(|| call(&mut vm, main, which)),
            format!("the host function `act_quietly` needs \"{effect}\" among its `effects`"),
        );
    }
}

#[test]
fn a_vm_gives_its_host_back() {
    let (mut vm, main) = start(&Config::new(), ACT);
    call(&mut vm, main, 8).unwrap();
    assert_eq!(vm.into_host().log, [8]);
}
