//! A machine with no host: its Vm is `Send` though its values are not, and nothing sees its throws.

#![forbid(unsafe_code)]

use std::cell::RefCell;
use std::rc::Rc;

use vm_core::{Config, ErrorKind, Instance, Unit, Vm};

use crate::common::on_every_engine;

vm_macros::machine!("tests/control/hostless.toml");

thread_local! {
    static DROPPED: RefCell<Vec<i32>> = const { RefCell::new(Vec::new()) };
}

pub struct Noisy(i32);

impl Drop for Noisy {
    fn drop(&mut self) {
        DROPPED.with_borrow_mut(|dropped| dropped.push(self.0));
    }
}

fn start() -> (Vm<Hostless>, Instance) {
    let text = ".function same (Value) -> (Value) \n get 0 \n return
        .function fail (Value) -> () \n get 0 \n throw";
    let mut vm = Vm::new((), &Config::new()).unwrap();
    let instance = vm.load(&Unit::assemble(text).unwrap()).unwrap();
    (vm, instance)
}

fn elsewhere<R: Send>(work: impl FnOnce() -> R + Send) -> R {
    std::thread::scope(|scope| scope.spawn(work).join().unwrap())
}

fn call_same(vm: &mut Vm<Hostless>, instance: &Instance) -> Result<(), ErrorKind> {
    let result = vm.call::<_, Value>(instance.find("same").unwrap(), Value::Nil);
    result.map(drop).map_err(|error| error.kind())
}

#[test]
fn an_exception_ties_a_vm_to_its_thread_until_it_is_taken() {
    let ((mut vm, instance), shared) = (start(), Rc::new(Noisy(0)));
    let (fail, value) = (
        instance.find("fail").unwrap(),
        Value::Shared(Rc::clone(&shared)),
    );
    let error = vm.call::<_, ()>(fail, value).unwrap_err();
    assert!(elsewhere(|| vm.take_exception::<Value>(&error).is_none()));
    assert_eq!(
        elsewhere(|| call_same(&mut vm, &instance)),
        Err(ErrorKind::Usage)
    );
    assert!(vm.take_exception::<Value>(&error).is_some());
    assert_eq!(elsewhere(|| call_same(&mut vm, &instance)), Ok(()));
    assert_eq!(Rc::strong_count(&shared), 1);
}

#[test]
fn another_thread_neither_uses_nor_drops_a_fibers_values() {
    let ((mut vm, instance), shared) = (start(), Rc::new(Noisy(0)));
    let fiber = vm.spawn(instance.find("same").unwrap()).unwrap();
    vm.resume(fiber, Value::Shared(Rc::clone(&shared))).unwrap();
    elsewhere(move || {
        assert!(vm.take_values::<Value>(fiber).is_err());
        assert_eq!(vm.drop_fiber(fiber).unwrap_err().kind(), ErrorKind::Usage);
    });
    assert_eq!(Rc::strong_count(&shared), 2);
}

#[test]
fn an_engine_that_catches_drops_what_the_driver_would() {
    let cases = [
        ("int 1", "int 2", "int 9", vec![5, 4]),
        ("noisy 1", "noisy 2", "int 9", vec![3, 2, 1, 5, 4]),
        ("noisy 1", "int 2", "noisy 9", vec![3, 1, 5, 4, 9]),
    ];
    for (argument, operand, exception, order) in cases {
        let beneath = argument.replace('1', "3");
        let text = format!(
            ".function inner (Value) -> (Value) | {beneath} | {exception} | throw
             .function outer (Value) -> (Value) | {operand} | int 0 | call inner | second | return
             .function main () -> (Value) | .catch start, end, caught, 1
             noisy 4 | start: | noisy 5 | {argument} | call outer | end: | return | caught: | second | return"
        );
        let unit = Unit::assemble(&text.replace('|', "\n")).unwrap();
        on_every_engine(|config| {
            let mut vm = Vm::<Hostless>::new((), &config).unwrap();
            let main = vm.load(&unit).unwrap().find("main").unwrap();
            for _ in 0..3 {
                let caught = vm.call::<(), Value>(main, ()).unwrap();
                assert!(matches!(caught, Value::Int(9) | Value::Shared(_)));
                drop(caught);
                assert_eq!(DROPPED.take(), order);
            }
        });
    }
}
