//! Units, their loads, and what belongs to each.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::thread;

use vm_core::{
    Config, Engine, Error, ErrorKind, FunctionIndex, Linkage, Signature, Type, UnitBuilder,
};

use crate::plain::{Builder, FIB, Plain, Pool, SUM, assert_usable, call, start, unit, vm};
use crate::{frames, on_every_engine, panic_of};

#[test]
fn each_load_has_its_own_pools_cells_and_quickened_code() {
    let unit = unit(
        ".pool constant 2\n.pool slot 9\n.function main () -> (i64, i32, i32, i32)
         constant 1\n slot 8\n count\n first\n return",
    );
    on_every_engine(|config| {
        let mut vm = vm(&config);
        for constant in [-5i64, 1 << 40] {
            let linkage = Linkage::new().pool(Pool::Constant, [0, constant]);
            let main = vm.load_with(&unit, linkage).unwrap().find("main").unwrap();
            for (count, quickened) in [(1, 1), (2, 2), (3, 2)] {
                let results: (i64, i32, i32, i32) = vm.call(main, ()).unwrap();
                assert_eq!(results, (constant, 8, count, quickened));
            }
        }
        assert_eq!(vm.stats().instructions_quickened, 2);
    });
}

#[test]
fn a_linkage_must_fit_its_unit() {
    let (mut vm, fib) = start(&Config::new(), FIB);
    let (_other, foreign) = start(&Config::new(), FIB);
    let unit = unit(".pool constant 1\n.import f (i32) -> (i32)\n.import g (i64)");
    let (f, g) = (FunctionIndex::new(0), FunctionIndex::new(1));
    let wide = vm
        .load(&crate::plain::unit(".function g (i64)\n return"))
        .unwrap()
        .find("g")
        .unwrap();
    let imports = || Linkage::<Plain>::new().import(f, fib).import(g, wide);
    for (linkage, message) in [
        (Linkage::new(), "import `f` is not supplied"),
        (
            Linkage::new().import(g, fib),
            "import `g` must be (i64) -> (), but is given (i32) -> (i32)",
        ),
        (
            Linkage::new().import(f, foreign),
            "import `f`: the entry is not a function of this Vm",
        ),
        (imports().import(f, fib), "import `f` is supplied twice"),
        (
            imports().import(FunctionIndex::new(2), fib),
            "function 2 is not an import",
        ),
        (imports(), "pool `constant` needs 1 words, but is given 0"),
        (
            imports().pool(Pool::Constant, [1i64]).pool(Pool::Slot, [1]),
            "pool `slot` has no `type`, so it takes no words",
        ),
    ] {
        let error = vm.load_with(&unit, linkage).unwrap_err();
        assert_eq!(
            (error.kind(), error.to_string().as_str()),
            (ErrorKind::Link, message)
        );
    }
    let instance = vm
        .load_with(&unit, imports().pool(Pool::Constant, [1i64]))
        .unwrap();
    assert_eq!(instance.entry(f), fib);
}

/// `main` calls the function that its argument picks: one that is fine, or one of three that are not.
fn lazy_unit(translations: Arc<AtomicU32>) -> vm_core::Unit<Plain> {
    let mut unit = UnitBuilder::<Plain>::new();
    let main = unit.declare("main", Signature::new([Type::I32], [Type::I32]));
    let callees = ["fine", "refused", "invalid", "panics"]
        .map(|name| unit.declare(name, Signature::new([], [Type::I32])));
    let mut body = Builder::new();
    let labels = callees.map(|_| body.label());
    body.get(vm_core::Local::new(0));
    body.pick(&labels);
    for (label, callee) in labels.into_iter().zip(callees) {
        body.bind(label).at(callee.index());
        body.call(callee);
        body.r#return();
    }
    unit.define(main, body)
        .define_lazily(move |function, target| {
            translations.fetch_add(1, Ordering::Relaxed);
            let mut body = Builder::new();
            match function.index() {
                1 => _ = body.push_i32(7),
                2 => return Err(Error::invalid("no translation")),
                3 => _ = body.push_i64(7),
                _ => panic!("the translator panicked"),
            }
            body.r#return();
            *target = body.into();
            Ok(())
        });
    unit.finish().unwrap()
}

#[test]
fn a_lazy_function_is_translated_once_for_all_vms() {
    let translations = Arc::new(AtomicU32::new(0));
    let unit = lazy_unit(Arc::clone(&translations));
    assert_eq!(translations.load(Ordering::Relaxed), 0);
    on_every_engine(|config| {
        let mut vm = vm(&config);
        let main = vm.load(&unit).unwrap().find("main").unwrap();
        assert_eq!(call(&mut vm, main, 0).unwrap(), 7);
    });
    assert_eq!(translations.load(Ordering::Relaxed), 1);
}

const BRANCHES: i32 = 20;

/// Each function has a branch for each argument `n`. In that `outer` calls `inner`, which divides 1000 by `n`.
fn branching_unit(is_repeatable: bool, translations: Arc<AtomicU32>) -> vm_core::Unit<Plain> {
    let mut unit = UnitBuilder::<Plain>::new();
    let [_, inner] =
        ["outer", "inner"].map(|name| unit.declare(name, Signature::new([Type::I32], [Type::I32])));
    let translate = move |function, target: &mut vm_core::FunctionBuilder<Plain>| {
        translations.fetch_add(1, Ordering::Relaxed);
        let mut body = Builder::new();
        let labels = [(); BRANCHES as usize].map(|()| body.label());
        body.get(vm_core::Local::new(0));
        body.pick(&labels);
        for (n, label) in (0..).zip(labels) {
            body.bind(label).at(100 + n as u32);
            if function == inner {
                body.push_i32(1000).push_i32(n).div();
            } else {
                body.push_i32(n).call(inner);
            }
            body.r#return();
        }
        *target = body.into();
        Ok(())
    };
    match is_repeatable {
        // SAFETY: a body depends only on its function.
        true => unsafe { unit.define_repeatably(translate) },
        false => unit.define_lazily(translate),
    };
    unit.finish().unwrap()
}

#[test]
fn forgotten_code_is_translated_again_a_few_times_at_most() {
    let direct = Config::new().engine(Engine::Direct);
    for (is_repeatable, config, may_forget) in [
        (true, direct.clone().verified_code_limit(0), true),
        (true, direct.clone().verified_code_limit(1 << 20), false),
        (false, direct.clone().verified_code_limit(0), false),
        (true, direct, false),
    ] {
        let (translations, mut vm) = (Arc::new(AtomicU32::new(0)), vm(&config));
        let unit = branching_unit(is_repeatable, Arc::clone(&translations));
        let outer = vm.load(&unit).unwrap().find("outer").unwrap();
        let error = call(&mut vm, outer, 0).unwrap_err();
        assert_eq!(frames(&error), [("inner", 100), ("outer", 100)]);
        for n in 1..BRANCHES {
            assert_eq!(call(&mut vm, outer, n).unwrap(), 1000 / n);
        }
        let again = translations.load(Ordering::Relaxed) - 2;
        assert_eq!(vm.stats().retranslations, u64::from(again));
        assert!(
            if may_forget { 1..=6 } else { 0..=0 }.contains(&again),
            "{again}"
        );
    }
}

#[test]
fn a_lazy_function_that_fails_fails_only_its_calls() {
    let unit = lazy_unit(Arc::default());
    assert_eq!(unit.verify_all().unwrap_err().to_string(), "no translation");
    on_every_engine(|config| {
        let mut vm = vm(&config);
        let main = vm.load(&unit).unwrap().find("main").unwrap();
        for _ in 0..2 {
            let error = call(&mut vm, main, 1).unwrap_err();
            assert_eq!(
                (error.to_string().as_str(), frames(&error)),
                ("no translation", vec![("main", 2)])
            );
            assert_eq!(
                call(&mut vm, main, 2).unwrap_err().to_string(),
                "in function `invalid`, instruction 1 (source offset 0): `return` needs i32 on the stack, but finds i64",
            );
            assert_eq!(
                panic_of(|| call(&mut vm, main, 3)),
                "the translator panicked"
            );
        }
        assert_usable(&mut vm);
    });
}

#[test]
fn eight_threads_run_one_unit_while_it_tiers_up() {
    let (unit, lazy) = (
        unit(&(FIB.to_owned() + &SUM.replace("main", "sum"))),
        lazy_unit(Arc::default()),
    );
    let run = || {
        let mut vm = vm(&Config::new().engine(vm_core::Engine::Tiered));
        let (instance, lazy) = (vm.load(&unit).unwrap(), vm.load(&lazy).unwrap());
        for _ in 0..50 {
            assert_eq!(
                call(&mut vm, instance.find("main").unwrap(), 15).unwrap(),
                610
            );
            assert_eq!(
                call(&mut vm, instance.find("sum").unwrap(), 5000).unwrap(),
                12_502_500
            );
            assert_eq!(call(&mut vm, lazy.find("main").unwrap(), 0).unwrap(), 7);
        }
        assert_eq!(
            vm.stats().functions_compiled >= 2,
            Engine::Jit.is_available()
        );
    };
    thread::scope(|scope| (0..8).for_each(|_| _ = scope.spawn(run)));
}

#[test]
fn a_vm_can_move_between_threads() {
    on_every_engine(|config| {
        let (mut vm, main) = start(&config, FIB);
        for _ in 0..3 {
            assert_eq!(call(&mut vm, main, 12).unwrap(), 144);
            vm = thread::spawn(move || call(&mut vm, main, 12).map(|_| vm))
                .join()
                .unwrap()
                .unwrap();
        }
    });
}
