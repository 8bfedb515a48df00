//! Faults: a guest's, under any signal mask, and those that are passed on.

use std::os::unix::process::ExitStatusExt;
use std::sync::atomic::{AtomicU32, Ordering};
use std::{mem, ptr, thread};

use vm_core::{Config, Entry, Trap, Vm};

use super::{in_child, passes_alone, with_memory};
use crate::on_every_engine;
use crate::plain::{ACT, Plain, call, start};

/// Has a guest fault on a guard page, and then its host function fault on a page of its own.
fn fault_in_the_host() {
    let config = Config::new().jit_threshold(0);
    let (mut vm, main) = start(&config, &with_memory());
    assert_eq!(
        call(&mut vm, main, -1).unwrap_err().trap(),
        Some(&Trap::OutOfBounds)
    );
    let (mut vm, main) = start(&config, ACT);
    // SAFETY: the page is new, and the read is meant to fault.
    vm.host_mut().on_act(|_, _| unsafe {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        Ok(
            libc::mmap(ptr::null_mut(), 1, libc::PROT_NONE, flags, -1, 0)
                .cast::<i32>()
                .read_volatile(),
        )
    });
    _ = call(&mut vm, main, 0);
}

#[test]
fn a_fault_that_is_not_ours_kills_the_process() {
    if let Some(output) = in_child(fault_in_the_host) {
        assert_eq!(output.status.signal(), Some(libc::SIGSEGV));
    }
}

#[test]
fn or_reaches_the_handler_that_was_there_first() {
    extern "C" fn handler(_: libc::c_int) {
        // SAFETY: `_exit` may be called from a signal handler.
        unsafe { libc::_exit(42) }
    }
    let test = || {
        // SAFETY: the handler has the type that `signal` needs.
        unsafe { libc::signal(libc::SIGSEGV, handler as *const () as libc::sighandler_t) };
        fault_in_the_host();
    };
    if let Some(output) = in_child(test) {
        assert_eq!(output.status.code(), Some(42));
    }
}

fn is_blocked(signal: libc::c_int) -> bool {
    // SAFETY: zeros are an empty set, and a null set only reads the mask.
    unsafe {
        let mut mask = mem::zeroed();
        libc::pthread_sigmask(libc::SIG_BLOCK, ptr::null(), &mut mask);
        libc::sigismember(&mask, signal) == 1
    }
}

fn block_all() {
    // SAFETY: the set is filled before it is used.
    unsafe {
        let mut all = mem::zeroed();
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_BLOCK, &all, ptr::null_mut());
    }
}

#[track_caller]
fn assert_traps(vm: &mut Vm<Plain>, main: Entry) {
    assert_eq!(
        call(vm, main, -1).unwrap_err().trap(),
        Some(&Trap::OutOfBounds)
    );
}

#[test]
fn a_guest_traps_on_a_thread_that_blocks_every_signal() {
    passes_alone(|| {
        on_every_engine(|config| {
            let (mut vm, main) = start(&config, &with_memory());
            for calls_before_blocking in [0, 3] {
                let worker = || {
                    (0..calls_before_blocking).for_each(|_| assert_traps(&mut vm, main));
                    block_all();
                    (0..3000).for_each(|_| assert_traps(&mut vm, main));
                    assert!(is_blocked(libc::SIGSEGV), "the thread has its mask back");
                };
                thread::scope(|scope| scope.spawn(worker).join().unwrap());
            }
        });
    });
}

/// Installs `handler` with `flags`, and with `SIGUSR1` in its mask.
fn install(handler: extern "C" fn(libc::c_int), flags: libc::c_int) {
    // SAFETY: zeros are a valid action, and the handler has the type that its flags say.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        (action.sa_sigaction, action.sa_flags) = (handler as libc::sighandler_t, flags);
        libc::sigaddset(&mut action.sa_mask, libc::SIGUSR1);
        libc::sigaction(libc::SIGSEGV, &action, ptr::null_mut());
    }
}

/// A crash reporter writes its report and returns, and the repeated fault then ends the process.
#[test]
fn a_handler_that_asked_to_run_once_runs_once() {
    extern "C" fn reporter(_: libc::c_int) {
        static RUNS: AtomicU32 = AtomicU32::new(0);
        // SAFETY: both may be called from a signal handler.
        unsafe {
            if RUNS.fetch_add(1, Ordering::Relaxed) > 0 {
                libc::_exit(1);
            }
            libc::write(2, c"reported".as_ptr().cast(), 8);
        }
    }
    let test = || {
        install(reporter, libc::SA_RESETHAND);
        fault_in_the_host();
    };
    if let Some(output) = in_child(test) {
        assert_eq!(
            (output.status.signal(), &output.stderr[..]),
            (Some(libc::SIGSEGV), &b"reported"[..])
        );
    }
}

#[test]
fn a_handler_runs_under_the_mask_that_it_asked_for() {
    extern "C" fn handler(_: libc::c_int) {
        let is_as_asked = is_blocked(libc::SIGUSR1) && !is_blocked(libc::SIGSEGV);
        // SAFETY: `_exit` may be called from a signal handler.
        unsafe { libc::_exit(if is_as_asked { 42 } else { 1 }) }
    }
    let test = || {
        install(handler, libc::SA_NODEFER);
        fault_in_the_host();
    };
    if let Some(output) = in_child(test) {
        assert_eq!(output.status.code(), Some(42));
    }
}
