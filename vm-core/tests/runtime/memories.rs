//! Memories, with guard pages and without.

use vm_core::{Config, Engine, ErrorKind, Linkage, Memory, Trap};

use crate::plain::{call, load, start, unit, vm};
use crate::{frames, on_every_engine, panic_of};

const PAGE: u64 = Memory::PAGE;
pub const LOAD: &str = ".function main (i32) -> (i32)\n get 0\n load 0\n return\n";

fn with_and_without_guards(mut test: impl FnMut(Config)) {
    on_every_engine(|config| {
        [true, false]
            .into_iter()
            .for_each(|on| test(config.clone().guard_pages(on)))
    });
}

#[test]
fn an_access_past_the_end_traps() {
    with_and_without_guards(|config| {
        for len in [0, 10, PAGE as i32] {
            let (mut vm, main) = start(&config, &format!("{LOAD}.memory {len}"));
            if len != 0 {
                assert_eq!(call(&mut vm, main, len - 4).unwrap(), 0);
            }
            for address in [(len - 3).max(0), len, i32::MIN, -1] {
                let error = call(&mut vm, main, address).unwrap_err();
                assert_eq!(
                    (error.trap(), frames(&error)),
                    (Some(&Trap::OutOfBounds), vec![("main", 3)])
                );
            }
        }
    });
}

#[test]
fn an_offset_does_not_wrap_and_no_memory_is_an_empty_one() {
    let far = format!("{}.memory 65536", LOAD.replace("load 0", "load 0xFFFFFFFF"));
    with_and_without_guards(|config| {
        for (text, address) in [(far.as_str(), 1), (&far, -1), (LOAD, 0)] {
            let (mut vm, main) = start(&config, text);
            assert_eq!(
                call(&mut vm, main, address).unwrap_err().trap(),
                Some(&Trap::OutOfBounds)
            );
        }
    });
}

#[test]
fn running_code_follows_a_memory_that_grows() {
    let text = "
        .memory 65536
        .function main (i32) -> (i32)
            push_i32 8
            push_i32 41
            store 0
            get 0
            grow
            push_i32 8
            load 0
            add
            push_i32 0xFF0000
            load 0
            add
            return";
    with_and_without_guards(|config| {
        let (mut vm, instance) = load(&config, text);
        assert_eq!(
            call(&mut vm, instance.find("main").unwrap(), 255).unwrap(),
            42
        );
        assert_eq!(
            vm.memory(instance.memory().unwrap()).len() as u64,
            256 * PAGE
        );
    });
}

#[test]
fn loads_can_share_a_memory_and_a_call_changes_to_the_callees() {
    let caller = "
        .memory 65536
        .import peek (i32) -> (i32)
        .function main (i32) -> (i32)
            get 0\n push_i32 100\n store 0
            get 0\n call peek
            get 0\n load 0
            add
            return";
    with_and_without_guards(|config| {
        let mut vm = vm(&config);
        let memory = vm.create_memory(PAGE, PAGE).unwrap();
        vm.memory_mut(memory)[4] = 7;
        let peek = vm
            .load_with(&unit(LOAD), Linkage::new().memory(memory))
            .unwrap()
            .find("main")
            .unwrap();
        let unit = unit(caller);
        let linkage = || Linkage::new().import(unit.find("peek").unwrap(), peek);
        for (linkage, sum) in [(linkage(), 107), (linkage().memory(memory), 200)] {
            let main = vm.load_with(&unit, linkage).unwrap().find("main").unwrap();
            for _ in 0..3 {
                assert_eq!(call(&mut vm, main, 4).unwrap(), sum);
            }
        }
    });
}

#[test]
fn growth_stops_at_each_limit() {
    let mut vm = vm(&Config::new().memory_limit(5 * PAGE));
    let (small, open) = (
        vm.create_memory(PAGE, 2 * PAGE).unwrap(),
        vm.create_memory(0, u64::MAX).unwrap(),
    );
    assert_eq!(vm.grow_memory(small, PAGE).unwrap(), PAGE);
    assert_eq!(
        vm.grow_memory(small, PAGE).unwrap_err().to_string(),
        "the memory holds at most 131072 bytes"
    );
    assert_eq!(vm.grow_memory(open, 3 * PAGE).unwrap(), 0);
    let error = vm.grow_memory(open, PAGE).unwrap_err();
    assert_eq!(
        error.to_string(),
        "the memories would pass their limit of 327680 bytes"
    );
    assert_eq!(
        vm.grow_memory(open, 1).unwrap_err().kind(),
        ErrorKind::Usage
    );
    assert_eq!(
        vm.grow_memory(open, !(PAGE - 1)).unwrap_err().kind(),
        ErrorKind::Limit
    );
    assert_eq!(vm.create_memory(1, 1).unwrap_err().kind(), ErrorKind::Limit);
    assert_eq!(
        vm.load(&unit(&format!("{LOAD}.memory 1")))
            .unwrap_err()
            .kind(),
        ErrorKind::Limit
    );
    assert_eq!(vm.stats().memory_bytes, 5 * PAGE);
}

#[test]
fn only_compiled_code_gets_guard_pages() {
    for (engine, is_guarded) in [
        (Engine::Direct, false),
        (
            Engine::Tiered,
            Engine::Jit.is_available() && !crate::is_macos(),
        ),
    ] {
        let mut vm = vm(&Config::new().engine(engine));
        vm.create_memory(PAGE, PAGE).unwrap();
        vm.create_memory(10, PAGE).unwrap();
        assert_eq!(vm.stats().guarded_memories, u64::from(is_guarded));
    }
}

#[test]
fn a_memory_of_another_vm_is_refused() {
    let (mut own, mut other) = (vm(&Config::new()), vm(&Config::new()));
    own.create_memory(1, 1).unwrap();
    let foreign = other.create_memory(1, 1).unwrap();
    assert_eq!(
        panic_of(|| own.memory(foreign).len()),
        "the memory is not of this Vm"
    );
    let error = own
        .load_with(&unit(LOAD), Linkage::new().memory(foreign))
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Link);
}
