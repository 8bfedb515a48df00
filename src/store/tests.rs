//! vm-core's self-test and differential tester, on this table. They need its host and pools.

use std::sync::Arc;

use vm_core::Word;
use vm_core::testing::Tester;

use super::Objects;
use super::objects::DataSegment;
use crate::ValueType;
use crate::machine::{Op, Pool, Wasm};
use crate::module::Sections;
use crate::types::{GlobalType, Size, TableType};

/// A random program could use one entry of a pool at two types, and so forge a function or move
/// a NaN's bits. The specification tests and the oracle cover these.
fn needs_validation(name: &str) -> bool {
    let is_typed = name.starts_with("global_") && !name.ends_with("i32") && !name.ends_with("i64");
    is_typed
        || name.starts_with("table_") && name.ends_with("_func")
        || matches!(name, "call_indirect" | "call_host")
}

fn tester() -> Tester<Wasm> {
    let objects = || {
        let mut objects = Objects::new();
        objects.table_limit = 1000;
        objects
    };
    let tester = Tester::<Wasm>::new(objects)
        .pool(Pool::Global, 3, |vm, _| {
            let ty = GlobalType { content: ValueType::I64, mutable: true };
            let global = vm.host_mut().add_global(ty, 0);
            vm.host().globals[global as usize].bits.as_ptr().to_bits()
        })
        .pool(Pool::Table, 2, |vm, _| {
            let ty = TableType { element: ValueType::ExternRef, size: Size { min: 40, max: None } };
            let table = vm.host_mut().add_table(ty).unwrap();
            vm.host().tables[table as usize].view().to_bits()
        })
        .pool(Pool::Data, 1, |vm, _| {
            let mut module = Sections::default();
            module.bytes = (0..=255).collect();
            vm.host_mut().data.push(DataSegment { module: Arc::new(module), range: 0..256 });
            vm.host().data.len() as u64 - 1
        })
        .pool(Pool::Element, 1, |vm, _| {
            vm.host_mut().elements.push((0..40).collect());
            vm.host().elements.len() as u64 - 1
        })
        .compare_host(|objects| {
            let globals: Vec<_> = objects.globals.iter().map(|global| global.bits.get()).collect();
            let tables: Vec<_> = objects.tables.iter().map(|table| table.elements()).collect();
            format!("{globals:?} {tables:?}")
        });
    let names = Op::ALL.iter().map(|op| op.name());
    // SAFETY: the pools hold live globals of 64 bits and tables of plain numbers, and the opcodes
    // that could read a function out of either are left out.
    names.filter(|name| !needs_validation(name)).fold(tester, |tester, name| unsafe { tester.trust(name) })
}

#[test]
fn each_opcode_does_the_same_on_every_engine() {
    let coverage = tester().self_test();
    assert!(coverage.untested.iter().all(|(name, _)| needs_validation(name)), "{coverage}");
}

#[test]
fn random_programs_do_the_same_on_every_engine() {
    let coverage = tester().differential();
    assert!(coverage.tested.len() > Op::ALL.len() / 2, "{coverage}");
}
