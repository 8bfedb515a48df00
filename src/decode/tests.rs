//! The short way of validating against wasmparser.

use wasmparser::{BinaryReader, FuncToValidate, FunctionBody};

use super::{Sections, features, numeric};
use crate::standard::Standard;

/// Whether the short way and wasmparser accept `body` for `function`. The first must imply the second.
fn verdicts(module: &Sections, function: usize, body: &[u8]) -> (bool, bool) {
    let (ty, features) = (module.functions[function], features::of(Standard::V2));
    let short_way = module.numeric().expect("the types are plain");
    let short = short_way.accept(body, ty, &mut numeric::Allocations::default());
    let function = FuncToValidate {
        resources: module.resources.as_ref().unwrap(),
        index: function as u32,
        ty,
        features,
    };
    let mut validator = function.into_validator(Default::default());
    let reader = BinaryReader::new_features(body, 0, features);
    let full = validator.validate(&FunctionBody::new(reader));
    if let Some(locals) = short {
        assert!(full.is_ok(), "{body:02x?} was accepted: {full:?}");
        assert_eq!(locals, u64::from(validator.len_locals()));
    }
    (short.is_some(), full.is_ok())
}

#[test]
fn each_operator_on_numbers_is_accepted_with_just_the_types_that_it_has() {
    let text = "(module (memory 1) (func (param i32 i64 f32 f64)))";
    let module = Sections::decode(&crate::text::to_binary(text).unwrap(), Standard::V2).unwrap();
    let computing = (0x45..=0xc4).chain([0x1a, 0x1b]).map(|opcode| vec![opcode]);
    let accesses = (0x28..=0x3e).flat_map(|opcode| (0..5).map(move |align| vec![opcode, align, 8]));
    let prefixed = (0..8).map(|opcode| vec![0xfc, opcode]);
    let sized = [
        &[0x3f, 0][..],
        &[0x40, 0],
        &[0xfc, 10, 0, 0],
        &[0xfc, 11, 0],
    ]
    .map(Vec::from);
    let mut valid = 0;
    for operator in computing.chain(accesses).chain(prefixed).chain(sized) {
        // Three inputs and an output, each of which is a parameter or, as 4, nothing.
        for choice in 0..5u32.pow(4) {
            let [a, b, c, output] = [0, 1, 2, 3].map(|digit| (choice / 5u32.pow(digit) % 5) as u8);
            let local =
                |opcode, index| (index < 4).then_some([opcode, index]).into_iter().flatten();
            let mut body = vec![0];
            body.extend([a, b, c].into_iter().flat_map(|index| local(0x20, index)));
            body.extend(
                operator
                    .iter()
                    .copied()
                    .chain(local(0x21, output))
                    .chain([0x0b]),
            );
            let (short, full) = verdicts(&module, 0, &body);
            assert_eq!(short, full, "{body:02x?}");
            valid += usize::from(full);
        }
    }
    assert!(valid > 500, "{valid}");
}

#[test]
fn only_the_longest_numbers_that_fit_are_accepted() {
    let text = "(module (memory 1) (func (param i32)))";
    let module = Sections::decode(&crate::text::to_binary(text).unwrap(), Standard::V2).unwrap();
    for start in [&[0x41][..], &[0x42], &[0x20], &[0x20, 0, 0x28, 0]] {
        for (length, last) in (0..11).flat_map(|length| (0..=255).map(move |last| (length, last))) {
            let body = [&[0], start, &vec![0x80; length], &[last, 0x1a, 0x0b]].concat();
            let (short, full) = verdicts(&module, 0, &body);
            assert_eq!(short, full, "{body:02x?}");
        }
    }
}

#[test]
fn no_damaged_body_is_accepted_that_wasmparser_refuses() {
    let (mut random, mut accepted, mut refused) = (fastrand::Rng::with_seed(1), 0, 0);
    for _ in 0..1000 {
        let config = wasm_smith::Config {
            min_types: 3,
            min_funcs: 2,
            max_instructions: 40,
            max_memories: 1,
            reference_types_enabled: random.u8(..4) == 0,
            compact_imports_enabled: false,
            exceptions_enabled: false,
            extended_const_enabled: false,
            gc_enabled: false,
            memory64_enabled: false,
            relaxed_simd_enabled: false,
            simd_enabled: false,
            tail_call_enabled: false,
            threads_enabled: false,
            wide_arithmetic_enabled: false,
            ..Default::default()
        };
        let mut entropy = vec![0; 4096];
        random.fill(&mut entropy);
        let module = wasm_smith::Module::new(config, &mut arbitrary::Unstructured::new(&entropy));
        let bytes = module.unwrap().to_bytes();
        let module = Sections::decode(&bytes, Standard::V2).unwrap();
        for (function, range) in (module.imported_functions()..).zip(module.bodies.iter().take(4)) {
            for _ in 0..100 {
                let mut body = bytes[range.clone()].to_vec();
                let (at, from) = (random.usize(..body.len()), random.usize(..body.len()));
                match random.u8(..5) {
                    0 => body[at] = random.u8(..),
                    1 => body[at] = random.u8(..0x25),
                    2 => body.insert(at, random.u8(..0x1c)),
                    3 => body.swap(at, from),
                    _ => _ = body.remove(at),
                }
                let (short, full) = verdicts(&module, function, &body);
                accepted += usize::from(short);
                refused += usize::from(!full);
            }
        }
    }
    assert!(accepted > 5000 && refused > 50_000, "{accepted}, {refused}");
}
