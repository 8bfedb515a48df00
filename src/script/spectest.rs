//! The module that every specification script can import.

use crate::ValueType::{F32, F64, FuncRef, I32, I64};
use crate::{
    Error, FuncType, Global, Linker, Memory, MemoryType, Standard, Store, Table, Value, ValueType,
};

const MODULE: &str = "spectest";

/// No assertion depends on what these print, so they print nothing.
const PRINTERS: [(&str, &[ValueType]); 7] = [
    ("print", &[]),
    ("print_i32", &[I32]),
    ("print_i64", &[I64]),
    ("print_f32", &[F32]),
    ("print_f64", &[F64]),
    ("print_i32_f32", &[I32, F32]),
    ("print_f64_f64", &[F64, F64]),
];

pub fn linker(store: &mut Store, standard: Standard) -> Result<Linker, Error> {
    let mut linker = Linker::new();
    for (name, params) in PRINTERS {
        let ty = FuncType::new(params.iter().copied(), []);
        linker.func_of_type(MODULE, name, ty, |_, _| Ok(Vec::new()));
    }
    for value in [
        Value::I32(666),
        Value::I64(666),
        Value::F32(666.6),
        Value::F64(666.6),
    ] {
        linker.define(
            MODULE,
            &format!("global_{}", value.ty()),
            Global::new(store, value, false)?,
        );
    }
    linker.define(MODULE, "table", Table::new(store, FuncRef, 10, Some(20))?);
    linker.define(MODULE, "memory", Memory::new(store, 1, Some(2))?);
    if standard == Standard::V2 {
        return Ok(linker);
    }
    linker.define(
        MODULE,
        "table64",
        Table::new_64(store, FuncRef, 10, Some(20))?,
    );
    let shared = MemoryType::new(1, Some(2)).shared();
    linker.define(MODULE, "shared_memory", Memory::of_type(store, shared)?);
    Ok(linker)
}
