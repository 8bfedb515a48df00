//! Instruction selection: for each CPU, a `dynasm!` emitter for each primitive of the IR.
//!
//! The emitters are the same for every table, so they are kept as Rust source. They are no part of
//! this crate: each machine gets a copy, and compiles the one for its target.

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::{format_ident, quote};

/// A CPU's `target_arch`; its modules, of which the first is the parent; and its part of `vectors`.
type Cpu = (
    &'static str,
    &'static [(&'static str, &'static str)],
    &'static str,
);

const X64: Cpu = (
    "x86_64",
    &[
        ("backend", include_str!("x64/backend.rs")),
        ("atomic", include_str!("x64/atomic.rs")),
        ("control", include_str!("x64/control.rs")),
        ("convert", include_str!("x64/convert.rs")),
        ("float", include_str!("x64/float.rs")),
        ("integer", include_str!("x64/integer.rs")),
        ("packed", include_str!("x64/packed.rs")),
        ("trampolines", include_str!("x64/trampolines.rs")),
        ("transfer", include_str!("x64/transfer.rs")),
    ],
    include_str!("x64/simd.rs"),
);

const AARCH64: Cpu = (
    "aarch64",
    &[
        ("backend", include_str!("aarch64/backend.rs")),
        ("atomic", include_str!("aarch64/atomic.rs")),
        ("control", include_str!("aarch64/control.rs")),
        ("convert", include_str!("aarch64/convert.rs")),
        ("float", include_str!("aarch64/float.rs")),
        ("integer", include_str!("aarch64/integer.rs")),
        ("memory", include_str!("aarch64/memory.rs")),
        ("packed", include_str!("aarch64/packed.rs")),
        ("trampolines", include_str!("aarch64/trampolines.rs")),
        ("transfer", include_str!("aarch64/transfer.rs")),
    ],
    include_str!("aarch64/simd.rs"),
);

/// The macros of Rust's prelude that the emitters may use.
const CORE_MACROS: &[&str] = &[
    "assert",
    "assert_eq",
    "debug_assert",
    "debug_assert_eq",
    "matches",
    "panic",
    "unreachable",
];

/// `mod backend`, which has the `BACKEND` of the target CPU.
pub fn backend(has_vectors: bool) -> TokenStream {
    let module = |cpu| cpu_module(cpu, has_vectors);
    [X64, AARCH64].into_iter().map(module).collect()
}

fn cpu_module((arch, modules, simd): Cpu, has_vectors: bool) -> TokenStream {
    let parse = |source: &str| qualify_macros(source.parse().expect("the emitters are valid Rust"));
    let parent = parse(modules[0].1);
    let vectors = [("simd", simd), ("vectors", include_str!("vectors.rs"))];
    let vectors = vectors.iter().filter(|_| has_vectors);
    let children = modules[1..].iter().chain(vectors).map(|(name, source)| {
        let (name, items) = (format_ident!("{name}"), parse(source));
        quote!(pub mod #name { #items })
    });
    quote! {
        #[cfg(target_arch = #arch)]
        mod backend {
            #parent
            #(#children)*
        }
    }
}

/// Gives [`CORE_MACROS`] their full paths: a macro of the calling module reaches into every module
/// below it, and would choose the instructions.
fn qualify_macros(tokens: TokenStream) -> TokenStream {
    let mut qualified = TokenStream::new();
    let mut tokens = tokens.into_iter().peekable();
    while let Some(token) = tokens.next() {
        let is_called =
            matches!(tokens.peek(), Some(TokenTree::Punct(next)) if next.as_char() == '!');
        match token {
            TokenTree::Ident(name)
                if is_called && CORE_MACROS.iter().any(|known| name == known) =>
            {
                qualified.extend(quote!(::core::#name))
            }
            TokenTree::Group(group) => {
                let group = Group::new(group.delimiter(), qualify_macros(group.stream()));
                qualified.extend([TokenTree::Group(group)]);
            }
            other => qualified.extend([other]),
        }
    }
    qualified
}
