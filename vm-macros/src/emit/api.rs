//! The machine's public types: itself, `Op`, `Pool` and `Builder`.

use std::collections::HashSet;

use heck::ToShoutySnakeCase;
use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;

use super::reference;
use crate::model::{ImmediateKind, Model, Op, ValueType};
use crate::snippet;
use crate::tokens::number;

pub fn emit(model: &Model) -> TokenStream {
    let name = &model.name;
    let doc = reference::machine(model);
    let (ops, pools, builder) = (ops(model), pools(model), builder(model));
    let types = type_constants(model);
    quote! {
        #doc
        #[derive(Clone, Copy, Debug)]
        pub struct #name;

        impl #name {
            #types
        }

        #ops
        #pools
        #builder
    }
}

/// A constant for each value type whose name makes one of its own.
fn type_constants(model: &Model) -> TokenStream {
    let mut taken = HashSet::new();
    let constant = |(index, ValueType { name, .. }): (usize, &ValueType)| {
        let constant = snippet::identifier(&name.unraw().to_string().to_shouty_snake_case())?;
        let (index, doc) = (
            number(index),
            format!(" The slot type of a `{name}`, for signatures and locals."),
        );
        let item = quote!(#[doc = #doc] pub const #constant: ::vm_core::Type = ::vm_core::Type::Value(#index););
        taken.insert(constant).then_some(item)
    };
    model
        .declarations
        .value_types
        .iter()
        .enumerate()
        .filter_map(constant)
        .collect()
}

fn ops(model: &Model) -> TokenStream {
    let machine = &model.name;
    let doc = format!(" The opcodes of [`{machine}`]. `op as u16` is an opcode's number.");
    let variants: Vec<_> = model.rows().iter().map(|op| &op.variant).collect();
    let docs = model.rows().iter().map(|op| reference::opcode(model, op));
    quote! {
        #[doc = #doc]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(u16)]
        pub enum Op {
            #(#docs #variants,)*
        }

        impl Op {
            /// Every opcode, in the order of the table.
            pub const ALL: &'static [Self] = &[#(Self::#variants),*];

            /// The opcode with this mnemonic.
            pub fn from_name(name: &str) -> ::core::option::Option<Self> {
                Self::ALL.iter().copied().find(|op| op.name() == name)
            }

            /// The opcode's mnemonic.
            pub const fn name(self) -> &'static str {
                self.spec().name
            }

            /// What the table says about the opcode, and what follows from that.
            pub const fn spec(self) -> &'static ::vm_core::spec::OpSpec {
                &<#machine as ::vm_core::Machine>::SPEC.ops[self as usize]
            }
        }
    }
}

fn pools(model: &Model) -> TokenStream {
    let (machine, pools) = (&model.name, &model.declarations.pools);
    if pools.is_empty() {
        return quote!();
    }
    let doc = format!(" The pools that immediates of [`{machine}`] index.");
    let variants = pools.iter().map(|pool| &pool.variant);
    let docs = pools.iter().map(reference::pool);
    quote! {
        #[doc = #doc]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Pool {
            #(#docs #variants,)*
        }

        impl ::vm_core::PoolName<#machine> for Pool {
            fn index(self) -> usize {
                self as usize
            }
        }
    }
}

fn builder(model: &Model) -> TokenStream {
    let machine = &model.name;
    let inner = quote!(::vm_core::FunctionBuilder<#machine>);
    let doc = format!(
        " Writes the body of one function of [`{machine}`], with a method for each opcode."
    );
    let methods = model.rows().iter().map(method);
    // An opcode keeps its name, even if a constructor has it.
    let is_free = |name| model.rows().iter().all(|op| op.name != name);
    let new = is_free("new").then(|| {
        quote! {
            /// An empty body.
            pub fn new() -> Self {
                <Self as ::core::default::Default>::default()
            }
        }
    });
    let wrap = is_free("wrap").then(|| {
        quote! {
            /// Adds the opcodes' methods to a body that vm-core hands out.
            pub fn wrap(body: &mut #inner) -> &mut Self {
                ::core::convert::From::from(body)
            }
        }
    });
    quote! {
        #[doc = #doc]
        ///
        /// It dereferences to [`vm_core::FunctionBuilder`], which has locals and labels.
        #[derive(Debug, Default)]
        #[repr(transparent)]
        pub struct Builder(#inner);

        #[allow(clippy::too_many_arguments, clippy::should_implement_trait, clippy::wrong_self_convention)]
        impl Builder {
            #new
            #wrap
            #(#methods)*
        }

        impl ::core::ops::Deref for Builder {
            type Target = #inner;

            #[inline]
            fn deref(&self) -> &Self::Target {
                &self.0
            }
        }

        impl ::core::ops::DerefMut for Builder {
            #[inline]
            fn deref_mut(&mut self) -> &mut Self::Target {
                &mut self.0
            }
        }

        impl ::core::convert::From<Builder> for #inner {
            fn from(builder: Builder) -> Self {
                builder.0
            }
        }

        impl<'a> ::core::convert::From<&'a mut #inner> for &'a mut Builder {
            #[inline]
            fn from(body: &'a mut #inner) -> Self {
                // `Builder` is transparent.
                unsafe { &mut *::core::ptr::from_mut(body).cast::<Builder>() }
            }
        }
    }
}

fn method(op: &Op) -> TokenStream {
    let (mut params, mut tables, mut words) = (Vec::new(), Vec::new(), Vec::new());
    for immediate in &op.shape.immediates {
        let name = &immediate.name;
        let ty = match &immediate.kind {
            ImmediateKind::Number(ty) => quote!(#ty),
            ImmediateKind::Local(_) => quote!(::vm_core::Local),
            ImmediateKind::Label | ImmediateKind::Handler => quote!(::vm_core::Label),
            ImmediateKind::LabelTable => {
                tables.push(quote!(let #name = self.0.label_table(#name);));
                quote!(&[::vm_core::Label])
            }
            ImmediateKind::Function => quote!(::vm_core::FunctionIndex),
            ImmediateKind::Signature => quote!(::vm_core::SignatureIndex),
            ImmediateKind::Pool(_) => quote!(u32),
            ImmediateKind::Cell(_) => continue,
        };
        params.push(quote!(#name: #ty));
        words.push(quote!(::vm_core::Word::to_bits(#name)));
    }
    let (doc, ident, variant) = (reference::method(op), &op.ident, &op.variant);
    quote! {
        #doc
        #[inline]
        pub fn #ident(&mut self #(, #params)*) -> &mut Self {
            #(#tables)*
            self.0.emit(Op::#variant as u16, &[#(#words),*]);
            self
        }
    }
}
