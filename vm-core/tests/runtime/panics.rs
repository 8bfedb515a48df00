//! A panic while an engine makes code for a callee.

use std::cell::Cell;

use vm_core::{Unit, Vm, Word};

use crate::{on_every_engine, panic_of};

vm_macros::machine!("tests/runtime/panics.toml");

thread_local!(static IS_SORE: Cell<bool> = const { Cell::new(true) });

#[derive(Clone, Copy)]
pub struct Brittle(u64);

impl Word for Brittle {
    fn to_bits(self) -> u64 {
        assert!(self.0 == 0 || !IS_SORE.get(), "it is sore");
        self.0
    }

    fn from_bits(bits: u64) -> Self {
        Self(bits)
    }
}

#[test]
fn it_resumes_from_the_call_and_the_vm_survives() {
    let text = ".function main\n call callee\n return\n.function callee\n sore\n pop\n return";
    let unit = Unit::<Touchy>::assemble(text).unwrap();
    let mut vms = Vec::new();
    on_every_engine(|config| {
        let mut vm = Vm::new((), &config).unwrap();
        let main = vm.load(&unit).unwrap().find("main").unwrap();
        assert_eq!(panic_of(|| vm.call::<(), ()>(main, ())), "it is sore");
        vms.push((vm, main));
    });
    IS_SORE.set(false);
    for (mut vm, main) in vms {
        vm.call::<(), ()>(main, ()).unwrap();
    }
}
