//! Freeing a load.

use vm_core::{ErrorKind, Linkage};

use crate::machine::{Value, assemble, with};

#[test]
fn code_that_has_been_unloaded_is_an_error_to_call() {
    let unit = assemble("fn answer 0 1 | int 42 | return");
    with("fn apply 1 1 | get 0 | call_value 0 | return", |program| {
        let mut sizes = Vec::new();
        for _ in 0..50 {
            let instance = program.vm.load(&unit).unwrap();
            let answer = instance.find("answer").unwrap();
            assert_eq!(
                program
                    .call("apply", vec![Value::Function(answer)])
                    .unwrap(),
                [Value::Int(42)]
            );
            program.vm.unload(&instance).unwrap();
            assert_eq!(
                program
                    .call("apply", vec![Value::Function(answer)])
                    .unwrap_err()
                    .kind(),
                ErrorKind::Usage
            );
            assert_eq!(
                program.vm.call::<(), Value>(answer, ()).unwrap_err().kind(),
                ErrorKind::Usage
            );
            assert_eq!(
                program.vm.unload(&instance).unwrap_err().kind(),
                ErrorKind::Usage
            );
            sizes.push((
                program.vm.stats().functions_loaded,
                program.vm.stats().machine_code_bytes,
            ));
        }
        assert_eq!(sizes[10], sizes[49]);
    });
}

#[test]
fn a_load_stays_while_a_fiber_runs_it_or_another_imports_it() {
    let importer = assemble(".import pass (Value) -> (Value) | fn own 0 1 | nil | return");
    with("fn pass 1 1 | get 0 | yield | return", |program| {
        let (pass, vm, instance) = (program.entry("pass"), &mut program.vm, &program.instance);
        let fiber = vm.spawn(pass).unwrap();
        vm.resume(fiber, Value::Nil).unwrap();
        assert_eq!(vm.unload(instance).unwrap_err().kind(), ErrorKind::Usage);
        vm.drop_fiber(fiber).unwrap();
        let other = vm
            .load_with(
                &importer,
                Linkage::new().import(importer.find("pass").unwrap(), pass),
            )
            .unwrap();
        assert_eq!(vm.unload(instance).unwrap_err().kind(), ErrorKind::Usage);
        vm.unload(&other).unwrap();
        vm.unload(instance).unwrap();
        assert_eq!(vm.stats().functions_loaded, 0);
    });
}
