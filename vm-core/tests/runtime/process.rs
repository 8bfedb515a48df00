//! Promises about the whole process. Each test runs again, alone, in a child.

use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Output};
use std::{env, fs, ptr, thread};

use vm_core::{Config, Engine, ErrorKind, Memory, Trap, Vm};

use crate::memories::LOAD;
use crate::on_every_engine;
use crate::plain::{ACT, Bench, FIB, Plain, call, start, unit, vm};

const CHILD: &str = "OPFORGE_TEST_CHILD";

/// Gives the child's output in the parent, and nothing in the child once `test` has run there.
fn in_child(test: impl FnOnce()) -> Option<Output> {
    if env::var_os(CHILD).is_some() {
        set_limit(libc::RLIMIT_CORE, 0);
        test();
        return None;
    }
    let mut child = Command::new(env::current_exe().unwrap());
    child
        .env(CHILD, "1")
        .args([thread::current().name().unwrap(), "--exact", "--nocapture"]);
    Some(child.output().unwrap())
}

fn passes_alone(test: impl FnOnce()) {
    if let Some(output) = in_child(test) {
        let (stdout, stderr) = (
            String::from_utf8_lossy(&output.stdout),
            String::from_utf8_lossy(&output.stderr),
        );
        assert!(
            output.status.success() && stdout.contains("1 passed"),
            "{}\n{stdout}{stderr}",
            output.status
        );
    }
}

fn set_limit(resource: libc::__rlimit_resource_t, value: u64) {
    let limit = libc::rlimit {
        rlim_cur: value,
        rlim_max: value,
    };
    // SAFETY: the pointer is to a valid limit.
    assert_eq!(unsafe { libc::setrlimit(resource, &limit) }, 0);
}

/// The process's address space and resident memory, in pages.
fn footprint() -> (u64, u64) {
    let statm = fs::read_to_string("/proc/self/statm").unwrap();
    let mut figures = statm.split(' ').map(|figure| figure.parse().unwrap());
    (figures.next().unwrap(), figures.next().unwrap())
}

fn assert_flat(rounds: u32, mut round: impl FnMut()) {
    (0..rounds / 10).for_each(|_| round());
    let before = footprint();
    (0..rounds).for_each(|_| round());
    let after = footprint();
    assert!(
        after.0 < before.0 + 256 && after.1 < before.1 + 256,
        "from {before:?} to {after:?}"
    );
}

fn with_memory() -> String {
    format!("{LOAD}.memory 65536")
}

#[test]
fn a_million_vms_come_and_go_in_flat_memory() {
    passes_alone(|| {
        let unit = unit(FIB);
        assert_flat(1_000_000, || {
            let mut vm = vm(&Config::new());
            let main = vm.load(&unit).unwrap().find("main").unwrap();
            assert_eq!(call(&mut vm, main, 2).unwrap(), 1);
        });
    });
}

#[test]
fn no_failure_leaks() {
    passes_alone(|| {
        std::panic::set_hook(Box::new(|_| {}));
        let text = with_memory()
            + "\n"
            + &ACT.replace("main", "act")
            + ".function endless\n call endless\n return";
        let unit = unit(&text);
        on_every_engine(|config| {
            let config = config.stack_slots(1000);
            assert_flat(1500, || {
                let mut vm = vm(&config);
                let instance = vm.load(&unit).unwrap();
                let entry = |name| instance.find(name).unwrap();
                vm.host_mut()
                    .on_act(|_, _| std::panic::panic_any("x".repeat(4096)));
                assert_eq!(
                    crate::panic_of(|| call(&mut vm, entry("act"), 0)).len(),
                    4096
                );
                assert_eq!(
                    call(&mut vm, entry("main"), -1).unwrap_err().trap(),
                    Some(&Trap::OutOfBounds)
                );
                assert!(vm.call::<(), ()>(entry("endless"), ()).is_err());
            });
        });
    });
}

fn keep_alive(count: usize, config: &Config) -> Vec<Vm<Plain>> {
    let unit = unit(&with_memory());
    let start = |nth: usize| {
        let mut vm = vm(config);
        let instance = vm.load(&unit).unwrap();
        vm.memory_mut(instance.memory().unwrap())[..8].copy_from_slice(&nth.to_le_bytes());
        (vm, instance.find("main").unwrap())
    };
    let check = |(nth, (mut vm, main)): (usize, (Vm<Plain>, _))| {
        assert_eq!(call(&mut vm, main, 0).unwrap(), nth as i32);
        assert_eq!(
            call(&mut vm, main, 65_533).unwrap_err().trap(),
            Some(&Trap::OutOfBounds)
        );
        vm
    };
    let vms: Vec<_> = (0..count).map(start).collect();
    vms.into_iter().enumerate().map(check).collect()
}

#[test]
fn ten_thousand_vms_live_at_once() {
    passes_alone(|| {
        on_every_engine(|config| assert_eq!(keep_alive(10_000, &config).len(), 10_000))
    });
}

#[test]
fn four_gibibytes_of_address_space_are_enough() {
    passes_alone(|| {
        set_limit(libc::RLIMIT_AS, 4 << 30);
        on_every_engine(|config| {
            let mut vms = keep_alive(10_000, &config);
            assert_eq!(vms[0].stats().guarded_memories, 0);
            let error = vms[0]
                .create_memory(Memory::MAX_LEN, Memory::MAX_LEN)
                .unwrap_err();
            assert_eq!(
                error.to_string(),
                "the system refused a memory of 4294967296 bytes"
            );
        });
    });
}

/// From here on the kernel refuses any mapping that would have all of `protection`.
fn forbid(protection: libc::c_int) {
    use libc::{BPF_ABS, BPF_ALU, BPF_AND, BPF_JEQ, BPF_JMP, BPF_K, BPF_LD, BPF_RET, BPF_W};
    let step = |code: u32, k: u32, jt, jf| libc::sock_filter {
        code: code as u16,
        jt,
        jf,
        k,
    };
    let (load, equals) = (BPF_LD | BPF_W | BPF_ABS, BPF_JMP | BPF_JEQ | BPF_K);
    let (call_number, third_argument) = (0, 32);
    let mut filter = [
        step(load, call_number, 0, 0),
        step(equals, libc::SYS_mmap as u32, 1, 0),
        step(equals, libc::SYS_mprotect as u32, 0, 4),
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
    // SAFETY: the program is valid for the call, and the mapping is at an address of the kernel's choice.
    unsafe {
        assert_eq!(libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
        assert_eq!(
            libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER, &program),
            0
        );
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        assert_eq!(
            libc::mmap(ptr::null_mut(), 1, protection, flags, -1, 0),
            libc::MAP_FAILED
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
