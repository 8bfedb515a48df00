//! Vectors where the standard's tests have none: at the embedder, in exceptions, and across calls and tiers.

use opforge::ValueType::{I32, V128};
use opforge::{FuncType, Global, Linker, Progress, Value, Vector};

use crate::support::{Guest, module_v3, on_every_engine};

const BITS: u128 = 0x0123_4567_89ab_cdef_fedc_ba98_7654_3210;

#[test]
fn the_embedder_gives_and_gets_vectors_among_other_values() {
    let module = module_v3(
        r#"(import "host" "swap" (func $swap (param i32 v128 i32) (result v128 i32)))
        (tag $thrown (param v128 i32))
        (global (export "kept") (mut v128) (v128.const i64x2 1 2))
        (func (export "relay") (param v128 i32) (result i32 v128)
          (call $swap (local.get 1) (v128.not (local.get 0)) (i32.const 1))
          local.set 1 global.set 0 local.get 1 global.get 0)
        (func (export "throw") (throw $thrown (global.get 0) (i32.const 3)))"#,
    );
    on_every_engine(|config| {
        let mut linker = Linker::new();
        linker.func_of_type(
            "host",
            "swap",
            FuncType::new([I32, V128, I32], [V128, I32]),
            |_, values| {
                let [Value::I32(a), vector, Value::I32(b)] = *values else {
                    panic!("{values:?}")
                };
                Ok(vec![vector, Value::I32(a + b)])
            },
        );
        let mut guest = Guest::linked(&config, &module, &linker);
        let (relay, kept) = (
            guest.instance.func("relay").unwrap(),
            guest.instance.global("kept").unwrap(),
        );
        assert_eq!(kept.get(&guest.store).unwrap(), Value::V128(2 << 64 | 1));

        let typed: (i32, Vector) = guest.call("relay", (Vector::from_bits(BITS), 6)).unwrap();
        assert_eq!(typed, (7, Vector::from_bits(!BITS)));
        let (arguments, results) = (
            [Value::V128(!BITS), Value::I32(8)],
            [Value::I32(9), Value::V128(BITS)],
        );
        assert_eq!(guest.store.call_values(relay, &arguments).unwrap(), results);
        let progress = guest.store.start(relay, &arguments).unwrap();
        assert!(matches!(progress, Progress::Finished(found) if found == results));

        kept.set(&mut guest.store, Value::V128(BITS >> 1)).unwrap();
        let error = guest.call::<(), ()>("throw", ()).unwrap_err();
        let payload = guest
            .store
            .take_exception(&error)
            .unwrap()
            .payload(&guest.store);
        assert_eq!(payload.unwrap(), [Value::V128(BITS >> 1), Value::I32(3)]);
        let own = Global::new(&mut guest.store, Value::V128(BITS), false).unwrap();
        assert_eq!(own.get(&guest.store).unwrap(), Value::V128(BITS));
    });
}

#[test]
fn more_vectors_than_registers_outlast_calls_and_changes_of_tier() {
    const COUNT: u32 = 40;
    let each = |text: &str| -> String {
        (1..=COUNT)
            .map(|it| text.replace('#', &it.to_string()))
            .collect()
    };
    let module = module_v3(&format!(
        r#"(func $add (param f64 v128 v128) (result v128) (i32x4.add (local.get 1) (local.get 2)))
        (func (export "sum") (param i32) (result v128) (local {})
          (loop {} (br_if 0 (local.tee 0 (i32.sub (local.get 0) (i32.const 1)))))
          (v128.const i64x2 0 0) {})"#,
        each("v128 "),
        each("(local.set # (call $add (f64.const #) (local.get #) (v128.const i32x4 # 1 2 3)))"),
        each("(i32x4.add (local.get #))"),
    ));
    on_every_engine(|config| {
        let sum: Vector = Guest::new(&config, &module).call("sum", 5000).unwrap();
        let lanes = [0, 1, 2, 3].map(|lane| sum.lane::<u32>(lane) / 5000);
        assert_eq!(
            lanes,
            [COUNT * (COUNT + 1) / 2, COUNT, 2 * COUNT, 3 * COUNT]
        );
    });
}
