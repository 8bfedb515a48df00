//! What the front end refuses and how it says so, and the opcodes with a fast path of their own.

use opforge::{Config, ErrorKind, Linker, Module, Standard, Store};

use crate::support::{Guest, module, on_every_engine};

#[test]
fn another_proposal_is_refused_by_its_name() {
    let modules = [
        ("SIMD", "(func (drop (i32x4.splat (i32.const 0))))"),
        ("SIMD", "(func (param v128))"),
        ("threads", "(memory 1 1 shared)"),
        (
            "threads",
            "(memory 1) (func (drop (i32.atomic.load (i32.const 0))))",
        ),
        ("tail call", "(func (return_call 0))"),
        ("multi-memory", "(memory 1) (memory 1)"),
        ("memory64", "(memory i64 1)"),
        ("memory64", "(table i64 1 funcref)"),
        ("exception handling", "(tag)"),
        ("exception handling", "(func (try_table))"),
        ("legacy exception handling", "(func try catch_all end)"),
        (
            "extended constant expressions",
            "(global i32 (i32.add (i32.const 1) (i32.const 2)))",
        ),
        (
            "typed function references",
            "(type $t (func)) (func (param (ref $t)))",
        ),
        (
            "typed function references",
            "(func (param funcref) (drop (ref.as_non_null (local.get 0))))",
        ),
        ("garbage collection", "(type (struct))"),
        ("garbage collection", "(func (param anyref))"),
        (
            "garbage collection",
            "(global i32 (i32.const 1)) (global i32 (global.get 0))",
        ),
        (
            "wide arithmetic",
            "(func (i64.mul_wide_s (i64.const 1) (i64.const 1)) drop drop)",
        ),
        ("custom page sizes", "(memory 1 (pagesize 1))"),
        ("component model", "\0asm\x0d\0\x01\0"),
    ];
    for (proposal, source) in modules {
        let message = Module::new(source).unwrap_err().to_string();
        assert!(
            message.starts_with(&format!("the {proposal} proposal is not supported")),
            "{source}: {message}"
        );
    }
}

#[test]
fn what_came_after_version_3_is_refused_by_its_name() {
    let modules = [
        (
            "wide arithmetic",
            "(func (i64.mul_wide_s (i64.const 1) (i64.const 1)) drop drop)",
        ),
        ("custom page sizes", "(memory 1 (pagesize 1))"),
        ("stack switching", "(type $f (func)) (type (cont $f))"),
        ("shared-everything threads", "(type (shared (struct)))"),
    ];
    for (proposal, source) in modules {
        let message = Module::with_standard(source, Standard::V3)
            .unwrap_err()
            .to_string();
        assert!(
            message.starts_with(&format!("the {proposal} proposal is not supported")),
            "{source}: {message}"
        );
    }
}

#[test]
fn the_first_mistake_of_a_module_that_threads_validate_is_reported() {
    let function = |value| {
        format!(
            "(func (result i32) {} {value})",
            "f64.const 0 drop ".repeat(100)
        )
    };
    let valid = function("i32.const 1").repeat(1100);
    assert!(Module::new(valid.repeat(2)).is_ok());
    let text = [
        &*valid,
        &function("f32.const 1"),
        &function("i64.const 1").repeat(1100),
    ]
    .concat();
    let message = Module::new(text).unwrap_err().to_string();
    assert!(message.contains("expected i32, found f32"), "{message}");
}

#[test]
fn a_damaged_binary_is_refused_in_one_line_or_translates() {
    let text = include_str!("../cases/br_table_values.wat");
    let tokens = wast::parser::ParseBuffer::new(text).unwrap();
    let whole = wast::parser::parse::<wast::Wat<'_>>(&tokens)
        .unwrap()
        .encode()
        .unwrap();
    let cut = (0..whole.len()).map(|len| whole[..len].to_vec());
    let flipped = (0..whole.len() * 8).map(|bit| {
        let mut bytes = whole.clone();
        bytes[bit / 8] ^= 1 << (bit % 8);
        bytes
    });
    let mut refused = 0;
    for bytes in cut.chain(flipped) {
        match Module::new(bytes) {
            Ok(module) => drop(module.disassemble().unwrap()),
            Err(error) => {
                refused += 1;
                assert_eq!(
                    (error.kind(), error.to_string().lines().count()),
                    (ErrorKind::Invalid, 1),
                    "{error}"
                );
            }
        }
    }
    assert!(refused > whole.len());
}

#[test]
fn assembly_text_has_no_way_to_reach_a_pool() {
    for text in [
        "global_get_i32 0\nhalt",
        "table_size 0\nhalt",
        "data_drop 0\ni32_const 1\nhalt",
    ] {
        assert_eq!(
            Module::assemble(text).unwrap_err().kind(),
            ErrorKind::Invalid,
            "{text}"
        );
    }
    let declared = Module::assemble(".pool global 1\nglobal_get_i32 0\nhalt").unwrap();
    let error = Linker::new()
        .instantiate(&mut Store::new(&Config::new()).unwrap(), &declared)
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Link);
}

/// The table does short copies and fills inline, as words that overlap.
#[test]
fn short_copies_and_fills_match_those_of_a_slice() {
    const END: usize = 1 << 16;
    const WINDOW: usize = 64;
    let module = module(
        r#"(memory (export "memory") 1)
        (func (export "copy") (param i32 i32 i32) (memory.copy (local.get 0) (local.get 1) (local.get 2)))
        (func (export "fill") (param i32 i32 i32) (memory.fill (local.get 0) (local.get 1) (local.get 2)))"#,
    );
    on_every_engine(|config| {
        let mut guest = Guest::new(&config, &module);
        let memory = guest.instance.memory("memory").unwrap();
        let before: [u8; WINDOW] = std::array::from_fn(|index| index as u8);
        let mut check = |name, arguments: [usize; 3], expected: Option<[u8; WINDOW]>| {
            memory.bytes_mut(&mut guest.store).unwrap()[END - WINDOW..].copy_from_slice(&before);
            let outcome = guest.call::<(u32, u32, u32), ()>(
                name,
                arguments.map(|argument| argument as u32).into(),
            );
            assert_eq!(outcome.is_ok(), expected.is_some(), "{name} {arguments:?}");
            assert_eq!(
                memory.bytes(&guest.store).unwrap()[END - WINDOW..],
                expected.unwrap_or(before),
                "{name} {arguments:?}"
            );
        };
        for (len, to) in (0..=34).flat_map(|len| [0, 7, 31, 33, 40, 57].map(|to| (len, to))) {
            let (mut filled, base) = (before, END - WINDOW);
            let fits = filled.get_mut(to..to + len).map(|range| range.fill(0xab));
            check("fill", [base + to, 0x1ab, len], fits.map(|()| filled));
            for from in [0, 8, 32, 41] {
                let mut copied = before;
                let fits = (to.max(from) + len <= WINDOW)
                    .then(|| copied.copy_within(from..from + len, to));
                check("copy", [base + to, base + from, len], fits.map(|()| copied));
            }
        }
    });
}
