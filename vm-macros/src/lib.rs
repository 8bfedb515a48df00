//! Turns a table of opcodes into a virtual machine for `vm-core` to drive.
//!
//! ```text
//! table/   TOML -> strings that know their places
//! check/   strings -> a model, or every mistake
//! lower/   semantics -> typed IR (ir/), and the Rust that rustc compiles
//! select/  each CPU's instructions for the IR's primitives
//! emit/    the model -> Rust
//! ```

mod check;
mod diagnostic;
mod emit;
#[cfg(proc_macro)]
mod invocation;
mod ir;
mod lower;
mod model;
mod pipeline;
mod select;
mod snippet;
mod table;
#[cfg(test)]
mod tests;

// The fuzz targets build this crate as an ordinary library.
#[cfg(not(proc_macro))]
pub use pipeline::{Expansion, Input, expand};

/// Generates a machine from the table at a path, which is relative to the crate's `Cargo.toml`,
/// or else to the calling file.
///
/// It defines these in the calling module:
///
/// | item | what it is |
/// |---|---|
/// | the table's `name` | the machine, which implements `vm_core::Machine` |
/// | `Op` | the opcodes; its documentation is the instruction set's reference |
/// | `Builder` | writes a function, with a typed method for each opcode |
/// | `Pool` | the pools, if the table has any |
/// | `Host` | the trait that the host's type implements, if the table names one |
///
/// The table's Rust sees every name that the calling module sees.
#[cfg(proc_macro)]
#[proc_macro]
pub fn machine(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let code = invocation::expand(
        &input.to_string(),
        proc_macro::Span::call_site().local_file(),
    );
    code.parse().expect("tokens that were printed can be read")
}
