//! The engines made of Rust bodies: which of vm-core's generic handlers a machine has.

mod options;

use proc_macro2::TokenStream;
use quote::quote;

use crate::model::Model;
pub use options::Options;

/// Defines `INTERPRETERS`, beside the machine's type and `mod bodies`.
pub fn emit(_model: &Model) -> TokenStream {
    quote! {
        static INTERPRETERS: ::vm_core::__private::Interpreters = ::vm_core::__private::Interpreters {};
    }
}
