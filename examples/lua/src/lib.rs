//! Lua 5.4, on a virtual machine that opforge generates from `opcodes.toml`.
//!
//! ```
//! use opforge_lua::{Function, Lua};
//!
//! # fn main() -> opforge_lua::Result<()> {
//! let lua = Lua::new();
//! let greet = lua.create_function(|_, name: String| Ok(format!("Hello, {name}!")))?;
//! lua.globals().set("greet", greet)?;
//! assert_eq!(lua.load("greet('world'):upper()").eval::<String>()?, "HELLO, WORLD!");
//!
//! let divide: Function = lua.load("function(a, b) return a // b, a % b end").eval()?;
//! assert_eq!(divide.call::<(i64, i64)>((17, 5))?, (3, 2));
//! # Ok(())
//! # }
//! ```

#![warn(missing_docs)]

mod api;
mod compiler;
mod heap;
mod library;
mod machine;
mod number;
mod random;
mod runtime;
mod syntax;

pub use api::*;
pub use library::StdLib;
#[cfg(feature = "dap")]
pub use vm_core::debug::Session as Editor;
pub use vm_core::{Config, Engine, InterruptHandle};

/// Describes an opcode of Lua's table, as [`vm_core::explain`] does.
pub fn explain(opcode: &str) -> Result<String> {
    vm_core::explain::<machine::Machine>(opcode).map_err(Error::external)
}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/lua.md")]
struct Manual;
