//! Typed and non-null references, subtypes and `rec` groups: in calls, in linking, and from the
//! embedder.

use opforge::{
    Caller, Config, Error, ErrorKind, ExternRef, FuncType, Linker, Trap, Value, ValueType,
};

use crate::support::{Guest, module, module_v3, on_every_engine, run_script_v3};

/// Every type here is `() -> (i32)` to the machine.
const TYPES: &str = "
    (type $plain (func (result i32)))
    (type $open (sub (func (result i32))))
    (type $child (sub $open (func (result i32))))
    (rec (type $first (func (result i32))) (type $second (func (result i32))))";

const NAMES: [&str; 5] = ["plain", "open", "child", "first", "second"];

fn inherits(found: &str, wanted: &str) -> bool {
    found == wanted || (found, wanted) == ("child", "open")
}

/// A function of each type, which gives its position in the table.
fn library() -> String {
    let functions = NAMES.iter().enumerate().map(|(index, name)| {
        format!(r#"(func ${name} (export "{name}") (type ${name}) (i32.const {index}))"#)
    });
    let functions: String = functions.collect();
    format!(
        r#"(module {TYPES} {functions} (table (export "table") 6 funcref)
            (elem (i32.const 0) $plain $open $child)
            (func $start
                (table.set (i32.const 3) (ref.func $first))
                (table.set (i32.const 4) (ref.func $second)))
            (start $start))"#
    )
}

#[test]
fn an_indirect_call_takes_a_function_of_an_equivalent_type_or_a_subtype() {
    let library = module_v3(&library());
    let calls = NAMES.map(|name| {
        format!(
            r#"(func (export "{name}") (param i32) (result i32) (call_indirect (type ${name}) (local.get 0)))"#
        )
    });
    let import = r#"(import "library" "table" (table 6 funcref))"#;
    // Its types have other indices than the library's.
    let client = module_v3(&format!(
        "(type (func)) {TYPES} {import} {}",
        calls.concat()
    ));
    let old_client = module(&format!(
        "(type $plain (func (result i32))) {import} {}",
        calls[0]
    ));
    on_every_engine(|config| {
        let Guest {
            mut store,
            instance,
        } = Guest::new(&config, &library);
        let mut linker = Linker::new();
        linker.instance("library", &instance);
        for (client, names) in [(&client, &NAMES[..]), (&old_client, &NAMES[..1])] {
            let client = linker.instantiate(&mut store, client).unwrap();
            for wanted in names {
                let mut call = |index: u32| {
                    let outcome = store.call::<u32, u32>(client.func(wanted).unwrap(), index);
                    outcome.map_err(|error| error.trap().unwrap().clone())
                };
                for (index, found) in (0..).zip(NAMES) {
                    let expected = inherits(found, wanted).then_some(index);
                    assert_eq!(
                        call(index),
                        expected.ok_or(Trap::SignatureMismatch),
                        "{found} as {wanted}"
                    );
                }
                assert_eq!(call(5), Err(Trap::message("uninitialized element")));
                assert_eq!(call(6), Err(Trap::message("undefined element")));
            }
        }
    });
}

#[test]
fn an_import_takes_a_function_of_an_equivalent_type_or_a_subtype() {
    let Guest {
        mut store,
        instance,
    } = Guest::new(&Config::new(), &module_v3(&library()));
    let mut linker = Linker::new();
    linker.instance("library", &instance);
    for (found, wanted) in NAMES
        .iter()
        .flat_map(|found| NAMES.map(|wanted| (found, wanted)))
    {
        let client = format!(r#"{TYPES} (import "library" "{found}" (func (type ${wanted})))"#);
        let outcome = linker.instantiate(&mut store, &module_v3(&client));
        assert_eq!(
            outcome.err().map(|error| error.kind()),
            (!inherits(found, wanted)).then_some(ErrorKind::Link),
            "{found} as {wanted}"
        );
    }
}

#[test]
fn an_imported_function_keeps_its_own_type() {
    run_script_v3(&format!(
        r#"{} (register "library")
        (module {TYPES}
            (import "library" "child" (func $imported (type $open)))
            (table 1 (ref $open) (ref.func $imported))
            (func (export "run") (result i32)
                (call_indirect (type $child) (i32.const 0))
                (table.set (i32.const 0) (ref.func $imported))
                (i32.add (call_indirect (type $child) (i32.const 0)))))
        (assert_return (invoke "run") (i32.const 4))"#,
        library()
    ));
}

#[test]
fn what_the_embedder_gives_is_checked_against_the_refined_type() {
    let module = module_v3(&format!(
        r#"{TYPES}
        (import "host" "echo" (func $echo (param externref) (result (ref extern))))
        (import "host" "pick" (func $pick (param funcref) (result (ref $open))))
        (export "echo" (func $echo)) (export "pick" (func $pick))
        (func $plain (export "plain") (type $plain) (i32.const 0))
        (func $child (export "child") (type $child) (i32.const 1))
        (func (export "not_null") (param (ref extern)))
        (func (export "only_null") (param nullfuncref))
        (global (export "global") (mut (ref $plain)) (ref.func $plain))
        (table (export "table") 1 (ref null $open))"#
    ));
    let mut linker = Linker::new();
    linker.func("host", "echo", |_: &mut Caller, given: ExternRef| Ok(given));
    let ty = FuncType::new([ValueType::FuncRef], [ValueType::FuncRef]);
    linker.func_of_type("host", "pick", ty, |_, given| Ok(given.to_vec()));
    let Guest {
        mut store,
        instance,
    } = Guest::linked(&Config::new(), &module, &linker);
    let func = |name| instance.func(name).unwrap();
    let [plain, child] = ["plain", "child"].map(|name| Value::FuncRef(Some(func(name))));
    let (null, seven) = (Value::FuncRef(None), ExternRef::new(7));
    let (global, table) = (
        instance.global("global").unwrap(),
        instance.table("table").unwrap(),
    );

    assert_eq!(
        store.call::<_, ExternRef>(func("echo"), seven).unwrap(),
        seven
    );
    assert_eq!(store.call_values(func("pick"), &[child]).unwrap(), [child]);
    store.call::<_, ()>(func("not_null"), seven).unwrap();
    store.call_values(func("only_null"), &[null]).unwrap();
    global.set(&mut store, plain).unwrap();
    table.set(&mut store, 0, child).unwrap();
    assert_eq!(table.get(&store, 0).unwrap(), child);
    table.set(&mut store, 0, null).unwrap();

    let outcomes: [Result<(), Error>; 11] = [
        store.call(func("not_null"), ExternRef::NULL),
        store
            .call::<_, ExternRef>(func("echo"), ExternRef::NULL)
            .map(drop),
        store.call::<u64, ()>(func("only_null"), u64::MAX),
        store
            .call_values(func("not_null"), &[Value::ExternRef(ExternRef::NULL)])
            .map(drop),
        store.call_values(func("only_null"), &[plain]).map(drop),
        store.call_values(func("pick"), &[plain]).map(drop),
        store.call_values(func("pick"), &[null]).map(drop),
        global.set(&mut store, null),
        global.set(&mut store, child),
        table.set(&mut store, 0, plain),
        table.grow(&mut store, 1, plain).map(drop),
    ];
    assert_eq!(
        outcomes[0].as_ref().unwrap_err().to_string(),
        "expected (ref extern), but got null"
    );
    for (position, outcome) in outcomes.into_iter().enumerate() {
        let kind = outcome.map_err(|error| error.kind());
        assert_eq!(kind, Err(ErrorKind::Usage), "misuse {position}");
    }
}
