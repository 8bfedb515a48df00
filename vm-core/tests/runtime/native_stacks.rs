//! Hosts that switch native stacks, and how much of one a guest takes.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, CoroutineResult, Yielder};
use vm_core::{Config, Trap};

use crate::on_every_engine;
use crate::plain::{ACT, DESCEND, call, load, start};

const ACT_THEN_LOAD: &str =
    ".memory 65536\n.function main (i32) -> (i32)\n get 0\n act\n load 0\n return";

/// A fiber whose Vm suspends in a host function, and then reads at `address`.
fn fiber(config: &Config, address: i32) -> Coroutine<(), (), Result<i32, Option<Trap>>> {
    let (mut vm, main) = start(config, ACT_THEN_LOAD);
    Coroutine::new(move |yielder: &Yielder<(), ()>, ()| {
        let yielder = std::ptr::from_ref(yielder).expose_provenance();
        vm.host_mut().on_act(move |_, address| {
            // SAFETY: the Vm runs only within this fiber, which the yielder lasts as long as.
            unsafe { &*std::ptr::with_exposed_provenance::<Yielder<(), ()>>(yielder) }.suspend(());
            Ok(address)
        });
        call(&mut vm, main, address).map_err(|error| error.trap().cloned())
    })
}

#[test]
fn vms_take_turns_on_fibers_of_one_thread() {
    on_every_engine(|config| {
        let mut fibers = [-1, 0, -1, -1].map(|address| fiber(&config, address));
        for fiber in &mut fibers {
            assert_eq!(fiber.resume(()), CoroutineResult::Yield(()));
        }
        let [first, second, abandoned, last] = fibers;
        drop(abandoned);
        let results = [first, second, last].map(|mut fiber| fiber.resume(()).as_return().unwrap());
        let trap = Err(Some(Trap::OutOfBounds));
        assert_eq!(results, [trap.clone(), Ok(0), trap]);
    });
}

/// Of the two stacks, one is likely to lie above the Vm's own and the other below.
#[test]
fn a_host_function_calls_the_guest_from_a_small_stack_of_its_own() {
    let earlier = Arc::new(Mutex::new(DefaultStack::new(64 << 10).unwrap()));
    on_every_engine(|config| {
        let text = DESCEND.to_owned() + &ACT.replace("main", "outer");
        let (mut vm, instance) = load(&config, &text);
        let (descend, earlier) = (instance.find("main").unwrap(), earlier.clone());
        vm.host_mut().on_act(move |cx, depth| {
            let later = DefaultStack::new(64 << 20).unwrap();
            let below = corosensei::on_stack(later, || call(cx, descend, depth));
            let above =
                corosensei::on_stack(&mut *earlier.lock().unwrap(), || call(cx, descend, depth));
            assert_eq!(below.as_ref().ok(), above.as_ref().ok());
            above
        });
        let outer = instance.find("outer").unwrap();
        assert_eq!(call(&mut vm, outer, 100_000).unwrap(), 100_000);
        assert_eq!(
            call(&mut vm, outer, -1).unwrap_err().trap(),
            Some(&Trap::StackOverflow)
        );
    });
}

#[test]
fn recursion_through_a_new_stack_each_time_ends_in_a_trap() {
    on_every_engine(|config| {
        let (mut vm, main) = start(&config.reentry_depth(20), ACT);
        vm.host_mut().on_act(move |cx, depth| {
            corosensei::on_stack(DefaultStack::new(256 << 10).unwrap(), || {
                call(cx, main, depth + 1)
            })
        });
        assert_eq!(
            call(&mut vm, main, 0).unwrap_err().trap(),
            Some(&Trap::StackOverflow)
        );
        assert_eq!(vm.host().log.last(), Some(&20));
    });
}

/// `scripts/unoptimised.sh` also runs this with neither optimisation nor debug assertions.
#[test]
fn a_run_of_an_engine_takes_little_native_stack() {
    let straight = "push_i32 1\n add\n digits\n".repeat(300);
    let text = format!(".function main (i32) -> (i32)\n get 0\n{straight} act\n return");
    on_every_engine(|config| {
        let (mut vm, main) = start(&config, &text);
        let outer = AtomicUsize::new(0);
        vm.host_mut().on_act(move |cx, argument| {
            let here = (&raw const argument).addr();
            match outer.swap(here, Ordering::Relaxed) {
                0 => call(cx, main, 0),
                outer => Ok((outer - here) as i32),
            }
        });
        let bytes = call(&mut vm, main, 0).unwrap();
        assert!(bytes < 48 << 10, "{bytes}");
    });
}
