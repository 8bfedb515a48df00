//! What is accepted, and the name of the proposal behind what is not.

use vm_core::{Error, ErrorKind};
use wasmparser::{BinaryReaderError, Parser, Validator, WasmFeatures};

use crate::standard::Standard;
use crate::text::one_line;

const V2: WasmFeatures = WasmFeatures::WASM2.difference(WasmFeatures::SIMD);

/// Of these there are the types of functions and of references to them, but no instructions.
pub const PARTIAL: WasmFeatures = WasmFeatures::FUNCTION_REFERENCES.union(WasmFeatures::GC);

/// It includes every other standard's, so it reads any module that was accepted.
pub const LATEST: WasmFeatures = V2
    .union(WasmFeatures::TAIL_CALL)
    .union(WasmFeatures::EXCEPTIONS)
    .union(PARTIAL);

pub fn of(standard: Standard) -> WasmFeatures {
    match standard {
        Standard::V2 => V2,
        Standard::V3 => LATEST,
    }
}

pub enum Refusal {
    Invalid(BinaryReaderError),
    /// It is valid, but at this offset it needs the part of a `PARTIAL` feature that is missing.
    Needs(WasmFeatures, u64),
}

pub type Result<T> = std::result::Result<T, Refusal>;

impl From<BinaryReaderError> for Refusal {
    fn from(error: BinaryReaderError) -> Self {
        Self::Invalid(error)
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

impl Refusal {
    /// [`at`](Self::at) gives it its place.
    pub const NEEDS_GC: Self = Self::Needs(WasmFeatures::GC, 0);

    pub fn at(self, offset: u64) -> Self {
        match self {
            Self::Needs(feature, _) => Self::Needs(feature, offset),
            invalid => invalid,
        }
    }

    /// Explains why `bytes` were refused.
    #[cold]
    pub fn explain(self, bytes: &[u8], standard: Standard) -> Error {
        let unsupported = |name, offset: u64| {
            format!("the {name} proposal is not supported (at offset {offset:#x})")
        };
        let message = match self {
            Self::Needs(missing, offset) => {
                let name = name_of(|feature| feature == missing);
                unsupported(name.expect("each partial feature has a name"), offset)
            }
            Self::Invalid(error) => match missing_proposal(bytes, of(standard), &error) {
                Some(name) => unsupported(name, error.offset()),
                None => format!("invalid module: {}", one_line(&error.to_string())),
            },
        };
        Error::new(ErrorKind::Invalid, message)
    }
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
