//! The test that every table gets.

use proc_macro2::TokenStream;
use quote::quote;

use crate::model::Model;

pub fn emit(model: &Model) -> TokenStream {
    if !model.self_test {
        return quote!();
    }
    let name = &model.name;
    quote! {
        #[cfg(test)]
        ::vm_core::__if_std! {
            /// Each opcode does on every engine what its Rust does.
            #[test]
            fn self_test() {
                let host = ::vm_core::__private::TestHost::for_self_test;
                ::vm_core::testing::self_test::<#name>(host);
            }
        }
    }
}
