//! Enums, exceptions, fibers and the rest of docs/values.md and docs/control.md, on every engine.

mod borrowing;
mod calls;
#[path = "../common/mod.rs"]
mod common;
mod debugging;
mod exceptions;
mod facts;
mod fibers;
mod frozen;
mod hostless;
mod loops;
mod machine;
mod moving;
mod nesting;
mod ownership;
mod records;
mod sinking;
mod speculating;
mod unloading;
mod variadic;
