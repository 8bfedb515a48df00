//! Turns a table of opcodes into a virtual machine for `vm-core` to drive.
//!
//! ```text
//! table/   TOML -> strings that know their places
//! check/   strings -> names, declarations, stack effects and parsed Rust
//! lower/   semantics -> typed IR, properties, and the Rust that rustc compiles: the model
//! emit/    the model -> Rust, with each CPU's instructions from select/
//! ```
//!
//! A stage imports only earlier ones, and the modules beside them that they share.

mod check;
mod diagnostic;
mod emit;
mod invocation;
mod ir;
mod lower;
mod model;
mod options;
mod pipeline;
mod pretty;
mod select;
mod shadow;
mod snippet;
mod table;
#[cfg(test)]
mod tests;
mod text;
mod tokens;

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
#[proc_macro]
pub fn machine(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let code = invocation::expand(
        &input.to_string(),
        proc_macro::Span::call_site().local_file(),
    );
    code.parse().expect("tokens that were printed can be read")
}

/// What a copy of a table calls, so that rustc can point into it.
#[doc(hidden)]
#[proc_macro]
pub fn __table(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    shadow::expand_table(input)
}

#[doc(hidden)]
#[proc_macro]
pub fn __item(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    shadow::expand_item(input)
}
