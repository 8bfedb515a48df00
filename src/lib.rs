//! A WebAssembly runtime whose interpreters and JIT are generated from `opcodes.toml`.
//!
//! A [`Module`] is validated code, which threads can share. A [`Store`] holds instances and all
//! that they own, and runs them on one [`Engine`]. A [`Linker`] supplies their imports.
//!
//! ```
//! use opforge::{Caller, Config, Linker, Module, Store};
//!
//! let module = Module::new(
//!     r#"(module
//!         (import "host" "double" (func $double (param i32) (result i32)))
//!         (func (export "run") (param i32) (result i32)
//!             (i32.add (call $double (local.get 0)) (i32.const 2))))"#,
//! )?;
//! let mut linker = Linker::new();
//! linker.func("host", "double", |_: &mut Caller, n: i32| Ok(n * 2));
//!
//! let mut store = Store::new(&Config::new().fuel(1_000))?;
//! let run = linker.instantiate(&mut store, &module)?.func("run")?;
//! assert_eq!(store.call::<i32, i32>(run, 20)?, 42);
//! # Ok::<(), opforge::Error>(())
//! ```

#![warn(missing_docs)]

mod decode;
mod handles;
mod machine;
mod module;
pub mod script;
mod standard;
mod store;
mod text;
mod types;
mod value;
pub mod wasi;

pub use handles::{Exception, Extern, Func, Global, Memory, SharedMemory, Table, Tag};
pub use module::Module;
pub use standard::Standard;
pub use store::{
    AsyncCaller, Caller, Context, HostFuture, Instance, Linker, Paused, Progress, SendLinker,
    SendStore, Store,
};
pub use types::{FuncType, MemoryType, ValueType};
pub use value::{AnyRef, ExternRef, HostValues, Referent, Value};
pub use vm_core::{
    Backtrace, Config, Engine, Error, ErrorKind, InterruptHandle, Profile, Stats, Trap, Values,
    Vector,
};

/// Describes an opcode of the machine: its stack effect, its properties and its generated code.
///
/// # Errors
///
/// If the machine has no such opcode.
pub fn explain(opcode: &str) -> Result<String, Error> {
    vm_core::explain::<machine::Wasm>(opcode)
}

#[cfg(doctest)]
#[doc = include_str!("../docs/webassembly.md")]
struct Manual;
