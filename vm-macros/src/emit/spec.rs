//! `mod spec`: the table as data.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use super::enums;
use super::origins::{Origins, Written};
use crate::ir::{SlotType, Ty};
use crate::model::{
    Accessor, Effects, ImmediateKind, Model, Op, Operand, Properties, Role, Shape, ValueType,
};
use crate::tokens::{effects, flags, number, optional, slot_type};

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
    let slots = declarations
        .value_types
        .iter()
        .map(|ty| (ty, 0))
        .chain(declarations.pairs().map(|ty| (ty, 1)));
    let (type_constants, value_types): (Vec<_>, Vec<_>) = (0..)
        .zip(slots)
        .map(|(index, (ty, slot)): (usize, _)| {
            let (constant, spec) = (format_ident!("__TYPE_{index}"), value_type(ty, slot));
            let variants = (slot == 1 && ty.ty.is_enum()).then(|| enums::spec(ty));
            let items = quote!(const #constant: __spec::ValueTypeSpec = #spec; #variants);
            (constant, Written::new(&ty.name, ty.line, items))
        })
        .unzip();
    let continuations = model.continuations().into_iter().map(|(_, continuation)| {
        let saved = continuation
            .saved
            .iter()
            .flat_map(|(_, ty)| ty.slots())
            .map(slot_type);
        let results = continuation
            .result
            .listed()
            .iter()
            .flat_map(Ty::slots)
            .map(slot_type);
        quote!(__spec::ContinuationSpec { saved: &[#(#saved),*], results: &[#(#results),*] })
    });
    let pools = declarations.pools.iter().map(|pool| {
        let (name, element) = (&pool.name, optional_type(&pool.element));
        let holds_memories = pool.element == Some(Ty::Memory);
        quote!(__spec::PoolSpec { name: #name, element: #element, holds_memories: #holds_memories })
    });
    let host_functions = declarations.host_functions.iter().map(|function| {
        let (name, effects, fallible) = (
            syn::ext::IdentExt::unraw(&function.name).to_string(),
            effects(function.effects),
            function.fallible,
        );
        let changes = optional(function.changes.as_ref().map(|it| quote!(&[#(#it),*])));
        let is_rare = function.is_rare;
        quote!(__spec::HostFunctionSpec { name: #name, effects: #effects, fallible: #fallible, changes: #changes, is_rare: #is_rare })
    });
    let accessors = model.accessors.iter().map(|Accessor { path, writes, .. }| {
        let name =
            quote!(host #(.#path)*).to_string().replace(' ', "") + if *writes { " =" } else { "" };
        let effects = effects(Effects::empty());
        quote!(__spec::HostFunctionSpec { name: #name, effects: #effects, fallible: false, changes: ::core::option::Option::None, is_rare: false })
    });
    let host_functions = host_functions.chain(accessors);
    let [env, exception, variadic] = [
        &declarations.env,
        &declarations.exception,
        &declarations.variadic,
    ]
    .map(optional_type);
    let (rows, catches_errors, debuggable) = (
        model.row_count,
        declarations.switches.catch_errors,
        declarations.switches.debuggable,
    );
    let (enum_types, owns) = (
        Vec::from_iter(declarations.enums().map(|it| &it.ty)),
        declarations.owns(),
    );
    let (has_enums, has_pairs) = (
        !enum_types.is_empty(),
        declarations.pairs().next().is_some(),
    );
    let has_call_info =
        declarations.env.as_ref().is_some_and(Ty::is_enum) || model.marks_tail_calls();
    let uses_memory = model.ops.iter().any(|op| op.can(Properties::USES_MEMORY));
    let cache_epoch = declarations.cache_epoch.as_ref();
    let cache_epoch = optional(cache_epoch.map(|it| quote!(::core::mem::offset_of!(__Host, #it))));
    let (constant_fields, steady_fields) =
        (&declarations.constant_fields, &declarations.steady_fields);
    let value_types = origins.show("types", value_types.into_iter());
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
                rows: #rows,
                continuations: &[#(#continuations),*],
                exception: #exception,
                catches_errors: #catches_errors,
                variadic: #variadic,
                debuggable: #debuggable,
                has_enums: #has_enums,
                has_pairs: #has_pairs,
                owns: #owns,
                has_call_info: #has_call_info,
                cache_epoch: #cache_epoch,
                constant_fields: &[#(#constant_fields),*],
                steady_fields: &[#(#steady_fields),*],
                can_keep_values: {
                    use __vm::Lacks as _;
                    !__vm::Probe::<__Host>::IS_SEND || __vm::Probe::<(#(#enum_types,)*)>::IS_SEND
                },
            };

            #value_types
            #(#ops)*
        }
    }
}

/// The variant that has the same name in `vm_core::spec`.
fn variant(value: impl std::fmt::Debug) -> Ident {
    format_ident!("{}", format!("{value:?}"))
}

/// The spec of a type's first slot, or of its second.
fn value_type(
    ValueType {
        name,
        ty,
        default,
        samples,
        traced,
        moves,
        ..
    }: &ValueType,
    slot: usize,
) -> TokenStream {
    let (mut text, mut id, owns) = (name.to_string(), quote!(#name), ty.owns());
    let (default, samples, part) = if ty.is_enum() {
        let spec = enums::constant(ty);
        let default =
            quote!(#spec.canonical(<#name as ::vm_core::SlotValue>::into_slots(#default))[#slot]);
        (
            default,
            &[][..],
            if slot == 0 {
                quote!(Tag(&#spec))
            } else {
                quote!(Payload)
            },
        )
    } else if ty.is_vector() {
        let second = slot_type(ty.slots()[1]);
        (
            quote!(0),
            &[][..],
            [quote!(Vector(#second)), quote!(Payload)][slot].clone(),
        )
    } else {
        (
            quote!(<#name as ::vm_core::Word>::to_bits(#default)),
            &samples[..],
            quote!(Word),
        )
    };
    if slot == 1 {
        (text, id) = (
            format!("{text}'s payload"),
            quote!(::core::convert::Infallible),
        );
    }
    quote! {
        __spec::ValueTypeSpec {
            name: #text,
            type_id: ::core::any::TypeId::of::<#id>,
            default: || #default,
            samples: &[#(|| <#name as ::vm_core::Word>::to_bits(#samples)),*],
            traced: #traced,
            moves: #moves,
            owns: #owns,
            part: __spec::Part::#part,
        }
    }
}

fn optional_type(ty: &Option<Ty>) -> TokenStream {
    optional(ty.as_ref().map(|ty| slot_type(ty.slot())))
}

fn type_ref(slot: SlotType) -> TokenStream {
    if let SlotType::Variable(index) = slot {
        return quote!(__spec::TypeRef::Variable(#index));
    }
    let ty = slot_type(slot);
    quote!(__spec::TypeRef::Is(#ty))
}

/// An entry for each slot of a single value.
fn slot_operands(one: &Operand) -> Vec<TokenStream> {
    let payload = one
        .single()
        .and_then(|ty| ty.slots().get(1).copied())
        .map(type_ref);
    [operand(one)]
        .into_iter()
        .chain(payload.map(|ty| quote!(__spec::Operand::One(#ty))))
        .collect()
}

fn pair_operands(shape: &Shape) -> TokenStream {
    let (inputs, outputs) = (
        Vec::from_iter(shape.inputs.iter().map(|input| &input.operand)),
        Vec::from_iter(&shape.outputs),
    );
    let mask = |operands: &[&Operand], test: fn(&Ty) -> bool| {
        operands.iter().rev().fold(0u16, |mask, operand| {
            mask << 1 | u16::from(operand.single().is_some_and(test))
        })
    };
    let [pair_inputs, pair_outputs] =
        [&inputs, &outputs].map(|operands| mask(operands, Ty::is_pair));
    let [vector_inputs, vector_outputs] =
        [&inputs, &outputs].map(|operands| mask(operands, Ty::is_vector));
    let [owning_inputs, owning_outputs] =
        [&inputs, &outputs].map(|operands| mask(operands, Ty::owns));
    let owning_locals: u16 = shape
        .locals()
        .map(|(position, ty)| u16::from(ty.owns()) << position)
        .sum();
    let [inputs, outputs] = [inputs, outputs].map(|operands| operands.into_iter().map(operand));
    quote! {
        &__spec::PairOperands {
            inputs: &[#(#inputs),*],
            outputs: &[#(#outputs),*],
            pair_inputs: #pair_inputs,
            pair_outputs: #pair_outputs,
            vector_inputs: #vector_inputs,
            vector_outputs: #vector_outputs,
            owning_inputs: #owning_inputs,
            owning_outputs: #owning_outputs,
            owning_locals: #owning_locals,
        }
    }
}

fn operand(operand: &Operand) -> TokenStream {
    match operand {
        Operand::One(ty) => {
            let ty = type_ref(ty.slot());
            quote!(__spec::Operand::One(#ty))
        }
        Operand::Repeat { ty, count, extra } => {
            let ty = slot_type(ty.slot());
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
            let ty = type_ref(ty.slot());
            quote!(Local(#ty))
        }
        ImmediateKind::Pool(pool) => quote!(Pool(#pool)),
        ImmediateKind::Cell(ty) => quote!(Cell { words: __vm::cell_words::<#ty>() }),
        plain => quote::ToTokens::into_token_stream(variant(plain)),
    }
}

fn op_spec(op: &Op) -> TokenStream {
    let (Op { name, doc, .. }, kept_on_jump) =
        (op, op.shape.input_entry(op.kept_on_jump.into()) as u8);
    let immediates = op.shape.immediates.iter().map(|immediate| {
        let (name, kind) = (
            syn::ext::IdentExt::unraw(&immediate.name).to_string(),
            immediate_kind(&immediate.kind),
        );
        quote!(__spec::Immediate { name: #name, kind: __spec::ImmediateKind::#kind })
    });
    let inputs = op
        .shape
        .inputs
        .iter()
        .flat_map(|input| slot_operands(&input.operand));
    let outputs = op.shape.outputs.iter().flat_map(slot_operands);
    let (tos_in, tos_out) = (variant(op.tos_in), variant(op.tos_out));
    let properties = flags(
        quote!(__spec::Properties),
        op.properties.iter_names().map(|(name, _)| name),
    );
    let role = match &op.role {
        Role::Shuffles(order) => quote!(Shuffles(&[#(#order),*])),
        plain => quote::ToTokens::into_token_stream(variant(plain)),
    };
    let returns = op.returns.iter().flat_map(Ty::slots).map(type_ref);
    let (pairs, releasing) = (
        optional(op.shape.has(Ty::is_pair).then(|| pair_operands(&op.shape))),
        optional(op.releasing),
    );
    let [quickens_to, predict, instances] = [&op.quickens_to, &op.predict, &op.instances]
        .map(|opcodes| opcodes.iter().copied().map(number));
    let float_lanes = op.float_lanes.as_ref().map(|it| variant(it.slot()));
    let float_lanes = optional(float_lanes.map(|it| quote!(__spec::Number::#it)));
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
            pairs: #pairs,
            instances: &[#(#instances),*],
            releasing: #releasing,
            float_lanes: #float_lanes,
        }
    }
}
