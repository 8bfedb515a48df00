//! Every engine shows a collector the same roots.

use vm_core::{Config, Entry, ErrorKind, Unit, Vm};

use crate::on_every_engine;
use crate::traced::{Collector, Handle, Traced};

fn start(config: &Config, text: &str) -> (Vm<Traced>, Entry) {
    let mut vm = Vm::<Traced>::new(Collector::default(), config).unwrap();
    let instance = vm.load(&Unit::assemble(text).unwrap()).unwrap();
    vm.host_mut().callback = instance.find("callback");
    (vm, instance.find("main").unwrap())
}

#[test]
fn roots_are_the_locals_environments_and_operands_of_every_frame() {
    let text = "
        .function main (Handle, i32) -> (Handle)
        .local Handle
            handle 2
            push 77
            handle 3      ; the argument
            handle 4      ; the callee's environment
            call inner
            set 2
            pop
            get 2
            join
            return
        .function inner (Handle) -> (Handle)
            get 0
            handle 5
            join          ; 8, in no local
            handle 6
            collect
            join
            return";
    on_every_engine(|config| {
        let (mut vm, main) = start(&config.checking(true), text);
        for _ in 0..3 {
            let result: Handle = vm.call_with_env(main, Handle(9), (Handle(1), 55)).unwrap();
            assert_eq!(result, Handle(16));
        }
        assert_eq!(vm.host().collections, [[1, 2, 3, 4, 6, 8, 9, 1000]; 3]);
    });
}

#[test]
fn roots_include_the_frames_beneath_a_host_function() {
    let text = "
        .function main () -> (Handle)
            handle 1
            handle 2
            reenter
            join
            return
        .function callback (Handle) -> (Handle)
            env
            collect
            return";
    on_every_engine(|config| {
        let (mut vm, main) = start(&config.checking(true), text);
        assert_eq!(vm.call::<(), Handle>(main, ()).unwrap(), Handle(501));
        assert_eq!(vm.host().collections, [[1, 2, 2, 500, 500, 1000]]);
        vm.roots(|_, _, bits| panic!("{bits} is a root between calls"));
    });
}

#[test]
fn the_error_hook_sees_the_frames_that_each_call_unwinds() {
    let text = "
        .function main () -> (Handle)
            handle 1
            reenter
            return
        .function callback (Handle) -> (Handle)
            handle 2
            handle 3
            fail";
    on_every_engine(|config| {
        let (mut vm, main) = start(&config, text);
        let error = vm.call::<(), Handle>(main, ()).unwrap_err();
        assert_eq!(crate::frames(&error), [("callback", 9), ("main", 4)]);
        assert_eq!(
            vm.host().unwinds,
            [vec![1, 1, 2, 3, 500, 1000], vec![1, 1000]]
        );
    });
}

#[test]
fn an_environment_must_have_the_type_of_the_table() {
    let (mut vm, main) = start(&Config::new(), ".function main ()\n return");
    let error = vm.call_with_env::<(), ()>(main, 5i64, ()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Usage);
}

#[test]
fn checking_finds_a_pointer_that_outlives_its_frame() {
    let text = "
        .function main () -> (Handle)
            env
            call leak
            env
            collect
            pop
            follow
            collect
            return
        .function leak () -> (i64)
        .local Handle, Handle, Handle, Handle, Handle, Handle
            address 5
            return";
    let config = Config::new().engine(vm_core::Engine::Switch);
    let (mut vm, main) = start(&config, text);
    assert_eq!(vm.call::<(), Handle>(main, ()).unwrap(), Handle(1000));

    let (mut vm, main) = start(&config.checking(true), text);
    let error = vm.call::<(), Handle>(main, ()).unwrap_err();
    assert_eq!(
        error.to_string(),
        "in function `main`, a root was read from a dead slot"
    );
}
