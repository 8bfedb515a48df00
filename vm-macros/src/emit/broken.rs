//! What a table with mistakes expands to.

use proc_macro2::TokenStream;
use quote::quote;

use crate::table::Table;

/// Items that keep rustc from blaming the code that uses the machine.
pub fn stand_ins(_table: Option<&Table>, errors: &[String]) -> TokenStream {
    quote!(#(::core::compile_error!(#errors);)*)
}
