//! Memory and address space.

use std::{env, fs};

use vm_core::{Config, Memory, Trap, Vm};

use super::{CHILD, child, passes_alone, set_limit, with_memory};
use crate::on_every_engine;
use crate::plain::{ACT, FIB, Plain, call, unit, vm};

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

/// Each child gets some more address space than it has, and needs 72 MiB for stacks and 32 for data.
#[test]
fn more_address_space_is_never_worse() {
    if let Ok(mebibytes) = env::var(CHILD) {
        set_limit(libc::RLIMIT_CORE, 0);
        set_limit(
            libc::RLIMIT_AS,
            footprint().0 * 4096 + (mebibytes.parse::<u64>().unwrap() << 20),
        );
        let mut vm = vm(&Config::new());
        let main = vm
            .load(&unit(&format!("{FIB}.memory 65536")))
            .unwrap()
            .find("main")
            .unwrap();
        assert_eq!(call(&mut vm, main, 20).unwrap(), 6765);
        vm.create_memory((32 << 20) + 1, u64::MAX).unwrap();
        return;
    }
    let around_code = (64..320).step_by(16);
    let around_guards = (8192..8192 + 400).step_by(25);
    let outcomes: Vec<_> = around_code
        .chain(around_guards)
        .map(|mebibytes| (mebibytes, child(&mebibytes.to_string()).status.success()))
        .collect();
    assert!(!outcomes[0].1 && outcomes[6].1, "{outcomes:?}");
    assert!(
        outcomes.is_sorted_by_key(|outcome| outcome.1),
        "{outcomes:?}"
    );
}
