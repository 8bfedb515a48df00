//! Random modules from wasm-smith, on every engine and on wasmi.
//!
//! `OPFORGE_MODULES` says how many, and `OPFORGE_SEED` where to start.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::{env, fs};

use opforge::{Config, Extern, ExternRef, Linker, Module, Standard, Store, Trap, Value, ValueType};

use crate::support::setups;

/// Calls and loop turns, after which the module's own counter makes it trap.
const STEPS: u32 = 900;

/// Each function is called this often, so that it also runs after a change of tier.
const ROUNDS: usize = 2;

#[test]
fn random_modules_do_what_they_do_on_wasmi() {
    let number =
        |name, default| env::var(name).map_or(default, |text| text.parse::<u64>().unwrap());
    let (first, count) = (number("OPFORGE_SEED", 0), number("OPFORGE_MODULES", 300));
    let setups = setups();
    let mut returns = 0;
    for seed in first..first + count {
        let (bytes, expected) = module_and_outcome(seed);
        returns += count_returns(&expected);
        let module = Module::with_standard(&*bytes, Standard::V3).unwrap();
        let mut first_fuel = None;
        for (name, config) in &setups {
            let config = if seed % 4 == 0 {
                config.clone().fuel(1 << 40)
            } else {
                config.clone()
            };
            let (found, fuel) = on_opforge(&module, &config, seed);
            if found != expected || fuel != *first_fuel.get_or_insert(fuel) {
                let path =
                    Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("oracle-{seed}.wasm"));
                fs::write(&path, &bytes).unwrap();
                let difference = found
                    .iter()
                    .zip(&expected)
                    .find(|(found, expected)| found != expected);
                panic!(
                    "seed {seed} on {name}, saved as {path:?}: (ours, wasmi's) {difference:#?}, fuel {fuel:?} and {first_fuel:?}"
                );
            }
        }
    }
    assert!(
        count < 100 || returns > count,
        "only {returns} calls ran to their end"
    );
}

fn count_returns(events: &[String]) -> u64 {
    let returns = events.iter().filter(|event| event.contains("returns"));
    returns.count() as u64
}

/// In most modules every call traps, which hides what it had computed. So nine seeds in ten draw
/// again until a call returns.
fn module_and_outcome(seed: u64) -> (Vec<u8>, Vec<String>) {
    let mut random = fastrand::Rng::with_seed(seed);
    for _ in 0..100 {
        let bytes = generate(&mut random);
        let events = on_wasmi(&bytes, seed);
        if seed.is_multiple_of(10) || count_returns(&events) > 0 {
            return (bytes, events);
        }
    }
    panic!("no call ran to its end in any module of seed {seed}");
}

fn generate(random: &mut fastrand::Rng) -> Vec<u8> {
    let config = wasm_smith::Config {
        canonicalize_nans: true,
        disallow_traps: random.bool(),
        export_everything: true,
        max_imports: 0,
        min_types: 2,
        max_types: 8,
        min_funcs: 1,
        max_funcs: 6,
        max_globals: 8,
        max_data_segments: 3,
        max_element_segments: 3,
        max_elements: 20,
        max_instructions: 1000,
        min_memories: 1,
        max_memory32_bytes: 3 << 16,
        memory_max_size_required: true,
        max_tables: 2,
        max_table_elements: 100,
        table_max_size_required: true,
        compact_imports_enabled: false,
        exceptions_enabled: false,
        extended_const_enabled: false,
        gc_enabled: false,
        memory64_enabled: false,
        relaxed_simd_enabled: false,
        simd_enabled: false,
        tail_call_enabled: true,
        threads_enabled: false,
        wide_arithmetic_enabled: false,
        ..wasm_smith::Config::default()
    };
    let mut entropy = vec![0; random.usize(1 << 10..1 << 14)];
    random.fill(&mut entropy);
    let mut module =
        wasm_smith::Module::new(config, &mut arbitrary::Unstructured::new(&entropy)).unwrap();
    module.ensure_termination(STEPS).unwrap();
    module.to_bytes()
}

/// The bits of an argument: as often small as not.
fn argument(random: &mut fastrand::Rng) -> i64 {
    if random.bool() {
        random.i64(-3..200)
    } else {
        random.i64(..)
    }
}

fn digest(bytes: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    bytes.hash(&mut hasher);
    hasher.finish()
}

/// A line for each call, then one for each other export. A value is its bits, and a reference
/// is whether it is null.
fn on_opforge(module: &Module, config: &Config, seed: u64) -> (Vec<String>, Option<u64>) {
    fn bits(value: Value) -> u64 {
        match value {
            Value::I32(value) => value as u64,
            Value::I64(value) => value as u64,
            Value::F32(value) => value.to_bits().into(),
            Value::F64(value) => value.to_bits(),
            reference => matches!(
                reference,
                Value::FuncRef(None) | Value::ExternRef(ExternRef::NULL)
            )
            .into(),
        }
    }
    let mut random = fastrand::Rng::with_seed(seed);
    let mut store = Store::new(config).unwrap();
    let instance = match Linker::new().instantiate(&mut store, module) {
        Ok(instance) => instance,
        Err(error) => {
            return (
                error
                    .trap()
                    .map(|_| "instantiating traps".to_owned())
                    .into_iter()
                    .collect(),
                store.fuel(),
            );
        }
    };
    let mut events = Vec::new();
    for (name, item) in (0..ROUNDS).flat_map(|_| instance.exports()) {
        let Extern::Func(function) = item else {
            continue;
        };
        let make = |&ty| match (ty, argument(&mut random)) {
            (ValueType::I32, bits) => Value::I32(bits as i32),
            (ValueType::I64, bits) => Value::I64(bits),
            (ValueType::F32, bits) => Value::F32(bits as f32 / 4.0),
            (ValueType::F64, bits) => Value::F64(bits as f64 / 4.0),
            (reference, _) => Value::default_of(reference),
        };
        let arguments: Vec<_> = function
            .ty(&store)
            .unwrap()
            .params()
            .iter()
            .map(make)
            .collect();
        events.push(match store.call_values(function, &arguments) {
            Ok(results) => format!(
                "{name:?} returns {:x?}",
                results.into_iter().map(bits).collect::<Vec<_>>()
            ),
            Err(error) if error.trap() == Some(&Trap::message("undefined element")) => {
                format!("{name:?}: out of bounds table access")
            }
            Err(error) => format!("{name:?}: {error}"),
        });
    }
    for (name, item) in instance.exports() {
        let state = match item {
            Extern::Global(global) => vec![bits(global.get(&store).unwrap())],
            Extern::Memory(memory) => vec![digest(memory.bytes(&store).unwrap())],
            Extern::Table(table) => (0..)
                .map_while(|index| table.get(&store, index).ok())
                .map(bits)
                .collect(),
            _ => continue,
        };
        events.push(format!("{name:?} holds {state:x?}"));
    }
    (events, store.fuel())
}

fn on_wasmi(bytes: &[u8], seed: u64) -> Vec<String> {
    use wasmi::{Extern, TrapCode, Val, ValType};

    fn bits(value: Val) -> u64 {
        match value {
            Val::I32(value) => value as u64,
            Val::I64(value) => value as u64,
            Val::F32(value) => value.to_bits().into(),
            Val::F64(value) => value.to_bits(),
            Val::FuncRef(reference) => reference.is_null().into(),
            Val::ExternRef(reference) => reference.is_null().into(),
            Val::V128(_) => unreachable!("SIMD is off"),
        }
    }
    let mut random = fastrand::Rng::with_seed(seed);
    let engine = wasmi::Engine::new(wasmi::Config::default().set_max_stack_height(1 << 26));
    let mut store = wasmi::Store::new(&engine, ());
    let module = wasmi::Module::new(&engine, bytes).unwrap();
    let Ok(instance) = wasmi::Instance::new(&mut store, &module, &[]) else {
        return vec!["instantiating traps".to_owned()];
    };
    let mut exports: Vec<_> = instance
        .exports(&store)
        .map(|export| (export.name().to_owned(), export.into_extern()))
        .collect();
    exports.sort_by(|a, b| a.0.cmp(&b.0));
    let mut events = Vec::new();
    for (name, item) in (0..ROUNDS).flat_map(|_| &exports) {
        let Extern::Func(function) = item else {
            continue;
        };
        let make = |&ty| match (ty, argument(&mut random)) {
            (ValType::I32, bits) => Val::I32(bits as i32),
            (ValType::I64, bits) => Val::I64(bits),
            (ValType::F32, bits) => Val::from(bits as f32 / 4.0),
            (ValType::F64, bits) => Val::from(bits as f64 / 4.0),
            (reference, _) => Val::default_for_ty(reference),
        };
        let ty = function.ty(&store);
        let arguments: Vec<_> = ty.params().iter().map(make).collect();
        let mut results: Vec<_> = ty
            .results()
            .iter()
            .map(|&ty| Val::default_for_ty(ty))
            .collect();
        let Err(error) = function.call(&mut store, &arguments, &mut results) else {
            events.push(format!(
                "{name:?} returns {:x?}",
                results.into_iter().map(bits).collect::<Vec<_>>()
            ));
            continue;
        };
        let cause = match error.as_trap_code() {
            Some(TrapCode::UnreachableCodeReached) => "unreachable",
            Some(TrapCode::MemoryOutOfBounds) => "out of bounds memory access",
            Some(TrapCode::TableOutOfBounds) => "out of bounds table access",
            Some(TrapCode::IndirectCallToNull) => "uninitialized element",
            Some(TrapCode::IntegerDivisionByZero) => "integer divide by zero",
            Some(TrapCode::IntegerOverflow) => "integer overflow",
            Some(TrapCode::BadConversionToInteger) => "invalid conversion to integer",
            Some(TrapCode::BadSignature) => "indirect call type mismatch",
            _ => panic!("wasmi failed on seed {seed}: {error}"),
        };
        events.push(format!("{name:?}: {cause}"));
    }
    for (name, item) in &exports {
        let state = match item {
            Extern::Global(global) => vec![bits(global.get(&store))],
            Extern::Memory(memory) => vec![digest(memory.data(&store))],
            Extern::Table(table) => (0..)
                .map_while(|index| table.get(&store, index))
                .map(|element| bits(element.into()))
                .collect(),
            Extern::Func(_) => continue,
        };
        events.push(format!("{name:?} holds {state:x?}"));
    }
    events
}
