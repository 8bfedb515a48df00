//! Units as bytes.

use std::collections::BTreeSet;

use vm_core::{ErrorKind, FunctionIndex, Linkage, Machine, Signature, Type, Unit, UnitBuilder, Vm};

use crate::on_every_engine;
use crate::plain::Plain;

mod first {
    use std::rc::Rc;

    vm_macros::machine!("tests/runtime/binary/first.toml");
}

mod later {
    use std::rc::Rc;

    vm_macros::machine!("tests/runtime/binary/later.toml");
}

type First = first::Stored;
type Later = later::Stored;

/// Every later release must read it. It is never written again.
const VERSION_1: &[u8] = include_bytes!("binary/version-1.unit");
const SOURCE: &str = include_str!("binary/version-1.opasm");

const HEADER: usize = 9;

fn refusal<M: Machine>(bytes: &[u8]) -> String {
    let error = Unit::<M>::from_bytes(bytes).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Invalid, "{error}");
    error.to_string()
}

fn bytes_of<M: Machine>(text: &str) -> Vec<u8> {
    Unit::<M>::assemble(&text.replace('|', "\n"))
        .unwrap()
        .to_bytes()
        .unwrap()
}

/// A body with a header and a checksum that are right.
fn sealed(body: &[u8]) -> Vec<u8> {
    let mut bytes = [b"\0opu\x01", &(body.len() as u32).to_le_bytes()[..], body].concat();
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes
}

fn body(bytes: &[u8]) -> &[u8] {
    &bytes[HEADER..bytes.len() - 4]
}

fn check_runs<M: Machine<Host = ()>>(linkage: fn() -> Linkage<M>) {
    let unit = Unit::<M>::from_bytes(VERSION_1).unwrap();
    let library = Unit::<M>::assemble(".function same (i32) -> (i32) \n get 0 \n return").unwrap();
    on_every_engine(|config| {
        let mut vm = Vm::<M>::new((), &config).unwrap();
        let same = vm.load(&library).unwrap().find("same").unwrap();
        let linkage = linkage().import(unit.find("the host's").unwrap(), same);
        let instance = vm.load_with(&unit, linkage).unwrap();
        assert_eq!(vm.memory(instance.memory().unwrap()).len(), 100_000);
        let main = instance.find("main").unwrap();
        let results = [0, 1, 2].map(|way| vm.call::<i32, i32>(main, way).unwrap());
        assert_eq!(results, [1, 40, 40].map(|size| -128 + size - 10));
    });
}

#[test]
fn version_1_is_read_and_written_as_it_was() {
    let unit = Unit::<First>::assemble(SOURCE).unwrap();
    assert_eq!(
        Unit::<First>::from_bytes(VERSION_1)
            .unwrap()
            .disassemble()
            .unwrap(),
        unit.disassemble().unwrap()
    );
    assert_eq!(unit.to_bytes().unwrap(), VERSION_1);
    check_runs::<First>(|| Linkage::new().pool(first::Pool::Constant, [0_i64, 40]));
}

#[test]
fn bytes_outlive_new_and_reordered_rows_types_and_pools() {
    assert_eq!(
        Unit::<Later>::from_bytes(VERSION_1)
            .unwrap()
            .to_bytes()
            .unwrap(),
        VERSION_1
    );
    check_runs::<Later>(|| Linkage::new().pool(later::Pool::Constant, [0_i64, 40]));
}

#[test]
fn what_the_table_lacks_is_named() {
    assert_eq!(
        refusal::<Plain>(VERSION_1),
        "the stored unit is for the machine Stored, not Plain"
    );
    for (text, problem) in [
        (
            "removed | return",
            "opcode `removed`, which in Stored does not exist",
        ),
        (
            "byte 1 | reshaped | return",
            "opcode `reshaped`, which in Stored has other immediates or another stack effect",
        ),
        (
            ".pool retired 1 | return",
            "pool `retired`, which in Stored does not exist",
        ),
        (
            ".pool spare 1 | return",
            "pool `spare`, which in Stored has another type",
        ),
    ] {
        assert_eq!(
            refusal::<Later>(&bytes_of::<First>(text)),
            format!("the stored unit uses the {problem}")
        );
    }
    assert_eq!(
        refusal::<First>(&bytes_of::<Later>(".import f (Flag) -> ()")),
        "the stored unit uses the type `Flag`, which in Stored does not exist"
    );
}

#[test]
fn a_newer_version_and_other_files_are_told_apart() {
    let mut newer = VERSION_1.to_vec();
    newer[4] = 2;
    let error = Unit::<First>::from_bytes(&newer).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsupported);
    assert_eq!(
        error.to_string(),
        "the stored unit has version 2, and this release reads up to 1"
    );
    assert_eq!(
        refusal::<First>(SOURCE.as_bytes()),
        "the bytes are not a stored unit"
    );
    assert_eq!(
        refusal::<First>(&[VERSION_1, b"\n"].concat()),
        "other bytes follow the stored unit"
    );
}

#[test]
fn every_truncation_is_refused() {
    for len in 0..VERSION_1.len() {
        assert_eq!(
            refusal::<First>(&VERSION_1[..len]),
            "the stored unit is cut short"
        );
    }
    let body = body(VERSION_1);
    for len in 0..body.len() {
        let message = refusal::<First>(&sealed(&body[..len]));
        assert!(
            message.starts_with("the stored unit is malformed at byte"),
            "{message}"
        );
    }
}

/// `bytes` with each other value in each place.
fn each_change(bytes: &[u8], mut test: impl FnMut(usize, &[u8])) {
    let mut changed = bytes.to_vec();
    for place in 0..bytes.len() {
        for flips in 1..=u8::MAX {
            changed[place] = bytes[place] ^ flips;
            test(place, &changed);
        }
        changed[place] = bytes[place];
    }
}

#[test]
fn every_damaged_byte_is_refused() {
    each_change(VERSION_1, |place, damaged| {
        let message = Unit::<First>::from_bytes(damaged).unwrap_err().to_string();
        let expected: &[_] = match place {
            0..4 => &["not a stored unit"],
            4 => &["has version", "is damaged"],
            5..HEADER => &["is cut short", "is damaged"],
            _ => &["is damaged"],
        };
        assert!(
            expected.iter().any(|part| message.contains(part)),
            "{place}: {message}"
        );
    });
}

#[test]
fn a_right_checksum_earns_no_trust() {
    let mut verdicts = BTreeSet::new();
    each_change(body(VERSION_1), |_, body| {
        verdicts.insert(match Unit::<First>::from_bytes(&sealed(body)) {
            Ok(unit) => {
                let bytes = unit.to_bytes().unwrap();
                assert_eq!(
                    Unit::<First>::from_bytes(&bytes)
                        .unwrap()
                        .to_bytes()
                        .unwrap(),
                    bytes
                );
                "accepted"
            }
            Err(error) if error.to_string().starts_with("in function") => "refused by the verifier",
            Err(_) => "refused by the reader",
        });
    });
    assert_eq!(verdicts.len(), 3, "{verdicts:?}");
}

#[test]
fn a_count_is_no_more_than_the_bytes_left() {
    let huge = [0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0x7F];
    // No types, rows, pools or memory; one empty signature; one function, with no locals.
    let start = b"\x06Stored\0\0\0\0\x01\0\0\x01\x01f\0\0\0";
    for place in [0, 7, 8, 9, 11, 12, 13, 14, 15, 19, 20] {
        let message = refusal::<First>(&sealed(&[&start[..place], &huge, &[0; 100]].concat()));
        assert!(
            message.ends_with("a count is more than the bytes that are left"),
            "{place}: {message}"
        );
    }
}

#[test]
fn lazy_functions_are_translated_and_indices_are_kept() {
    let build = |fails: bool| {
        let mut unit = UnitBuilder::<First>::new();
        unit.signature(Signature::new([Type::F64], []));
        for name in ["twin", "twin", ""] {
            unit.declare(name, Signature::new([], [Type::I32]));
        }
        unit.define_lazily(move |function, body| {
            if fails {
                return Err(vm_core::Error::invalid("no source"));
            }
            let mut built = first::Builder::new();
            built.word(function.index()).r#return().word(9).r#return();
            *body = built.into();
            Ok(())
        });
        unit.finish().unwrap()
    };
    assert_eq!(build(true).to_bytes().unwrap_err().to_string(), "no source");
    let unit = Unit::<First>::from_bytes(&build(false).to_bytes().unwrap()).unwrap();
    assert_eq!(
        unit.disassemble().unwrap(),
        build(false).disassemble().unwrap()
    );
    let mut vm = Vm::<First>::new((), &vm_core::Config::new()).unwrap();
    let last = vm.load(&unit).unwrap().entry(FunctionIndex::new(2));
    assert_eq!(vm.call::<(), i32>(last, ()).unwrap(), 2);
}

#[test]
fn an_instruction_takes_a_few_bytes() {
    let text = format!("byte 0 | {} return", "byte 5 | add |".repeat(5000));
    assert!(bytes_of::<First>(&text).len() < 10_000 * 5 / 2 + 100);
}
