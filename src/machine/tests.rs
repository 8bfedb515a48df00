//! Tests that are written from the table itself. They need its host, and pools to go with it.

use std::sync::Arc;
use std::thread;

use vm_core::spec::{ImmediateKind, OpSpec, Operand, Properties, TypeRef};
use vm_core::testing::Tester;
use vm_core::{Config, Engine, Linkage, Machine, Type, Unit, Vm, Word};

use super::objects::{DataSegment, ElementSegment, Objects};
use super::{Op, Pool, Wasm};
use crate::ValueType;
use crate::decode::Sections;
use crate::types::{GlobalType, Limits, TableType};

/// Adds something to the host, and gives the word that stands for it in a pool.
type AddEntry = fn(&mut Objects) -> u64;

const POOLS: [(Pool, AddEntry); 4] = [
    (Pool::Global, |objects| {
        let ty = GlobalType {
            content: ValueType::I64.into(),
            mutable: true,
        };
        let global = objects.add_global(ty, 0);
        objects.globals[global as usize]
            .bits
            .as_ptr()
            .cast::<u64>()
            .to_bits()
    }),
    (Pool::Table, |objects| {
        let ty = TableType {
            element: ValueType::ExternRef.into(),
            size: Limits {
                min: 40,
                max: Some(200),
                is_64: false,
            },
        };
        let table = objects.add_table(ty).unwrap();
        objects.tables[table as usize].view().to_bits()
    }),
    (Pool::Data, |objects| {
        let mut module = Sections::default();
        module.bytes = (0..=255).collect();
        objects.data.push(DataSegment {
            module: Arc::new(module),
            range: 0..256,
        });
        objects.data.len() as u64 - 1
    }),
    (Pool::Element, |objects| {
        objects.elements.push(ElementSegment {
            ty: ValueType::ExternRef,
            references: (0..40).collect(),
        });
        objects.elements.len() as u64 - 1
    }),
];

/// A random program could use one entry of a pool at two types, and so forge a function or move
/// a NaN's bits. The specification tests and the oracle cover these.
fn needs_validation(name: &str) -> bool {
    name.starts_with("global_") && !name.ends_with("i32") && !name.ends_with("i64")
        || name.starts_with("table_") && (name.ends_with("_func") || name.ends_with("_exn"))
        || name.starts_with("table_") && name.ends_with("_any")
        || ["struct_", "array_", "field_"]
            .iter()
            .any(|start| name.starts_with(start))
        || name.ends_with("_shape")
        || name.ends_with("call_ref")
        || name == "ref_test_func"
        || name.ends_with("_refined")
        || name.ends_with("call_indirect")
        || name.starts_with("call_host")
        || matches!(name, "throw" | "br_unless_tag" | "exception_unpack")
}

fn new_memory(vm: &mut Vm<Wasm>) -> u64 {
    vm.create_memory(1 << 16, 2 << 16).unwrap().to_bits()
}

fn tester() -> Tester<Wasm> {
    let mut tester = Tester::<Wasm>::new(Objects::new).compare_host(|objects| {
        let globals: Vec<_> = objects
            .globals
            .iter()
            .map(|global| global.bits.get())
            .collect();
        let tables: Vec<_> = objects
            .tables
            .iter()
            .map(|table| table.elements())
            .collect();
        format!("{globals:?} {tables:?}")
    });
    for (pool, add) in POOLS {
        tester = tester.pool(pool, 2, move |vm, _| add(vm.host_mut()));
    }
    tester = tester.pool(Pool::Memory, 2, |vm, _| new_memory(vm));
    for name in Op::ALL.iter().map(|op| op.name()) {
        if ["global_", "table_", "_trunc_", "_kind"]
            .iter()
            .any(|part| name.contains(part))
            && !needs_validation(name)
        {
            // SAFETY: truncations check their own range. The pools hold live globals and tables
            // of plain numbers, and no opcode that is left reads a function out of one. No
            // reference is to an object.
            tester = unsafe { tester.trust(name) };
        }
    }
    tester
}

#[test]
fn each_opcode_does_the_same_on_every_engine() {
    let coverage = tester().self_test();
    assert!(
        coverage
            .untested
            .iter()
            .all(|(name, _)| needs_validation(name)),
        "{coverage}"
    );
}

#[test]
fn random_programs_do_the_same_on_every_engine() {
    let coverage = tester().differential();
    assert!(coverage.tested.len() > Op::ALL.len() / 2, "{coverage}");
}

/// Assembly that runs `op` and leaves the stack as it was, unless it jumps, calls or returns.
fn exercise(op: &OpSpec) -> Option<String> {
    if !op.can(Properties::FALLS_THROUGH) || op.can(Properties::JUMPS | Properties::CALLS) {
        return None;
    }
    let needs_objects = [
        "struct_",
        "array_",
        "field_",
        "ref_as_",
        "ref_cast",
        "ref_test_func",
        "ref_test_shape",
        "i31_",
    ];
    if needs_objects
        .iter()
        .chain(&["atomic_wait"])
        .any(|start| op.name.starts_with(start))
    {
        return None;
    }
    // A divisor can't be 0. A length in a dropped segment must be, and an atomic's address can.
    let number = u32::from(!op.can(Properties::USES_HOST) && !op.name.starts_with("atomic_"));
    let push = |input: &Operand| match *input {
        Operand::One(TypeRef::Is(Wasm::FUNC_REF)) => Some("ref_null_func\n".to_owned()),
        Operand::One(TypeRef::Is(Wasm::EXN_REF)) => Some("ref_null_exn\n".to_owned()),
        Operand::One(TypeRef::Is(Wasm::GC_REF)) => Some("ref_null_any\n".to_owned()),
        Operand::One(TypeRef::Is(Wasm::V128)) => Some("v128_const 1, 2\n".to_owned()),
        Operand::One(TypeRef::Is(Type::Value(_))) => Some("ref_null_extern\n".to_owned()),
        Operand::One(TypeRef::Is(ty)) => {
            Some(format!("{}_const {number}\n", Wasm::SPEC.type_name(ty)))
        }
        Operand::One(TypeRef::Variable(_)) => Some("i32_const 0\n".to_owned()),
        _ => None,
    };
    let pushes: String = op.input_values().iter().map(push).collect::<Option<_>>()?;
    let immediates = op
        .immediates
        .iter()
        .filter_map(|immediate| match immediate.kind {
            ImmediateKind::Cell { .. } => None,
            ImmediateKind::Local(_) => Some("1"),
            _ => Some("0"),
        });
    let immediates = immediates.collect::<Vec<_>>().join(", ");
    Some(format!(
        "{pushes}{} {immediates}\n{}",
        op.name,
        "drop\n".repeat(op.output_values().len())
    ))
}

/// A handler whose tail call the compiler didn't make would use up the native stack.
#[test]
fn a_long_loop_over_every_plain_opcode_runs_on_a_small_thread() {
    let body: Vec<_> = Wasm::SPEC.ops[..Wasm::SPEC.rows]
        .iter()
        .filter_map(exercise)
        .collect();
    assert!(body.len() > 500);
    let unit = Unit::<Wasm>::assemble(&format!(
        ".memory 65536\n.pool global 1\n.pool table 1\n.pool data 1\n.pool element 1
        .pool reference 1\n.pool memory 1
        .function main (i32) -> (i32)\n.local i32\nagain:\n{}
        local_get 0\ni32_const 1\ni32_sub\nlocal_tee 0\nbr_if again\ni32_const 7\nhalt",
        body.concat()
    ))
    .unwrap();
    let run = move || {
        for engine in [Engine::Token, Engine::Direct] {
            let mut vm = Vm::<Wasm>::new(Objects::new(), &Config::new().engine(engine)).unwrap();
            let memory = new_memory(&mut vm);
            let add = |linkage: Linkage<Wasm>, (pool, add): (Pool, AddEntry)| {
                linkage.pool(pool, [add(vm.host_mut())])
            };
            let null_reference = Linkage::new()
                .pool(Pool::Reference, [0_u64])
                .pool(Pool::Memory, [memory]);
            let linkage = POOLS.into_iter().fold(null_reference, add);
            let main = vm.load_with(&unit, linkage).unwrap().find("main").unwrap();
            assert_eq!(vm.call::<i32, i32>(main, 100_000).unwrap(), 7);
        }
    };
    thread::Builder::new()
        .stack_size(256 << 10)
        .spawn(run)
        .unwrap()
        .join()
        .unwrap();
}
