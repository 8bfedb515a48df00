//! Every combination of a few instructions that a compiler treats together. Random programs meet
//! any one of these only rarely.

use crate::support::{Guest, agreed, module, on_every_engine};

/// Takes a value and gives one, with memory that holds the value at 0 and all ones at 16.
fn function(name: usize, body: &str) -> String {
    format!(
        r#"(func (export "{name}") (param $x i64) (result i64) (local $sum f64) (local $turns i32)
            (i64.store (i32.const 0) (local.get $x))
            (i64.store (i32.const 16) (i64.const -1))
            {body})"#
    )
}

fn with_memory(bodies: &[String]) -> opforge::Module {
    let functions = bodies.iter().enumerate();
    let functions: String = functions.map(|(name, body)| function(name, body)).collect();
    module(&format!("(module (memory 1) {functions})"))
}

const VALUES: [i64; 4] = [0x0123_4567_89ab_cdef, 0x7fed_cba9_8765_4321, -0x180, 0x80];

/// Makes `$x` an integer that is mostly used as a float, which the JIT keeps in a float register.
const USE_AS_FLOAT: &str = "(loop
    (local.set $sum (f64.add (local.get $sum) (f64.reinterpret_i64 (local.get $x))))
    (br_if 0 (i32.lt_u (local.tee $turns (i32.add (local.get $turns) (i32.const 1))) (i32.const 3))))
    (f64.store (i32.const 32) (local.get $sum))";

#[test]
fn a_narrow_store_from_a_float_register_writes_only_its_own_bytes() {
    let stores = [
        ("i64.store8", 8),
        ("i64.store16", 16),
        ("i64.store32", 32),
        ("i32.wrap_i64 i32.store8", 8),
        ("i32.wrap_i64 i32.store16", 16),
        ("i32.wrap_i64 i32.store", 32),
    ];
    let module = with_memory(&stores.map(|(store, _)| {
        format!("{USE_AS_FLOAT} i32.const 16 local.get $x {store} (i64.load (i32.const 16))")
    }));
    on_every_engine(|config| {
        let mut guest = Guest::new(&config, &module);
        for (name, (store, bits)) in stores.into_iter().enumerate() {
            for value in VALUES {
                let found: i64 = guest.call(&name.to_string(), value).unwrap();
                assert_eq!(found, value | -1 << bits, "{store} of {value:#x}");
            }
        }
    });
}

#[test]
fn each_way_to_narrow_a_value_works_with_each_other() {
    let mut bodies = Vec::new();
    for (ty, from_i64, to_i64, widths) in [
        ("i32", "i32.wrap_i64", "i64.extend_i32_u", &[8, 16][..]),
        ("i64", "", "", &[8, 16, 32]),
    ] {
        let mut sources = vec![
            format!("local.get $x {from_i64}"),
            format!("{USE_AS_FLOAT} local.get $x {from_i64}"),
        ];
        let (mut steps, mut stores) = (vec![String::new()], vec![format!("{ty}.store")]);
        for bits in widths {
            sources.extend(["s", "u"].map(|sign| format!("i32.const 0 {ty}.load{bits}_{sign}")));
            let masks = [(1u64 << bits) - 1, (1 << (bits - 1)) - 1];
            steps.extend(masks.map(|mask| format!("{ty}.const {mask} {ty}.and")));
            steps.push(format!("{ty}.extend{bits}_s"));
            stores.push(format!("{ty}.store{bits}"));
        }
        for source in &sources {
            for step in &steps {
                bodies.extend(stores.iter().map(|store| {
                    format!("i32.const 16 {source} {step} {store} (i64.load (i32.const 16))")
                }));
                bodies.extend(
                    steps
                        .iter()
                        .map(|next| format!("{source} {step} {next} {to_i64}")),
                );
            }
        }
    }
    let module = with_memory(&bodies);
    agreed(|config| {
        let mut guest = Guest::new(&config, &module);
        let results = |name: usize| {
            VALUES.map(|value| guest.call::<_, i64>(&name.to_string(), value).unwrap())
        };
        (0..bodies.len()).map(results).collect::<Vec<_>>()
    });
}

#[test]
fn values_change_registers_in_any_order_at_calls_and_loops() {
    let orders: Vec<[usize; 4]> = (0..256)
        .map(|order| [0, 2, 4, 6].map(|shift| order >> shift & 3))
        .collect();
    for (ty, from_i32, to_i32) in [
        ("i32", "", ""),
        ("f64", "f64.convert_i32_s", "i32.trunc_f64_s"),
    ] {
        let four = [ty; 4].join(" ");
        let digit = |at| format!("{ty}.const 10 {ty}.mul local.get {at} {ty}.add ");
        let digits = format!("{ty}.const 0 {}", [0, 1, 2, 3].map(digit).concat());
        let arguments = [1, 2, 3, 4]
            .map(|digit| format!("i32.const {digit} {from_i32} "))
            .concat();
        let mut text = format!("(func $digits (param {four}) (result {ty}) {digits})");
        for (name, order) in orders.iter().enumerate() {
            let reordered = order.map(|at| format!("local.get {at} ")).concat();
            text += &format!(
                r#"(func $reorder{name} (param {four}) (result {ty}) (local $again i32)
                    (loop
                        {reordered} local.set 3 local.set 2 local.set 1 local.set 0
                        (br_if 0 (local.tee $again (i32.eqz (local.get $again)))))
                    {reordered} call $digits)
                (func (export "{name}") (result i32) {arguments} call $reorder{name} {to_i32})"#
            );
        }
        let module = module(&format!("(module {text})"));
        on_every_engine(|config| {
            let mut guest = Guest::new(&config, &module);
            for (name, order) in orders.iter().enumerate() {
                // Two turns of the loop and the call each reorder the digits.
                let digits = order.map(|at| order[order[at]] as i32 + 1);
                let expected = digits.iter().fold(0, |number, digit| 10 * number + digit);
                let found: i32 = guest.call(&name.to_string(), ()).unwrap();
                assert_eq!(found, expected, "{ty} in the order {order:?}");
            }
        });
    }
}
