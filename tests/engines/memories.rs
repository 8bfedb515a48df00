//! Several memories, and those with 64-bit addresses.

use opforge::{Config, ErrorKind, Linker, Memory, MemoryType, Store, Vector};

use crate::support::{Guest, module_v3, on_every_engine, run_script_v3};

#[test]
fn an_access_does_the_same_in_every_kind_of_memory() {
    let mut accesses = Vec::new();
    for load in [
        "", "8x8_s", "16x4_u", "32x2_s", "8_splat", "16_splat", "32_splat", "64_splat", "32_zero",
        "64_zero",
    ] {
        accesses.push(format!("(v128.load{load} $m offset=3 AT)"));
    }
    for bits in [8, 16, 32, 64] {
        accesses.push(format!(
            "(v128.load{bits}_lane $m offset=3 1 AT (v128.const i64x2 -2 -3))"
        ));
        accesses.push(format!(
            "(v128.store{bits}_lane $m 1 AT (v128.const i64x2 -200 -300)) (v128.load $m AT)"
        ));
    }
    for bits in [8, 16, 32] {
        accesses
            .extend(["s", "u"].map(|sign| format!("(i64x2.splat (i64.load{bits}_{sign} $m AT))")));
        accesses.push(format!(
            "(i64.store{bits} $m AT (i64.const 0x0102030405)) (v128.load $m AT)"
        ));
        accesses.push(format!(
            "(i64x2.splat (i64.atomic.rmw{bits}.sub_u $m AT (i64.const -77)))"
        ));
    }
    let module = |memories: &str, address: &str| {
        let at = format!("({address}.const 8)");
        let functions = accesses.iter().enumerate().map(|(index, access)| {
            format!(
                r#"(func (export "{index}") (result v128) {})"#,
                access.replace("AT", &at)
            )
        });
        let bytes: String = (0..32)
            .map(|index| format!("\\{:02x}", 255 - 7 * index))
            .collect();
        module_v3(&format!(
            r#"{memories} (data (memory $m) {at} "{bytes}") {}"#,
            functions.collect::<String>()
        ))
    };
    let modules = [
        module("(memory $m 1)", "i32"),
        module("(memory 0) (memory $m 1)", "i32"),
        module("(memory $m i64 1)", "i64"),
        module("(memory 1) (memory $m i64 1 1 shared)", "i64"),
    ];
    on_every_engine(|config| {
        let [first, others @ ..] = modules.each_ref().map(|module| {
            let mut guest = Guest::new(&config, module);
            let call = |index: usize| guest.call::<(), Vector>(&index.to_string(), ()).unwrap();
            (0..accesses.len()).map(call).collect::<Vec<_>>()
        });
        others.iter().for_each(|other| assert_eq!(*other, first));
    });
}

#[test]
fn a_memory_that_a_callee_grows_is_reached_at_once() {
    run_script_v3(
        r#"(module (memory 0) (memory $m i64 0)
          (func $grow (drop (memory.grow $m (i64.const 1))))
          (func (export "fill") (result i64) (local $at i64) (local $sum i64)
            (loop
              call $grow
              (i64.store $m offset=65528 (local.get $at) (memory.size $m))
              (local.set $sum (i64.add (local.get $sum) (i64.load $m offset=65528 (local.get $at))))
              (br_if 0 (i64.lt_u (local.tee $at (i64.add (local.get $at) (i64.const 65536))) (i64.const 6553600))))
            local.get $sum)
          (func (export "load") (param i64) (result i32) (i32.load $m offset=0xfffffffffffffff0 (local.get 0))))
        (assert_return (invoke "fill") (i64.const 5050))
        (assert_trap (invoke "load" (i64.const 16)) "out of bounds memory access")
        (assert_trap (invoke "load" (i64.const 12)) "out of bounds memory access")"#,
    );
}

#[test]
#[cfg(target_pointer_width = "64")]
fn addresses_reach_past_4_gib() {
    run_script_v3(
        r#"(module (memory i64 65537)
          (func (export "f") (param i64) (result i32 i32)
            (i32.store (local.get 0) (i32.const 7)) (i32.load (i64.const 0)) (i32.load (local.get 0))))
        (assert_return (invoke "f" (i64.const 0x100000000)) (i32.const 0) (i32.const 7))
        (assert_trap (invoke "f" (i64.const 0x10000fffd)) "out of bounds memory access")"#,
    );
}

#[test]
fn the_embedder_makes_the_memory_that_a_module_asks_for() {
    let module = module_v3(r#"(import "a" "b" (memory i64 1 2 shared))"#);
    let (.., wanted) = module.imported_memories().next().unwrap();
    let plain = MemoryType::new(1, Some(2));
    assert_eq!(wanted, plain.with_64_bits().shared());

    let mut store = Store::new(&Config::new().memory_limit(1 << 20)).unwrap();
    for ty in [plain, plain.shared(), plain.with_64_bits(), wanted] {
        let memory = Memory::of_type(&mut store, ty).unwrap();
        assert_eq!(memory.ty(&store).unwrap(), ty);
        assert_eq!(memory.share(&store).is_ok(), ty.is_shared());
        let linked = Linker::new()
            .define("a", "b", memory)
            .instantiate(&mut store, &module);
        assert_eq!(
            linked.err().map(|error| error.kind()),
            (ty != wanted).then_some(ErrorKind::Link)
        );
    }
    let mut refusal = |ty| Memory::of_type(&mut store, ty).unwrap_err().kind();
    assert_eq!(refusal(MemoryType::new(1, None).shared()), ErrorKind::Usage);
    assert_eq!(refusal(MemoryType::new(1 << 17, None)), ErrorKind::Usage);
    assert_eq!(
        refusal(MemoryType::new(1 << 48, None).with_64_bits()),
        ErrorKind::Limit
    );
}
