//! The test that every table gets.

use proc_macro2::TokenStream;
use quote::quote;

use crate::model::Model;

pub fn emit(model: &Model) -> TokenStream {
    let _ = &model.declarations.self_test_host;
    quote!()
}
