//! `mod spec`: the table as data.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use super::origins::Origins;
use crate::ir::{SlotType, Ty};
use crate::model::{
    Accessor, Effects, ImmediateKind, Model, Op, Operand, Properties, Role, ValueType,
};
use crate::tokens::{effects, flags, number, optional};

/// The constant that holds an opcode's `OpSpec`.
pub fn constant(opcode: usize) -> Ident {
    format_ident!("__OP_{opcode}")
}

pub fn emit(model: &Model, origins: Origins) -> TokenStream {
    let declarations = &model.declarations;
    let (name, traps, tos_depth) = (
        model.name.to_string(),
        &model.traps,
        model.options.tos_depth,
    );
    let constants: Vec<_> = (0..model.ops.len()).map(constant).collect();
    let ops = model.ops.iter().zip(&constants).map(|(op, constant)| {
        let spec = op_spec(op);
        origins.mark(
            &op.name,
            op.line,
            quote!(pub const #constant: __spec::OpSpec = #spec;),
        )
    });
    let type_constants: Vec<_> = (0..declarations.value_types.len())
        .map(|index| format_ident!("__TYPE_{index}"))
        .collect();
    let value_types = declarations
        .value_types
        .iter()
        .zip(&type_constants)
        .map(|(ty, constant)| {
            let spec = value_type(ty);
            origins.mark(
                &ty.name,
                ty.line,
                quote!(const #constant: __spec::ValueTypeSpec = #spec;),
            )
        });
    let pools = declarations.pools.iter().map(|pool| {
        let (name, element) = (&pool.name, optional(pool.element.as_ref().map(slot_type)));
        quote!(__spec::PoolSpec { name: #name, element: #element })
    });
    let host_functions = declarations.host_functions.iter().map(|function| {
        let (name, effects, fallible) = (
            syn::ext::IdentExt::unraw(&function.name).to_string(),
            effects(function.effects),
            function.fallible,
        );
        quote!(__spec::HostFunctionSpec { name: #name, effects: #effects, fallible: #fallible })
    });
    let accessors = model.accessors.iter().map(|Accessor { path, writes, .. }| {
        let name =
            quote!(host #(.#path)*).to_string().replace(' ', "") + if *writes { " =" } else { "" };
        let effects = effects(Effects::empty());
        quote!(__spec::HostFunctionSpec { name: #name, effects: #effects, fallible: false })
    });
    let host_functions = host_functions.chain(accessors);
    let env = optional(declarations.env.as_ref().map(slot_type));
    let uses_memory = model.ops.iter().any(|op| op.can(Properties::USES_MEMORY));
    let sources = model.ops.iter().map(|op| &op.source);
    quote! {
        /// The table as data.
        pub(super) mod spec {
            use super::semantics::*;
            use ::vm_core::spec as __spec;

            pub static MACHINE: __spec::MachineSpec = __spec::MachineSpec {
                name: #name,
                ops: &[#(#constants),*],
                value_types: &[#(#type_constants),*],
                pools: &[#(#pools),*],
                host_functions: &[#(#host_functions),*],
                traps: &[#(#traps),*],
                env: #env,
                uses_memory: #uses_memory,
                tos_depth: #tos_depth,
            };

            pub const SOURCES: &[&str] = &[#(#sources),*];

            #(#value_types)*
            #(#ops)*
        }
    }
}

/// The variant that has the same name in `vm_core::spec`.
fn variant(value: impl std::fmt::Debug) -> Ident {
    format_ident!("{}", format!("{value:?}"))
}

fn value_type(
    ValueType {
        name,
        default,
        samples,
        traced,
        ..
    }: &ValueType,
) -> TokenStream {
    let text = name.to_string();
    quote! {
        __spec::ValueTypeSpec {
            name: #text,
            type_id: ::core::any::TypeId::of::<#name>,
            default: || <#name as ::vm_core::Word>::to_bits(#default),
            samples: &[#(|| <#name as ::vm_core::Word>::to_bits(#samples)),*],
            traced: #traced,
        }
    }
}

fn slot_type(ty: &Ty) -> TokenStream {
    match ty.slot() {
        SlotType::Value(index) => quote!(__spec::Type::Value(#index)),
        slot => {
            let slot = variant(slot);
            quote!(__spec::Type::#slot)
        }
    }
}

fn type_ref(ty: &Ty) -> TokenStream {
    if let Ty::Variable(index, _) = ty {
        return quote!(__spec::TypeRef::Variable(#index));
    }
    let ty = slot_type(ty);
    quote!(__spec::TypeRef::Is(#ty))
}

fn operand(operand: &Operand) -> TokenStream {
    match operand {
        Operand::One(ty) => {
            let ty = type_ref(ty);
            quote!(__spec::Operand::One(#ty))
        }
        Operand::Repeat { ty, count, extra } => {
            let ty = slot_type(ty);
            quote!(__spec::Operand::Repeat { ty: #ty, count: #count, extra: #extra })
        }
        Operand::Params(position) => quote!(__spec::Operand::Params(#position)),
        Operand::Results(position) => quote!(__spec::Operand::Results(#position)),
        Operand::OwnResults => quote!(__spec::Operand::OwnResults),
    }
}

fn immediate_kind(kind: &ImmediateKind) -> TokenStream {
    match kind {
        ImmediateKind::Number(ty) => {
            let ty = format_ident!("{}", ty.to_string().to_uppercase());
            quote!(Number(__spec::Number::#ty))
        }
        ImmediateKind::Local(ty) => {
            let ty = type_ref(ty);
            quote!(Local(#ty))
        }
        ImmediateKind::Pool(pool) => quote!(Pool(#pool)),
        ImmediateKind::Cell(ty) => quote!(Cell { words: __vm::cell_words::<#ty>() }),
        plain => quote::ToTokens::into_token_stream(variant(plain)),
    }
}

fn op_spec(op: &Op) -> TokenStream {
    let Op {
        name,
        doc,
        kept_on_jump,
        ..
    } = op;
    let immediates = op.shape.immediates.iter().map(|immediate| {
        let (name, kind) = (
            syn::ext::IdentExt::unraw(&immediate.name).to_string(),
            immediate_kind(&immediate.kind),
        );
        quote!(__spec::Immediate { name: #name, kind: __spec::ImmediateKind::#kind })
    });
    let inputs = op.shape.inputs.iter().map(|input| operand(&input.operand));
    let outputs = op.shape.outputs.iter().map(operand);
    let (tos_in, tos_out) = (variant(op.tos_in), variant(op.tos_out));
    let properties = flags(
        quote!(__spec::Properties),
        op.properties.iter_names().map(|(name, _)| name),
    );
    let role = match &op.role {
        Role::Shuffles(order) => quote!(Shuffles(&[#(#order),*])),
        plain => quote::ToTokens::into_token_stream(variant(plain)),
    };
    let returns = op.returns.iter().map(type_ref);
    let [quickens_to, predict] =
        [&op.quickens_to, &op.predict].map(|opcodes| opcodes.iter().copied().map(number));
    let stub = optional(op.lowered.as_ref().err());
    quote! {
        __spec::OpSpec {
            name: #name,
            doc: #doc,
            immediates: &[#(#immediates),*],
            inputs: &[#(#inputs),*],
            outputs: &[#(#outputs),*],
            kept_on_jump: #kept_on_jump,
            tos_in: __spec::Tos::#tos_in,
            tos_out: __spec::Tos::#tos_out,
            properties: #properties,
            role: __spec::Role::#role,
            returns: &[#(#returns),*],
            quickens_to: &[#(#quickens_to),*],
            predict: &[#(#predict),*],
            stub: #stub,
        }
    }
}
