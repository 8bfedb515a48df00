//! Code that gets hot on some paths, and then takes others.

use vm_core::{Config, Engine, Entry, Stats, Trap, Unit, Vm};

use crate::common::on_every_engine;
use crate::moving::{Item, Moving, heap};

/// `repeat` adds its second argument to its third as often as its first says. Each of the others can be its `slowly`.
const PROGRAM: &str = "
    .function repeat (Item, Item, Item) -> (Item)
    again: | count_down 0, done | get 2 | get 1 | add slowly | set 2 | jump again | done: | get 2 | return
    .function conses (Item, Item, Item, Item) -> (Item) | get 2 | get 3 | pair | return
    .function throws (Item, Item, Item, Item) -> (Item) | get 0 | throw
    .function yields (Item, Item, Item, Item) -> (Item) | get 0 | yield | return
    .function recurses (Item, Item, Item, Item) -> (Item) | get 0 | get 1 | add recurses | return
    .function gives_two (Item, Item, Item, Item) -> (Item, Item) | get 0 | get 1 | return
    .function total (Item) -> (Item) | number 1 | env | pair | get 0 | number 3 | env | env | call repeat | pair | sum | return";

fn start(config: &Config, slowly: &str) -> (Vm<Moving>, [Entry; 2]) {
    let unit = Unit::assemble(&PROGRAM.replace("slowly", slowly).replace('|', "\n")).unwrap();
    let mut vm = Vm::new(heap(), config).unwrap();
    let instance = vm.load(&unit).unwrap();
    (
        vm,
        ["repeat", "total"].map(|name| instance.find(name).unwrap()),
    )
}

/// The statistics after each of three calls: with integers, and then twice with floats.
fn change_types(config: &Config) -> [Stats; 3] {
    let (mut vm, [repeat, _]) = start(config, "throws");
    let floats = (Item::Ratio(0.5), Item::Ratio(500.5));
    [(Item::Number(2), Item::Number(2002)), floats, floats].map(|(step, sum)| {
        assert_eq!(
            vm.call::<_, Item>(repeat, (Item::Number(1000), step, step))
                .unwrap(),
            sum
        );
        vm.stats()
    })
}

#[test]
fn a_new_type_exits_until_the_code_has_been_replaced() {
    let [before, during, after] = change_types(&Config::new().speculate_after(10));
    if Engine::Jit.is_available() {
        // The only exit is the end of the loop.
        assert_eq!(
            (
                before.functions_speculated,
                before.recompilations,
                before.exits_taken
            ),
            (1, 0, 1)
        );
        assert_eq!((during.functions_speculated, during.recompilations), (1, 1));
        assert!((2..5).contains(&during.exits_taken), "{during}");
        assert_eq!(
            (after.recompilations, after.exits_taken),
            (1, during.exits_taken)
        );
    }
}

#[test]
fn speculation_can_be_turned_off_or_stressed() {
    let config = Config::new().speculate_after(10);
    let [.., plain] = change_types(&config.clone().speculation(false));
    assert_eq!((plain.functions_speculated, plain.exits_taken), (0, 0));
    let [.., stressed] = change_types(&config.stress_exits(true));
    assert_eq!(stressed.exits_taken > 100, Engine::Jit.is_available());
}

#[test]
fn a_loop_that_is_compiled_alone_is_speculated_on() {
    let [.., last] = change_types(&Config::new().speculate_after(10).compile_loops_alone(true));
    let compiled = u64::from(Engine::Jit.is_available());
    assert_eq!(
        (
            last.functions_compiled,
            last.loops_compiled,
            last.functions_speculated
        ),
        (0, compiled, compiled)
    );
}

#[test]
fn awaited_calls_overflow_the_stack_at_one_depth() {
    let mut fuel_left = Vec::new();
    on_every_engine(|config| {
        let (mut vm, [repeat, _]) = start(&config.stack_slots(3000).fuel(1 << 20), "recurses");
        for _ in 0..3 {
            let error = vm.call::<_, Item>(repeat, (Item::Number(1), Item::Number(5), Item::Empty));
            assert_eq!(error.unwrap_err().trap(), Some(&Trap::StackOverflow));
        }
        fuel_left.push(vm.fuel());
    });
    fuel_left.dedup();
    assert_eq!(fuel_left.len(), 1, "{fuel_left:?}");
}

#[test]
fn an_awaited_callee_can_move_objects() {
    on_every_engine(|config| {
        let (mut vm, [_, total]) = start(&config.checking(true), "conses");
        for count in [20, 0, 7] {
            assert_eq!(
                vm.call::<_, Item>(total, Item::Number(count)).unwrap(),
                Item::Number(3 * count)
            );
        }
    });
}

#[test]
fn an_awaited_callee_can_throw_yield_or_have_other_results() {
    on_every_engine(|config| {
        let arguments = (Item::Number(20), Item::Number(5), Item::Empty);
        let (mut vm, [repeat, _]) = start(&config, "throws");
        for _ in 0..5 {
            vm.call::<_, Item>(repeat, (Item::Number(20), Item::Number(5), Item::Number(0)))
                .unwrap();
            let error = vm.call::<_, Item>(repeat, arguments).unwrap_err();
            assert_eq!(error.backtrace().unwrap().frames().len(), 2);
            assert_eq!(vm.take_exception(&error), Some(Item::Number(5)));
        }

        let (mut vm, [repeat, _]) = start(&config, "gives_two");
        for _ in 0..5 {
            vm.call::<_, Item>(repeat, (Item::Number(20), Item::Number(5), Item::Number(0)))
                .unwrap();
            let error = vm.call::<_, Item>(repeat, arguments).unwrap_err();
            assert_eq!(error.trap(), Some(&Trap::SignatureMismatch));
        }

        let (mut vm, [repeat, _]) = start(&config, "yields");
        let fiber = vm.spawn(repeat).unwrap();
        vm.resume(fiber, arguments).unwrap();
        for turn in 1..=20 {
            assert_eq!(vm.take_values::<Item>(fiber).unwrap(), Item::Number(5));
            vm.resume(fiber, Item::Ratio(turn as f32)).unwrap();
        }
        assert_eq!(vm.take_values::<Item>(fiber).unwrap(), Item::Ratio(20.0));
    });
}
