//! Enums, exceptions, fibers and the rest of docs/values.md and docs/control.md, on every engine.

mod borrowing;
mod calls;
#[path = "../common/mod.rs"]
mod common;
mod debugging;
mod exceptions;
mod fibers;
mod loops;
mod machine;
mod moving;
mod ownership;
mod unloading;
mod variadic;

#[test]
#[ignore]
fn dis() {
    let text = std::env::var("T").unwrap();
    let c = vm_core::Config::new().engine(vm_core::Engine::Jit);
    if std::env::var("M").is_ok() {
    let mut vm = vm_core::Vm::<moving::Moving>::new(moving::heap(), &c).unwrap();
    let i = vm.load(&vm_core::Unit::assemble(&text.replace('|', "\n")).unwrap()).unwrap();
    return println!("{}", vm.disassemble_native(i.find("main").unwrap()).unwrap());
    }
    let mut vm = vm_core::Vm::<machine::Control>::new(Default::default(), &c).unwrap();
    let i = vm.load(&machine::assemble(&text)).unwrap();
    println!("{}", vm.disassemble_native(i.find("main").unwrap()).unwrap());
}
