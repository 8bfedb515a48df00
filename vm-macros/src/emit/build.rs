//! Items that speak to the build rather than to the program: warnings, and what to watch.

use proc_macro2::TokenStream;
use quote::quote;

use super::interpreters::Profile;
use crate::model::Model;

pub fn build_items(model: &Model, profile: &Profile) -> TokenStream {
    let warnings = model
        .warnings
        .iter()
        .chain(&profile.problem)
        .map(|text| warning(text));
    let watch = model.options.profile.as_ref().map(|path| {
        let path = path.to_string_lossy();
        if profile.exists {
            quote!(
                const _: &[::core::primitive::u8] = ::core::include_bytes!(#path);
            )
        } else {
            // A macro can't have cargo watch a file that isn't there. Cargo gives this variable to
            // rustc and lacks it itself, so it finds the crate out of date in every build, as it
            // does for a build script that watches a missing file.
            quote!(
                const _: () = _ = ::core::option_env!("CARGO_MAKEFLAGS");
            )
        }
    });
    quote!(#(#warnings)* #watch)
}

/// A macro can't warn on stable Rust, but using something deprecated does. It stays a warning in
/// a crate that denies them, since the table means what it always did.
fn warning(text: &str) -> TokenStream {
    quote! {
        #[warn(warnings, deprecated)]
        const _: () = {
            #[deprecated(note = #text)]
            const TABLE_WARNING: () = ();
            TABLE_WARNING
        };
    }
}
