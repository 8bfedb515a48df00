//! The collector, and structs and arrays at the embedder.

use opforge::ValueType::AnyRef as Any;
use opforge::{
    AnyRef, Caller, Config, ErrorKind, ExternRef, FuncType, Linker, Progress, Referent, Trap, Value,
};

use crate::support::{Guest, module_v3, on_every_engine};

const TYPES: &str = r#"
    (type $box (struct (field (mut i32))))
    (type $node (struct (field (ref null $node)) (field (mut anyref))))
    (type $list (array (mut anyref)))
    (type $bytes (array (mut i8)))
    (type $mixed (struct (field (mut i8)) (field v128) (field (mut (ref $box))) (field externref) (field exnref)))
    (func $box (export "box") (param i32) (result (ref $box)) (struct.new $box (local.get 0)))
    (func $unbox (export "unbox") (param anyref) (result i32) (struct.get $box 0 (ref.cast (ref $box) (local.get 0))))
    (func $churn (export "churn") (local $left i32)
      (local.set $left (i32.const 3000))
      (loop
        (drop (array.new $bytes (i32.const -1) (i32.const 200)))
        (global.set $last (struct.new $box (i32.const -1)))
        (br_if 0 (local.tee $left (i32.sub (local.get $left) (i32.const 1))))))
    (global $last (mut anyref) (ref.null any))"#;

/// Each `$churn` then collects several times, and writes over what is freed.
fn guest(config: &Config, imports: &str, rest: &str, linker: &Linker) -> Guest {
    let mut guest = Guest::linked(
        config,
        &module_v3(&format!("{imports} {TYPES} {rest}")),
        linker,
    );
    guest.store.set_heap_limit(256 << 10);
    guest
}

fn call(guest: &mut Guest, name: &str, arguments: &[Value]) -> Result<Vec<Value>, opforge::Error> {
    guest
        .store
        .call_values(guest.instance.func(name)?, arguments)
}

fn new_box(guest: &mut Guest, value: i32) -> AnyRef {
    guest
        .instance
        .new_object(&mut guest.store, 0, &[Value::I32(value)])
        .unwrap()
}

#[test]
fn an_object_outlasts_collections_wherever_it_is() {
    let rest = r#"(tag $tag (param v128 anyref))
        (global $global (mut anyref) (struct.new $box (i32.const 1)))
        (table $table 1 anyref (struct.new $box (i32.const 2)))
        (elem $segment anyref (item (struct.new $box (i32.const 4))))
        (table $externs 1 externref)
        (func $caught (param anyref) (result exnref)
          (try_table (catch_all_ref 0) (throw $tag (v128.const i64x2 8 8) (local.get 0))) unreachable)
        (func $payload (param exnref) (result anyref) (local $payload anyref)
          (block (result v128 anyref) (try_table (catch $tag 0) (throw_ref (local.get 0))) unreachable)
          local.set $payload drop local.get $payload)
        (func (export "sum") (result i32) (local $local anyref) (local $large (ref $list)) (local $mixed (ref $mixed))
          (local $extern externref)
          (local.set $local (call $box (i32.const 8)))
          (local.set $extern (extern.convert_any (call $box (i32.const 16))))
          (table.set $externs (i32.const 0) (extern.convert_any (call $box (i32.const 32))))
          (local.set $large (array.new_default $list (i32.const 1000)))
          (array.set $list (local.get $large) (i32.const 999) (call $box (i32.const 64)))
          (local.set $mixed (struct.new $mixed (i32.const 1) (v128.const i64x2 8 8) (call $box (i32.const 128))
            (extern.convert_any (call $box (i32.const 256))) (call $caught (call $box (i32.const 512)))))
          (struct.new $box (i32.const 1024))
          call $churn
          call $unbox
          (i32.add (call $unbox (global.get $global)))
          (i32.add (call $unbox (table.get $table (i32.const 0))))
          (i32.add (call $unbox (array.get $list (array.new_elem $list $segment (i32.const 0) (i32.const 1)) (i32.const 0))))
          (i32.add (call $unbox (local.get $local)))
          (i32.add (call $unbox (any.convert_extern (local.get $extern))))
          (i32.add (call $unbox (any.convert_extern (table.get $externs (i32.const 0)))))
          (i32.add (call $unbox (array.get $list (local.get $large) (i32.const 999))))
          (i32.add (call $unbox (struct.get $mixed 2 (local.get $mixed))))
          (i32.add (call $unbox (any.convert_extern (struct.get $mixed 3 (local.get $mixed)))))
          (i32.add (call $unbox (call $payload (struct.get $mixed 4 (local.get $mixed))))))"#;
    on_every_engine(|config| {
        let mut guest = guest(&config, "", rest, &Linker::new());
        for _ in 0..5 {
            assert_eq!(guest.call::<(), i32>("sum", ()).unwrap(), 2047);
        }
    });
}

#[test]
fn the_operands_of_a_new_object_outlast_the_collection_that_it_starts() {
    let rest = r#"(func (export "sum") (param $left i32) (result i32) (local $sum i32) (local $node (ref $node))
        (loop
          (local.set $node (struct.new $node
            (struct.new $node (ref.null $node) (struct.new $box (local.get $left)))
            (array.new_fixed $list 2 (call $box (i32.const 1)) (array.new $list (call $box (i32.const 2)) (i32.const 3)))))
          (if (i32.eqz (i32.and (local.get $left) (i32.const 1023))) (then (global.set $last (local.get $node))))
          (local.get $sum)
          (i32.add (call $unbox (struct.get $node 1 (struct.get $node 0 (local.get $node)))))
          (i32.add (call $unbox (array.get $list (ref.cast (ref $list) (struct.get $node 1 (local.get $node))) (i32.const 0))))
          (i32.add (call $unbox (array.get $list
            (ref.cast (ref $list) (array.get $list (ref.cast (ref $list) (struct.get $node 1 (local.get $node))) (i32.const 1)))
            (i32.const 2))))
          local.set $sum
          (br_if 0 (local.tee $left (i32.sub (local.get $left) (i32.const 1)))))
        local.get $sum)"#;
    on_every_engine(|config| {
        let sum: i32 = guest(&config, "", rest, &Linker::new())
            .call("sum", 30_000)
            .unwrap();
        assert_eq!(sum, 30_000 * 30_001 / 2 + 90_000);
    });
}

#[test]
fn a_full_heap_is_an_error_after_which_the_store_works() {
    let rest = r#"(func (export "hoard") (local $chain (ref null $node))
          (loop (local.set $chain (struct.new $node (local.get $chain) (ref.null any))) (br 0)))
        (func (export "array") (param i32) (drop (array.new_default $list (local.get 0))))"#;
    on_every_engine(|config| {
        let mut guest = guest(&config, "", rest, &Linker::new());
        for _ in 0..2 {
            assert_eq!(
                guest.call::<(), ()>("hoard", ()).unwrap_err().kind(),
                ErrorKind::Limit
            );
            assert_eq!(
                guest.call::<i32, ()>("array", -1).unwrap_err().kind(),
                ErrorKind::Limit
            );
            guest.call::<(), ()>("churn", ()).unwrap();
        }
        assert_eq!(guest.store.collect_garbage(), 16);
    });
}

#[test]
fn a_large_array_costs_fuel() {
    let rest =
        r#"(func (export "array") (param i32) (drop (array.new_default $bytes (local.get 0))))"#;
    let mut guest = guest(&Config::new().fuel(1000), "", rest, &Linker::new());
    guest.call::<i32, ()>("array", 6400).unwrap();
    assert_eq!(
        guest.call::<i32, ()>("array", 64_000).unwrap_err().trap(),
        Some(&Trap::OutOfFuel)
    );
}

#[test]
fn a_struct_can_be_larger_than_any_cell() {
    let rest = format!(
        r#"(type $wide (struct (field {}) (field anyref)))
        (func (export "last") (result i32)
          (struct.new $wide {} (call $box (i32.const 5))) call $churn struct.get $wide 600 call $unbox)"#,
        "i64 ".repeat(600),
        "(i64.const 8)".repeat(600)
    );
    on_every_engine(|config| {
        assert_eq!(
            guest(&config, "", &rest, &Linker::new())
                .call::<(), i32>("last", ())
                .unwrap(),
            5
        )
    });
}

#[test]
fn a_paused_call_keeps_its_objects() {
    let rest =
        r#"(func (export "slow") (result i32) (call $box (i32.const 5)) call $churn call $unbox)"#;
    on_every_engine(|config| {
        let mut guest = guest(&config.fuel(500).resumable(true), "", rest, &Linker::new());
        let progress = guest
            .store
            .start(guest.instance.func("slow").unwrap(), &[])
            .unwrap();
        let Progress::OutOfFuel(paused) = progress else {
            panic!("{progress:?}")
        };
        guest.store.set_fuel(1 << 30).unwrap();
        guest.call::<(), ()>("churn", ()).unwrap();
        let progress = paused.resume(&mut guest.store).unwrap();
        assert!(matches!(progress, Progress::Finished(results) if results == [Value::I32(5)]));
    });
}

#[test]
fn a_host_functions_arguments_last_until_it_returns() {
    let imports = r#"(import "host" "any" (func $any (param anyref) (result anyref)))
        (import "host" "extern" (func $extern (param externref) (result externref)))"#;
    let rest = r#"(func (export "both") (result i32 i32)
        (call $unbox (call $any (call $box (i32.const 1))))
        (call $unbox (any.convert_extern (call $extern (extern.convert_any (call $box (i32.const 2)))))))"#;
    on_every_engine(|config| {
        let churn = |caller: &mut Caller| {
            let churn = caller.instance().func("churn")?;
            caller.call::<(), ()>(churn, ())
        };
        let mut linker = Linker::new();
        linker.func_of_type(
            "host",
            "any",
            FuncType::new([Any], [Any]),
            move |caller, values| churn(caller).map(|()| values.to_vec()),
        );
        linker.func(
            "host",
            "extern",
            move |caller: &mut Caller, it: ExternRef| churn(caller).map(|()| it),
        );
        let mut guest = guest(&config, imports, rest, &linker);
        assert_eq!(guest.call::<(), (i32, i32)>("both", ()).unwrap(), (1, 2));
        assert_eq!(guest.store.collect_garbage(), 16);
    });
}

#[test]
fn the_embedder_holds_what_it_is_given_until_it_releases_it() {
    let rest = r#"(func (export "out") (result externref) (extern.convert_any (call $box (i32.const 2))))
        (func (export "in") (param externref) (result i32) (call $unbox (any.convert_extern (local.get 0))))"#;
    let [mut guest, mut stranger] =
        [(); 2].map(|()| guest(&Config::new(), "", rest, &Linker::new()));
    let [Value::AnyRef(first)] = call(&mut guest, "box", &[Value::I32(1)]).unwrap()[..] else {
        panic!()
    };
    let second: ExternRef = guest.call("out", ()).unwrap();
    guest.call::<(), ()>("churn", ()).unwrap();
    assert_eq!(first.get(&guest.store, 0).unwrap(), Value::I32(1));
    assert_eq!(guest.call::<_, i32>("in", second).unwrap(), 2);
    assert_eq!(second.id(), None);

    new_box(&mut stranger, 3);
    assert_eq!(
        first.referent(&stranger.store).unwrap_err().kind(),
        ErrorKind::Usage
    );
    assert_eq!(
        guest
            .instance
            .new_object(&mut stranger.store, 0, &[Value::I32(1)])
            .unwrap_err()
            .kind(),
        ErrorKind::Usage
    );

    first.release(&guest.store).unwrap();
    AnyRef::from(second).release(&guest.store).unwrap();
    guest.store.collect_garbage();
    new_box(&mut guest, 4);
    assert_eq!(
        call(&mut guest, "unbox", &[Value::AnyRef(first)])
            .unwrap_err()
            .kind(),
        ErrorKind::Usage
    );
    assert!(
        guest
            .call::<_, i32>("in", second)
            .unwrap_err()
            .to_string()
            .contains("was not held")
    );
}

#[test]
fn the_embedder_reads_and_writes_fields_at_their_types() {
    let rest = r#"(func (export "only_boxes") (param (ref $box))) (func (export "only_eq") (param eqref))"#;
    let mut guest = guest(&Config::new(), "", rest, &Linker::new());
    let (boxed, small, host) = (
        new_box(&mut guest, 1),
        AnyRef::from_i31(-5),
        AnyRef::from(ExternRef::new(9)),
    );
    let Guest { store, instance } = &mut guest;
    let list = instance
        .new_object(
            store,
            2,
            &[boxed, small, host, AnyRef::NULL].map(Value::AnyRef),
        )
        .unwrap();
    let referents = [0, 1, 2, 3].map(|index| match list.get(store, index).unwrap() {
        Value::AnyRef(element) => element.referent(store).unwrap(),
        other => panic!("{other}"),
    });
    assert_eq!(
        referents,
        [
            Referent::Struct(1),
            Referent::I31(-5),
            Referent::Host(9),
            Referent::Null
        ]
    );
    assert_eq!(list.referent(store).unwrap(), Referent::Array(4));

    let fields = [
        Value::I32(255),
        Value::V128(u128::MAX),
        Value::AnyRef(boxed),
        Value::ExternRef(ExternRef::new(1)),
        Value::ExnRef(None),
    ];
    let mixed = instance.new_object(store, 4, &fields).unwrap();
    assert_eq!(
        [0, 1, 2, 3, 4].map(|index| mixed.get(store, index).unwrap()),
        fields
    );
    mixed.set(store, 0, Value::I32(0x1234)).unwrap();
    assert_eq!(mixed.get(store, 0).unwrap(), Value::I32(0x34));

    let refusals = [
        list.get(store, 4).err(),
        small.get(store, 0).err(),
        mixed.set(store, 1, Value::V128(0)).err(),
        mixed.set(store, 2, Value::AnyRef(list)).err(),
        mixed.set(store, 2, Value::AnyRef(AnyRef::NULL)).err(),
        boxed.set(store, 0, Value::I64(0)).err(),
        instance.new_object(store, 0, &[]).err(),
        instance.new_object(store, 5, &[]).err(),
        instance.new_object(store, 99, &[]).err(),
    ];
    assert_eq!(
        refusals.map(|error| Some(error?.kind())),
        [Some(ErrorKind::Usage); 9]
    );
    let mut accepts = |name| {
        [boxed, list, small, host].map(|it| call(&mut guest, name, &[Value::AnyRef(it)]).is_ok())
    };
    assert_eq!(accepts("only_boxes"), [true, false, false, false]);
    assert_eq!(accepts("only_eq"), [true, true, true, false]);
}

#[test]
fn assembly_text_reaches_no_field() {
    for header in ["", ".pool offset 17\n"] {
        let text = format!("{header}i32_const 1\nref_i31\nstruct_get_i32 8\nhalt");
        let store = &mut opforge::Store::new(&Config::new()).unwrap();
        let outcome = opforge::Module::assemble(&text)
            .and_then(|module| Linker::new().instantiate(store, &module));
        assert!(outcome.unwrap_err().to_string().contains("offset"));
    }
}
