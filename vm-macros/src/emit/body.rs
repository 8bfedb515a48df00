//! One `Body`: an opcode's semantics or a continuation's, between the reading of its inputs and the
//! writing of its outputs.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};

use super::{reference, spec};
use crate::ir::Ty;
use crate::model::{Continuation, Model, Op, Properties};
use crate::tokens::{input_position, number, read_input, release_window, write_results};

pub fn continuation_type(continuation: &Continuation) -> Ident {
    format_ident!("__Continuation{}", continuation.number)
}

/// The bodies of an opcode and of its continuations.
pub fn opcode(model: &Model, opcode: usize, op: &Op) -> TokenStream {
    let doc = reference::paragraphs(&[
        &reference::prose(&op.doc),
        &format!("`{}`", reference::stack_effect(&op.shape)),
    ]);
    let own = implementation(model, opcode, &op.variant, arm(model, op));
    let continuations = op.continuations.iter().map(|continuation| {
        let statements = statements(
            model,
            op,
            true,
            &saved_inputs(model, continuation),
            &continuation.rust,
        );
        implementation(model, opcode, &continuation_type(continuation), statements)
    });
    quote!(#doc #own #(#continuations)*)
}

/// What an interpreter runs for an opcode.
pub fn arm(model: &Model, op: &Op) -> TokenStream {
    statements(model, op, op.releases, &inputs(model, op), &op.rust)
}

/// A row need not use what its `stack` and `imm` name, so rustc is not told that these come from the table.
fn generated(name: &Ident) -> Ident {
    let mut name = name.clone();
    name.set_span(Span::call_site());
    name
}

fn implementation(
    model: &Model,
    opcode: usize,
    name: &Ident,
    statements: TokenStream,
) -> TokenStream {
    let awaits = model.ops[opcode].can(Properties::AWAITS);
    let deferrable = model.ops[opcode].deferrable_calls;
    let (machine, spec, opcode) = (&model.name, spec::constant(opcode), number(opcode));
    let mut run = quote!(__semantics(site));
    if awaits {
        run = quote!(let flow = #run; unsafe { __vm::settle::<Self>(site, flow) });
    }
    // The inner function is safe, so that the table needs its own `unsafe`.
    quote! {
        unsafe impl __vm::Body for super::bodies::#name {
            type Machine = super::#machine;
            const OPCODE: u16 = #opcode;
            const SPEC: &'static ::vm_core::spec::OpSpec = &super::spec::#spec;
            const CAN_DEFER: bool = #deferrable != 0;

            #[inline(always)]
            unsafe fn run<__Site: __vm::Site>(site: &mut __Site) -> __vm::Flow {
                #[inline(always)]
                fn __semantics<__Site: __vm::Site>(__site: &mut __Site) -> __vm::Flow {
                    const __DEFERRABLE: u64 = #deferrable;
                    #statements
                }
                #run
            }
        }
    }
}

fn input(model: &Model, name: &Ident, ty: &Ty, position: usize, is_mutable: bool) -> TokenStream {
    let (position, mutability) = (number(position), is_mutable.then(|| quote!(mut)));
    let (value, constant) = (read_input(ty, &position), input_position(name));
    let constant = model
        .declarations
        .moves(ty)
        .then(|| quote!(const #constant: usize = #position;));
    let name = generated(name);
    quote!(#constant let #mutability #name = #value;)
}

/// An input that a jump keeps is the row's only as a clone, so that the row can't drop what stays.
fn inputs(model: &Model, op: &Op) -> TokenStream {
    let (mut statements, mut kept, mut clones) = (Vec::new(), Vec::new(), Vec::new());
    for (position, one) in op.shape.inputs.iter().enumerate() {
        let Some(ty) = one
            .operand
            .single()
            .filter(|ty| one.name.is_some() || ty.owns())
        else {
            continue;
        };
        let name = one
            .name
            .clone()
            .unwrap_or_else(|| format_ident!("__input{position}"));
        statements.push(input(
            model,
            &name,
            ty,
            op.shape.input_entry(position),
            false,
        ));
        if ty.owns() && position < op.kept_on_jump.into() {
            let field = number(kept.len());
            clones.extend(
                one.name
                    .as_ref()
                    .map(generated)
                    .map(|name| quote!(let #name = ::core::clone::Clone::clone(&__kept.#field);)),
            );
            kept.push(name);
        }
    }
    if model.declarations.owns() {
        statements.push(quote!(let __kept = (#(#kept,)*); #(#clones)*));
    }
    if let Some(declared) = op
        .shape
        .enum_output_window()
        .and_then(|ty| model.declarations.value_type(ty))
        .filter(|_| writes_window(op))
    {
        let (ty, default) = (&declared.ty, &declared.default);
        statements.push(quote!(let __default: #ty = #default; let __new = unsafe { __vm::NewEntries::fill(__site, __default) };));
    }
    statements.into_iter().collect()
}

fn writes_window(op: &Op) -> bool {
    op.ends_itself || op.can(Properties::OPENS_WINDOW)
}

fn saved_inputs(model: &Model, Continuation { saved, result, .. }: &Continuation) -> TokenStream {
    let names: Vec<_> = (0..result.listed().len())
        .map(|position| format_ident!("__awaited{position}"))
        .collect();
    let all = saved
        .iter()
        .map(|(name, ty)| (name, ty))
        .chain(names.iter().zip(result.listed()));
    let mut position = 0;
    let statements = all.map(|(name, ty)| {
        position += ty.slots().len();
        input(model, name, ty, position - ty.slots().len(), true)
    });
    let statements: TokenStream = statements.collect();
    let awaited = if matches!(result, Ty::Tuple(_)) {
        quote!((#(#names,)*))
    } else {
        quote!(__awaited0)
    };
    quote!(#statements let __awaited = #awaited; let __kept = ();)
}

fn statements(
    model: &Model,
    op: &Op,
    releases: bool,
    inputs: &TokenStream,
    semantics: &TokenStream,
) -> TokenStream {
    let declarations = &model.declarations;
    let variables = op.shape.variables().into_iter().filter_map(|ty| match ty {
        Ty::Variable(index, _) => Some(quote!(type #ty = __vm::Moved<#index>;)),
        _ => None,
    });
    let aliases = op.aliases.iter().map(|(letter, ty)| {
        let letter = format_ident!("{letter}");
        quote!(type #letter = #ty;)
    });
    let immediates = op
        .shape
        .immediates
        .iter()
        .enumerate()
        .filter_map(|(position, immediate)| {
            let (name, ty, position) = (
                generated(&immediate.name),
                immediate.kind.value_type(&declarations.pools)?,
                number(position),
            );
            let read = if ty.is_enum() {
                quote!(pooled_enum)
            } else if ty == Ty::Memory {
                quote!(pooled_memory)
            } else {
                quote!(Site::immediate)
            };
            Some(quote!(let #name: #ty = unsafe { __vm::#read(__site, #position) };))
        });
    let mut run = run(op, inputs, semantics);
    if declarations.owns() {
        let (types, window) = (&op.returns, release_window(&op.shape, quote!(0)));
        let names: Vec<_> = (0..types.len())
            .map(|position| format_ident!("__result{position}"))
            .collect();
        let results = write_results(types, &names);
        run = quote! {
            const __RELEASES: bool = #releases;
            let (#(#names,)*): (#(#types,)*) = '__returned: { return { #run } };
            #window
            unsafe { __vm::release_frame(__site) };
            #results
            __vm::Flow::Return
        };
    }
    quote!(#(#variables)* #(#aliases)* #(#immediates)* #run)
}

/// The outputs overwrite the inputs, so they are written once nothing is left to drop.
fn run(op: &Op, inputs: &TokenStream, semantics: &TokenStream) -> TokenStream {
    if !op.can(Properties::FALLS_THROUGH) {
        // rustc proves that no path gets to the end.
        return quote!(#inputs let __output: ::core::convert::Infallible = #semantics; match __output {});
    }
    let (types, mut next) = (op.shape.output_types(), 0);
    let output = |(index, ty): (usize, &Ty)| {
        let (index, position) = (number(index), number(next));
        next += ty.slots().len();
        let field = (types.len() > 1).then(|| quote!(.#index));
        match ty {
            Ty::Enum(_) => {
                quote!(unsafe { __vm::enum_output(__site, #position, __output #field) };)
            }
            Ty::Vector(_) => {
                quote!(unsafe { __vm::Site::vector_output(__site, #position, __output #field) };)
            }
            Ty::Value(..) => {
                quote!(unsafe { __vm::Site::output(__site, #position, ::vm_core::Word::to_bits(__output #field)) };)
            }
            _ => quote!(unsafe { __vm::Site::output(__site, #position, __output #field) };),
        }
    };
    let outputs: TokenStream = types.iter().enumerate().map(output).collect();
    let (keep_new, first_dropped) =
        match op.shape.enum_output_window().filter(|_| writes_window(op)) {
            Some(_) => (
                quote!(::core::mem::forget(__new);),
                quote!(__vm::Site::output_window_len(__site)),
            ),
            None => (quote!(), quote!(0)),
        };
    let (ty, window) = (
        Ty::one_or_tuple(types),
        release_window(&op.shape, first_dropped),
    );
    quote! {
        let __output = { #inputs let __output: #ty = #semantics; #keep_new __output };
        #window
        #outputs
        __vm::Flow::Next
    }
}
