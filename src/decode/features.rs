//! What is accepted, and the name of the proposal behind what is not.

use vm_core::{Error, ErrorKind};
use wasmparser::{BinaryReaderError, Parser, Validator, WasmFeatures};

use crate::standard::Standard;
use crate::text::one_line;

const V2: WasmFeatures = WasmFeatures::WASM2.difference(WasmFeatures::SIMD);

/// A module whose code uses any of these has more pools.
pub const POOLED: WasmFeatures = WasmFeatures::FUNCTION_REFERENCES
    .union(WasmFeatures::GC)
    .union(WasmFeatures::THREADS);

/// It includes every other standard's, so it reads any module that was accepted.
pub const LATEST: WasmFeatures = WasmFeatures::WASM3
    .union(WasmFeatures::THREADS)
    .union(WasmFeatures::LEGACY_EXCEPTIONS);

pub fn of(standard: Standard) -> WasmFeatures {
    match standard {
        Standard::V2 => V2,
        Standard::V3 => LATEST,
    }
}

const PROPOSALS: [(WasmFeatures, &str); 17] = [
    (WasmFeatures::SIMD, "SIMD"),
    (WasmFeatures::RELAXED_SIMD, "relaxed SIMD"),
    (WasmFeatures::THREADS, "threads"),
    (WasmFeatures::TAIL_CALL, "tail call"),
    (WasmFeatures::MULTI_MEMORY, "multi-memory"),
    (WasmFeatures::MEMORY64, "memory64"),
    (WasmFeatures::EXCEPTIONS, "exception handling"),
    (WasmFeatures::LEGACY_EXCEPTIONS, "legacy exception handling"),
    (
        WasmFeatures::EXTENDED_CONST,
        "extended constant expressions",
    ),
    (
        WasmFeatures::FUNCTION_REFERENCES,
        "typed function references",
    ),
    (WasmFeatures::GC, "garbage collection"),
    (WasmFeatures::WIDE_ARITHMETIC, "wide arithmetic"),
    (WasmFeatures::CUSTOM_PAGE_SIZES, "custom page sizes"),
    (WasmFeatures::STACK_SWITCHING, "stack switching"),
    (WasmFeatures::MEMORY_CONTROL, "memory control"),
    (
        WasmFeatures::SHARED_EVERYTHING_THREADS,
        "shared-everything threads",
    ),
    (WasmFeatures::COMPACT_IMPORTS, "compact import section"),
];

/// Explains why `bytes` were refused.
#[cold]
pub fn explain(error: &BinaryReaderError, bytes: &[u8], standard: Standard) -> Error {
    let message = match missing_proposal(bytes, of(standard), error) {
        Some(name) => {
            let offset = error.offset();
            format!("the {name} proposal is not supported (at offset {offset:#x})")
        }
        None => format!("invalid module: {}", one_line(&error.to_string())),
    };
    Error::new(ErrorKind::Invalid, message)
}

fn name_of(wanted: impl Fn(WasmFeatures) -> bool) -> Option<&'static str> {
    let found = PROPOSALS.iter().find(|(feature, _)| wanted(*feature));
    found.map(|(_, name)| *name)
}

fn missing_proposal(
    bytes: &[u8],
    accepted: WasmFeatures,
    error: &BinaryReaderError,
) -> Option<&'static str> {
    if Parser::is_component(bytes) {
        return Some("component model");
    }
    if let Some(missing) = error.missing_wasm_feature() {
        return name_of(|feature| missing.contains(feature));
    }
    // The validator doesn't always say, so look for the proposal that gets it further.
    let gets_further = |features| {
        let outcome = Validator::new_with_features(accepted | features).validate_all(bytes);
        outcome
            .err()
            .is_none_or(|later| later.offset() > error.offset())
    };
    gets_further(WasmFeatures::all()).then(|| name_of(gets_further))?
}
