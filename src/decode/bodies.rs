//! Validates function bodies, on all cores if there are enough of them.

use std::num::NonZero;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::{mem, panic, thread};

use wasmparser::{
    BinaryReader, BinaryReaderError, FuncToValidate, FuncValidatorAllocations, FunctionBody,
    Result, ValidatorResources, WasmFeatures,
};

use super::features::POOLED;
use super::numeric;

/// A few bytes can declare 50,000 locals, and each costs memory once its function has run.
pub const MAX_LOCALS: u64 = 1 << 24;

/// Starting a thread costs about a thirtieth of the time that it takes for this many.
const BYTES_PER_THREAD: usize = 1 << 20;

/// How many functions a thread takes at a time.
const BATCH: usize = 32;

/// The code section, and what the validator knows of the sections before it.
pub struct Code<'a> {
    pub bytes: &'a [u8],
    pub numeric: Option<numeric::Module<'a>>,
    pub bodies: &'a [Range<usize>],
    /// The index of each function's type, with the imports first.
    pub functions: &'a [u32],
    pub resources: &'a ValidatorResources,
    pub features: WasmFeatures,
}

#[derive(Default)]
pub struct Findings {
    /// The parameters and locals of all functions. Validation stops past `MAX_LOCALS`.
    pub locals: AtomicU64,
    pub uses_pooled_features: AtomicBool,
    next: AtomicUsize,
}

#[derive(Default)]
struct Allocations {
    numeric: numeric::Allocations,
    full: FuncValidatorAllocations,
}

impl Code<'_> {
    /// The error is the first in the file.
    pub fn validate(&self) -> Result<Findings> {
        let findings = Findings::default();
        let bytes: usize = self.bodies.iter().map(Range::len).sum();
        let threads = match bytes / BYTES_PER_THREAD {
            0 | 1 => 1,
            most => most.min(thread::available_parallelism().map_or(1, NonZero::get)),
        };
        let work = || self.take_batches(&findings);
        let first_error = thread::scope(|scope| {
            // Where a thread can't be had, the others do its share.
            let spawn = |_| thread::Builder::new().spawn_scoped(scope, work).ok();
            let helpers: Vec<_> = (1..threads).filter_map(spawn).collect();
            let own = work();
            let joined = helpers.into_iter().map(|helper| {
                helper
                    .join()
                    .unwrap_or_else(|payload| panic::resume_unwind(payload))
            });
            joined
                .chain([own])
                .filter_map(Result::err)
                .min_by_key(BinaryReaderError::offset)
        });
        first_error.map_or(Ok(findings), Err)
    }

    fn take_batches(&self, findings: &Findings) -> Result<()> {
        let mut allocations = Allocations::default();
        while findings.locals.load(Relaxed) <= MAX_LOCALS {
            let first = findings.next.fetch_add(BATCH, Relaxed);
            if first >= self.bodies.len() {
                break;
            }
            let batch = first..self.bodies.len().min(first + BATCH);
            let locals = batch.map(|body| self.validate_body(body, findings, &mut allocations));
            let locals = locals.sum::<Result<u64>>().inspect_err(|_| {
                findings.next.store(self.bodies.len(), Relaxed);
            })?;
            findings.locals.fetch_add(locals, Relaxed);
        }
        Ok(())
    }

    /// Gives the number of parameters and locals. The validator doesn't tell which features a body
    /// uses, so each is tried without the pooled ones, until one has needed them.
    fn validate_body(
        &self,
        body: usize,
        findings: &Findings,
        allocations: &mut Allocations,
    ) -> Result<u64> {
        let (range, index) = (
            &self.bodies[body],
            self.functions.len() - self.bodies.len() + body,
        );
        let (bytes, ty) = (&self.bytes[range.clone()], self.functions[index]);
        if let Some(module) = &self.numeric
            && let Some(locals) = module.accept(bytes, ty, &mut allocations.numeric)
        {
            return Ok(locals);
        }
        let mut validate_with = |features| {
            let function = FuncToValidate {
                resources: self.resources,
                index: index as u32,
                ty,
                features,
            };
            let reader = BinaryReader::new_features(bytes, range.start as u64, features);
            let mut validator = function.into_validator(mem::take(&mut allocations.full));
            let outcome = validator.validate(&FunctionBody::new(reader));
            let locals = validator.len_locals().into();
            allocations.full = validator.into_allocations();
            outcome.map(|()| locals)
        };
        if self.features.intersects(POOLED) && !findings.uses_pooled_features.load(Relaxed) {
            match validate_with(self.features.difference(POOLED)) {
                Ok(locals) => return Ok(locals),
                Err(_) => findings.uses_pooled_features.store(true, Relaxed),
            }
        }
        validate_with(self.features)
    }
}
