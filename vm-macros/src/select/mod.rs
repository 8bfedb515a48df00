//! Instruction selection.

/// Defines `mod backend`.
pub fn backend() -> proc_macro2::TokenStream {
    proc_macro2::TokenStream::new()
}
