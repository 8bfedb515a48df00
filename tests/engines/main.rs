//! What must hold on every engine, through the library.
//!
//! `OPFORGE_ENGINES=jit,tiered-0` narrows a run to some of the setups in `support.rs`.

mod asynchronous;
mod cases;
mod combinations;
mod embedding;
mod exceptions;
mod front_end;
mod fuel;
mod legacy_exceptions;
mod limits;
mod memories;
mod objects;
mod oracle;
mod references;
mod resumable;
mod scale;
mod send;
mod shapes;
mod specification;
mod support;
mod tail_calls;
mod threads;
mod tiers;
mod vectors;
