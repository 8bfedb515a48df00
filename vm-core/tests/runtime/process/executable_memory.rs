//! Systems that refuse executable memory, from the start or from some moment on.

use std::ptr;

use vm_core::{Config, Engine, ErrorKind, Vm};

use super::passes_alone;
use crate::on_every_engine;
use crate::plain::{ACT, Bench, FIB, Plain, assert_usable, call, load, start};

/// From here on the kernel refuses any mapping that would have all of `protection`.
fn forbid(protection: libc::c_int) {
    forbid_unless_at(protection, 1);
    // SAFETY: the mapping is at an address of the kernel's choice.
    let mapped = unsafe {
        libc::mmap(
            ptr::null_mut(),
            1,
            protection,
            libc::MAP_PRIVATE | libc::MAP_ANONYMOUS,
            -1,
            0,
        )
    };
    assert_eq!(mapped, libc::MAP_FAILED);
}

/// The same, except at an address whose low half is `spared`.
fn forbid_unless_at(protection: libc::c_int, spared: u32) {
    use libc::{BPF_ABS, BPF_ALU, BPF_AND, BPF_JEQ, BPF_JMP, BPF_K, BPF_LD, BPF_RET, BPF_W};
    let step = |code: u32, k: u32, jt, jf| libc::sock_filter {
        code: code as u16,
        jt,
        jf,
        k,
    };
    let (load, equals) = (BPF_LD | BPF_W | BPF_ABS, BPF_JMP | BPF_JEQ | BPF_K);
    let (call_number, first_argument, third_argument) = (0, 16, 32);
    let mut filter = [
        step(load, call_number, 0, 0),
        step(equals, libc::SYS_mmap as u32, 1, 0),
        step(equals, libc::SYS_mprotect as u32, 0, 6),
        step(load, first_argument, 0, 0),
        step(equals, spared, 4, 0),
        step(load, third_argument, 0, 0),
        step(BPF_ALU | BPF_AND | BPF_K, protection as u32, 0, 0),
        step(equals, protection as u32, 0, 1),
        step(
            BPF_RET | BPF_K,
            libc::SECCOMP_RET_ERRNO | libc::EACCES as u32,
            0,
            0,
        ),
        step(BPF_RET | BPF_K, libc::SECCOMP_RET_ALLOW, 0, 0),
    ];
    let program = libc::sock_fprog {
        len: filter.len() as u16,
        filter: filter.as_mut_ptr(),
    };
    // SAFETY: the program is valid for the call.
    unsafe {
        assert_eq!(libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
        assert_eq!(
            libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER, &program),
            0
        );
    }
}

#[test]
fn no_page_is_ever_writable_and_executable() {
    let has_jit = Engine::Jit.is_available();
    passes_alone(|| {
        forbid(libc::PROT_WRITE | libc::PROT_EXEC);
        on_every_engine(|config| {
            let (mut vm, main) = start(&config, FIB);
            assert_eq!(call(&mut vm, main, 20).unwrap(), 6765);
            let stats = vm.stats();
            assert!(
                stats.engine != Engine::Tiered || stats.functions_compiled == u64::from(has_jit)
            );
        });
    });
}

#[test]
fn without_executable_memory_tiered_stays_in_direct() {
    passes_alone(|| {
        forbid(libc::PROT_EXEC);
        let (mut vm, main) = start(&Config::new(), FIB);
        assert_eq!(call(&mut vm, main, 20).unwrap(), 6765);
        assert!(
            vm.stats()
                .to_string()
                .starts_with("engine: tiered, staying in direct because")
        );
        let error =
            Vm::<Plain>::new(Bench::default(), &Config::new().engine(Engine::Jit)).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Unsupported);
    });
}

/// Each case forbids on a thread of its own, since a filter lasts as long as its thread.
fn on_own_thread(case: impl FnOnce() + Send) {
    std::thread::scope(|scope| scope.spawn(case).join().unwrap());
}

#[track_caller]
fn assert_says_why_it_interprets(vm: &Vm<Plain>) {
    let stats = vm.stats().to_string();
    assert!(
        stats.contains("hot code left interpreted: the system refuses executable memory"),
        "{stats}"
    );
}

#[test]
fn a_refusal_before_a_call_leaves_tiered_in_direct() {
    passes_alone(|| {
        for compiles_ahead in [false, true] {
            on_own_thread(|| {
                let (mut vm, main) = start(&Config::new(), FIB);
                if compiles_ahead {
                    vm.compile(main).unwrap();
                }
                forbid(libc::PROT_EXEC);
                assert_eq!(call(&mut vm, main, 20).unwrap(), 6765);
                assert_eq!(vm.stats().functions_compiled, 0);
                assert_says_why_it_interprets(&vm);
            });
        }
    });
}

/// `outer` has the host act, and then calls `main` for the first time.
fn act_then_fib() -> String {
    format!("{FIB}.function outer (i32) -> (i32)\n get 0\n act\n call main\n return\n")
}

#[test]
fn a_refusal_under_running_machine_code_spares_that_code() {
    passes_alone(|| {
        on_every_engine(|config| {
            on_own_thread(|| {
                let (mut vm, instance) = load(&config, &act_then_fib());
                vm.host_mut().on_act(|_, argument| {
                    forbid(libc::PROT_EXEC);
                    Ok(argument)
                });
                let result = call(&mut vm, instance.find("outer").unwrap(), 20);
                match vm.stats().engine {
                    Engine::Jit | Engine::Subroutine => {
                        assert_eq!(result.unwrap_err().kind(), ErrorKind::Limit)
                    }
                    _ => assert_eq!(result.unwrap(), 6765),
                }
                if matches!(vm.stats().engine, Engine::Tiered | Engine::Inline) {
                    assert_says_why_it_interprets(&vm);
                }
            });
        });
    });
}

/// The page on which vm-core tries whether it may still make code: alone between two unusable ones.
fn trial_page() -> u32 {
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
    let lines: Vec<_> = maps.lines().collect();
    let has = |line: &str, access| line.split(' ').nth(1) == Some(access);
    let found = lines
        .windows(3)
        .find(|three| has(three[0], "---p") && has(three[1], "r-xp") && has(three[2], "---p"));
    u64::from_str_radix(found.unwrap()[1].split('-').next().unwrap(), 16).unwrap() as u32
}

/// As if another thread had given up the right just after the trial.
#[test]
fn a_refusal_that_nothing_foretold_fails_the_calls_in_progress() {
    passes_alone(|| {
        // Compiling a callee makes the trial page.
        let (mut vm, instance) = load(&Config::new().engine(Engine::Jit), &act_then_fib());
        assert_eq!(
            call(&mut vm, instance.find("outer").unwrap(), 3).unwrap(),
            2
        );

        let text = FIB.to_owned() + &ACT.replace("main", "outer");
        let (mut vm, instance) = load(&Config::new().jit_threshold(0), &text);
        let main = instance.find("main").unwrap();
        vm.host_mut().on_act(move |cx, _| {
            forbid_unless_at(libc::PROT_EXEC, trial_page());
            Ok(call(cx, main, 20).unwrap_or(-1))
        });
        let error = call(&mut vm, instance.find("outer").unwrap(), 0).unwrap_err();
        assert_eq!(
            error.to_string(),
            "the system refused to let running machine code go on"
        );
        assert_eq!(call(&mut vm, main, 20).unwrap(), 6765);
        assert_usable(&mut vm);
        assert_says_why_it_interprets(&vm);
    });
}
