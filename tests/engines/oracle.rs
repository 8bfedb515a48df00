//! Random modules from wasm-smith, on every engine and on another runtime.
//!
//! `OPFORGE_MODULES` says how many, and `OPFORGE_SEED` where to start.

use std::path::Path;
use std::{env, fs};

use opforge::{
    Config, Engine, ErrorKind, Extern, Linker, Module, Standard, Store, Trap, Value, ValueType,
};

use crate::support::setups;

/// Calls and loop turns, after which the module's own counter makes it trap.
const STEPS: u32 = 900;

/// Each function is called this often, so that it also runs after a change of tier.
const ROUNDS: usize = 2;

/// Nothing is compared after this, since engines differ in the garbage that they keep.
const FULL: &str = "the heap is full";

/// What a module does with the arguments of a seed.
type Oracle = fn(&[u8], u64) -> Vec<String>;

#[test]
fn random_modules_do_what_they_do_on_wasmi() {
    compare(Standard::V2, on_wasmi);
}

/// wasmi lacks much of this. `scripts/wasmtime-differential.sh` has Wasmtime check what is saved in `OPFORGE_SAVE`.
#[test]
fn random_modules_of_version_3_do_the_same_on_every_engine() {
    compare(Standard::V3, |bytes, seed| {
        let module = Module::with_standard(bytes, Standard::V3).unwrap();
        let events = on_opforge(&module, &Config::new().engine(Engine::Switch), seed, is_any).0;
        if let Some(folder) = env::var_os("OPFORGE_SAVE") {
            let (path, calls) = (
                Path::new(&folder).join(seed.to_string()),
                on_opforge(&module, &Config::new(), seed, is_number).0,
            );
            fs::write(path.with_extension("wasm"), bytes).unwrap();
            fs::write(path.with_extension("txt"), calls.join("\n")).unwrap();
        }
        events
    });
}

fn is_any(_: &ValueType) -> bool {
    true
}

fn is_number(ty: &ValueType) -> bool {
    matches!(
        ty,
        ValueType::I32 | ValueType::I64 | ValueType::F32 | ValueType::F64
    )
}

fn compare(standard: Standard, oracle: Oracle) {
    let number =
        |name, default| env::var(name).map_or(default, |text| text.parse::<u64>().unwrap());
    let (first, count) = (number("OPFORGE_SEED", 0), number("OPFORGE_MODULES", 300));
    let setups = setups();
    let mut returns = 0;
    for seed in first..first + count {
        let (bytes, expected) = module_and_outcome(seed, standard, oracle);
        returns += count_returns(&expected);
        let module = Module::with_standard(&*bytes, Standard::V3).unwrap();
        let mut first_fuel = None;
        for (name, config) in &setups {
            let config = if seed % 4 == 0 {
                config.clone().fuel(1 << 40)
            } else {
                config.clone()
            };
            let (found, fuel) = on_opforge(&module, &config, seed, is_any);
            if found != expected || fuel != *first_fuel.get_or_insert(fuel) {
                let path =
                    Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("oracle-{seed}.wasm"));
                fs::write(&path, &bytes).unwrap();
                let difference = found
                    .iter()
                    .zip(&expected)
                    .find(|(found, expected)| found != expected);
                panic!(
                    "seed {seed} on {name}, saved as {path:?}: (ours, the oracle's) {difference:#?}, fuel {fuel:?} and {first_fuel:?}"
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
fn module_and_outcome(seed: u64, standard: Standard, oracle: Oracle) -> (Vec<u8>, Vec<String>) {
    let mut random = fastrand::Rng::with_seed(seed);
    for _ in 0..100 {
        let bytes = generate(&mut random, standard);
        let events = oracle(&bytes, seed);
        if seed.is_multiple_of(10) || count_returns(&events) > 0 {
            return (bytes, events);
        }
    }
    panic!("no call ran to its end in any module of seed {seed}");
}

/// Those of version 2 have tail calls too.
fn generate(random: &mut fastrand::Rng, standard: Standard) -> Vec<u8> {
    // With all features at once, few instructions would be of any one.
    let [
        exceptions,
        constants,
        objects,
        wide,
        vectors,
        threads,
        memories,
    ] = [(); 7].map(|()| standard == Standard::V3 && random.bool());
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
        max_memories: 1 + 2 * usize::from(memories),
        max_memory32_bytes: 3 << 16,
        max_memory64_bytes: 3 << 16,
        memory_max_size_required: true,
        max_tables: 2,
        max_table_elements: 100,
        table_max_size_required: true,
        compact_imports_enabled: false,
        exceptions_enabled: exceptions,
        extended_const_enabled: constants,
        gc_enabled: objects,
        memory64_enabled: wide,
        // Their results are each runtime's own choice.
        relaxed_simd_enabled: false,
        simd_enabled: vectors,
        tail_call_enabled: true,
        threads_enabled: threads,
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

/// A name can have any character.
fn hex(name: &str) -> String {
    name.bytes()
        .fold("x".to_owned(), |text, byte| format!("{text}{byte:02x}"))
}

/// Adler-32, which a script can compute too.
fn digest(bytes: &[u8]) -> u128 {
    let (mut low, mut high) = (1, 0);
    for &byte in bytes {
        low += u64::from(byte);
        high += low;
    }
    (((high % 65521) << 16) | (low % 65521)).into()
}

/// A line for each call, then one for each other export. A value is its bits, and a reference
/// is whether it is null. It leaves out what has a type that is not `wanted`.
fn on_opforge(
    module: &Module,
    config: &Config,
    seed: u64,
    wanted: fn(&ValueType) -> bool,
) -> (Vec<String>, Option<u64>) {
    fn bits(value: Value) -> u128 {
        match value {
            Value::I32(value) => (value as u64).into(),
            Value::I64(value) => (value as u64).into(),
            Value::F32(value) => value.to_bits().into(),
            Value::F64(value) => value.to_bits().into(),
            Value::V128(bits) => bits,
            reference => (reference == Value::default_of(reference.ty())).into(),
        }
    }
    let mut random = fastrand::Rng::with_seed(seed);
    let mut store = Store::new(config).unwrap();
    store.set_heap_limit(1 << 24);
    let instance = match Linker::new().instantiate(&mut store, module) {
        Ok(instance) => instance,
        Err(error) if error.kind() == ErrorKind::Limit => {
            return (vec![FULL.to_owned()], store.fuel());
        }
        Err(error) => {
            assert!(
                matches!(error.kind(), ErrorKind::Trap | ErrorKind::Exception),
                "seed {seed}: {error}"
            );
            return (vec!["instantiating traps".to_owned()], store.fuel());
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
            (ValueType::V128, bits) => Value::V128((bits as u128).wrapping_mul(u128::MAX / 0x1235)),
            (reference, _) => Value::default_of(reference),
        };
        let ty = function.ty(&store).unwrap();
        if !ty.params().iter().chain(ty.results()).all(wanted) {
            continue;
        }
        let arguments: Vec<_> = ty.params().iter().map(make).collect();
        let name = format!(
            "{} {:x?}",
            hex(name),
            arguments.iter().copied().map(bits).collect::<Vec<_>>()
        );
        events.push(match store.call_values(function, &arguments) {
            Ok(results) => format!(
                "{name} returns {:x?}",
                results.into_iter().map(bits).collect::<Vec<_>>()
            ),
            Err(error) if error.kind() == ErrorKind::Limit => {
                events.push(FULL.to_owned());
                return (events, None);
            }
            Err(error) if error.trap() == Some(&Trap::message("undefined element")) => {
                format!("{name}: out of bounds table access")
            }
            Err(error) => format!("{name}: {error}"),
        });
    }
    for (name, item) in instance.exports() {
        let state = match item {
            Extern::Global(global) => match global.get(&store).unwrap() {
                value if wanted(&value.ty()) => vec![bits(value)],
                _ => continue,
            },
            Extern::Memory(memory) => vec![digest(memory.bytes(&store).unwrap())],
            Extern::Table(table) if wanted(&ValueType::FuncRef) => (0..)
                .map_while(|index| table.get(&store, index).ok())
                .map(bits)
                .collect(),
            _ => continue,
        };
        events.push(format!("{} holds {state:x?}", hex(name)));
    }
    (events, store.fuel())
}

fn on_wasmi(bytes: &[u8], seed: u64) -> Vec<String> {
    use wasmi::{Extern, TrapCode, Val, ValType};

    fn bits(value: Val) -> u128 {
        u128::from(match value {
            Val::I32(value) => value as u64,
            Val::I64(value) => value as u64,
            Val::F32(value) => value.to_bits().into(),
            Val::F64(value) => value.to_bits(),
            Val::FuncRef(reference) => reference.is_null().into(),
            Val::ExternRef(reference) => reference.is_null().into(),
            Val::V128(_) => unreachable!("SIMD is off"),
        })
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
        let name = format!(
            "{} {:x?}",
            hex(name),
            arguments.iter().cloned().map(bits).collect::<Vec<_>>()
        );
        let mut results: Vec<_> = ty
            .results()
            .iter()
            .map(|&ty| Val::default_for_ty(ty))
            .collect();
        let Err(error) = function.call(&mut store, &arguments, &mut results) else {
            events.push(format!(
                "{name} returns {:x?}",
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
        events.push(format!("{name}: {cause}"));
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
        events.push(format!("{} holds {state:x?}", hex(name)));
    }
    events
}
