//! Writes the immediates, the stack effect and the semantics of a row from the rows that it
//! lists in `compose`. The result is then lowered like any other row.

use std::collections::HashMap;

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use syn::visit_mut::{self, VisitMut};

use super::op::Lowered;
use crate::check::{Body, Checked, Definition, MAX_OPERANDS, generic};
use crate::diagnostic::Diagnostics;
use crate::ir::{Int, Intrinsic, SlotType, Ty};
use crate::model::{Declarations, Immediate, ImmediateKind, Input, Op, Operand, Properties, Shape};
use crate::table::Row;
use crate::text::Text;

/// `lowered` has every row that is not composed.
pub fn compose(
    row: &Row,
    parts: &[(u16, &Text)],
    checked: &Checked,
    lowered: &[Option<Lowered>],
    diagnostics: &mut Diagnostics,
) -> Option<Body> {
    let mut composer = Composer {
        declarations: &checked.declarations,
        shape: Shape::default(),
        stack: Vec::new(),
        types: Vec::new(),
        parts: Vec::new(),
    };
    for (index, &(opcode, name)) in parts.iter().enumerate() {
        let added = match &checked.rows[usize::from(opcode)].as_ref()?.definition {
            Definition::Composed(_) => Err("it is composed itself".to_owned()),
            Definition::Own(body) => {
                let op = &lowered[usize::from(opcode)].as_ref()?.op;
                composer.add(op, body.block.clone(), index + 1 == parts.len())
            }
        };
        if let Err(reason) = added {
            diagnostics.error(name.span(), format!("`{name}` can't stand here: {reason}"));
            return None;
        }
    }
    let clones = composer
        .parts
        .iter()
        .any(|part| !part.op.shape.variables().is_empty());
    let (shape, semantics) = composer.finish();
    if [
        shape.immediates.len(),
        shape.inputs.len(),
        shape.outputs.len(),
        shape.variables().len(),
    ]
    .iter()
    .any(|&len| len > MAX_OPERANDS)
    {
        diagnostics.error(row.name.span(), format!("an opcode has at most {MAX_OPERANDS} immediates, inputs, outputs and type variables"));
        return None;
    }
    let body = Body::check(
        row,
        shape,
        Text::at(&semantics, row.name.span()),
        diagnostics,
    )?;
    Some(Body { clones, ..body })
}

/// A value on the simulated stack, which a `let` of this name holds.
#[derive(Clone)]
struct Value {
    name: Ident,
    ty: Ty,
}

struct Part<'a> {
    op: &'a Op,
    semantics: syn::Block,
    first_immediate: usize,
    first_type: usize,
    inputs: Vec<Value>,
    outputs: Vec<Ident>,
}

/// While it works, `Ty::Infer` stands for the type variables of the parts.
struct Composer<'a> {
    declarations: &'a Declarations,
    shape: Shape,
    stack: Vec<Value>,
    types: Vec<Option<Ty>>,
    parts: Vec<Part<'a>>,
}

/// `ty` of a part whose type variables start at `first`.
fn instantiate(ty: &Ty, first: usize) -> Ty {
    match ty {
        Ty::Variable(index, _) => Ty::Infer(first + usize::from(*index)),
        _ => ty.clone(),
    }
}

/// The type that sees all of the slot of a `ty`.
fn widened(ty: &Ty) -> Ty {
    match (ty, ty.slot()) {
        (Ty::Infer(_), _) => ty.clone(),
        (_, SlotType::I32) => Ty::I32,
        (_, SlotType::I64) => Ty::Int(Int::I64),
        _ => ty.clone(),
    }
}

/// What an opcode that takes a `to` sees of `value`.
fn reinterpret(Value { name, ty: from }: &Value, to: &Ty) -> TokenStream {
    let bits = if matches!(from, Ty::Entry | Ty::Fiber | Ty::Memory) {
        quote!(#name.to_bits())
    } else {
        quote!(#name)
    };
    match to {
        _ if from == to => quote!(#name),
        Ty::Fiber | Ty::Memory => quote!(<#to as ::vm_core::Word>::from_bits(#bits as u64)),
        Ty::Bool => quote!(#name != 0),
        Ty::Entry => quote!(Entry::from_bits(#name as u64)),
        Ty::Pointer { .. } => quote!(#bits as usize as #to),
        _ => quote!(#bits as #to),
    }
}

impl<'a> Composer<'a> {
    fn resolve(&self, ty: &Ty) -> Ty {
        match ty {
            Ty::Infer(index) => self.types[*index]
                .as_ref()
                .map_or_else(|| ty.clone(), |ty| self.resolve(ty)),
            _ => ty.clone(),
        }
    }

    fn unify(&mut self, found: &Ty, wanted: &Ty) -> Result<(), String> {
        let (found, wanted) = (self.resolve(found), self.resolve(wanted));
        match (widened(&found), widened(&wanted)) {
            (a, b) if a == b => {}
            (Ty::Infer(index), ty) | (ty, Ty::Infer(index)) => self.types[index] = Some(ty),
            _ => {
                return Err(format!(
                    "it takes a value of type `{wanted}`, but the stack holds one of type `{found}`"
                ));
            }
        }
        Ok(())
    }

    fn add(&mut self, op: &'a Op, semantics: syn::Block, is_last: bool) -> Result<(), String> {
        let leaves =
            op.can(Properties::JUMPS | Properties::RETURNS) || !op.can(Properties::FALLS_THROUGH);
        let refusals = [
            (op.shape.window().is_some(), "it has a window"),
            (op.can(Properties::QUICKENS), "it quickens"),
            (op.can(Properties::AWAITS), "it waits"),
            (op.can(Properties::PROTECTED), "it has a handler"),
            (op.kept_on_jump > 0, "it keeps inputs when it jumps"),
            (leaves && !is_last, "only the last part can jump or return"),
            (
                op.can(Properties::JUMPS) && self.stack.len() > op.shape.inputs.len(),
                "it jumps while results of earlier parts are on the stack",
            ),
            (
                op.can(Properties::SAFEPOINT)
                    && self.stack.iter().any(|value| self.may_be_traced(&value.ty)),
                "a collection in it would miss the results of earlier parts",
            ),
        ];
        if let Some((_, reason)) = refusals.iter().find(|(applies, _)| *applies) {
            return Err((*reason).to_owned());
        }
        let (number, first_type, first_immediate) = (
            self.parts.len() + 1,
            self.types.len(),
            self.shape.immediates.len(),
        );
        self.types.extend(op.shape.variables().iter().map(|_| None));
        for Immediate { name, kind } in &op.shape.immediates {
            let kind = if let ImmediateKind::Local(ty) = kind {
                ImmediateKind::Local(instantiate(ty, first_type))
            } else {
                kind.clone()
            };
            self.shape.immediates.push(Immediate {
                name: format_ident!("{}_{number}", name),
                kind,
            });
        }
        let mut inputs = Vec::new();
        for wanted in op
            .shape
            .inputs
            .iter()
            .rev()
            .filter_map(|input| input.operand.single())
        {
            let ty = instantiate(wanted, first_type);
            let value = self.stack.pop().unwrap_or_else(|| {
                let name = format_ident!("input{}", self.shape.inputs.len());
                self.shape.inputs.insert(
                    0,
                    Input {
                        name: Some(name.clone()),
                        operand: Operand::One(ty.clone()),
                    },
                );
                Value {
                    name,
                    ty: ty.clone(),
                }
            });
            self.unify(&value.ty, &ty)?;
            inputs.insert(0, value);
        }
        let mut outputs = Vec::new();
        for (position, ty) in op.shape.output_types().iter().enumerate() {
            outputs.push(format_ident!("part{number}output{position}"));
            self.stack.push(Value {
                name: outputs[position].clone(),
                ty: instantiate(ty, first_type),
            });
        }
        self.parts.push(Part {
            op,
            semantics,
            first_immediate,
            first_type,
            inputs,
            outputs,
        });
        Ok(())
    }

    fn may_be_traced(&self, ty: &Ty) -> bool {
        let types = &self.declarations.value_types;
        match self.resolve(ty) {
            Ty::Infer(_) => types.iter().any(|ty| ty.traced),
            ty => self.declarations.is_traced(&ty),
        }
    }

    /// Makes each type that is still open a variable, in the order of `Shape::variables`.
    fn generalise(&mut self, ty: &mut Ty, variables: &mut u8) {
        if let Ty::Infer(index) = self.resolve(ty) {
            let is_free = |letter: &char| {
                !self
                    .declarations
                    .value_types
                    .iter()
                    .any(|ty| ty.name == letter.to_string())
            };
            let letter = ('T'..='Z')
                .chain('A'..'T')
                .filter(is_free)
                .nth(usize::from(*variables))
                .unwrap_or('T');
            self.types[index] = Some(Ty::Variable(*variables, letter));
            *variables += 1;
        }
        *ty = self.resolve(ty);
    }

    fn finish(mut self) -> (Shape, String) {
        let (mut shape, mut variables) = (std::mem::take(&mut self.shape), 0);
        for immediate in &mut shape.immediates {
            if let ImmediateKind::Local(ty) = &mut immediate.kind {
                self.generalise(ty, &mut variables);
            }
        }
        for input in &mut shape.inputs {
            if let Operand::One(ty) = &mut input.operand {
                self.generalise(ty, &mut variables);
            }
        }
        shape.outputs = self
            .stack
            .iter()
            .map(|value| Operand::One(self.resolve(&value.ty)))
            .collect();
        let statements = self.parts.iter().map(|part| self.statement(part, &shape));
        let outputs = one_or_tuple(self.stack.iter().map(|value| &value.name));
        let semantics = quote!(#(#statements)* #outputs);
        (shape, crate::pretty::statements(semantics))
    }

    /// A `let` of the part's outputs. Its semantics stand in a block where their own names hold.
    fn statement(&self, part: &Part, shape: &Shape) -> TokenStream {
        let own = |ty: &Ty| self.resolve(&instantiate(ty, part.first_type));
        let mut renamer = Renamer::default();
        renamer.types.extend(
            part.op
                .shape
                .variables()
                .iter()
                .map(|ty| (ty.to_string(), own(ty))),
        );
        let (mut names, mut values) = (Vec::new(), Vec::new());
        for (immediate, Immediate { name, kind }) in part
            .op
            .shape
            .immediates
            .iter()
            .zip(&shape.immediates[part.first_immediate..])
        {
            if kind.value_type(&self.declarations.pools).is_some() {
                names.push(&immediate.name);
                values.push(quote!(#name));
            } else {
                renamer
                    .immediates
                    .insert(immediate.name.clone(), name.clone());
            }
        }
        for (input, value) in part.op.shape.inputs.iter().zip(&part.inputs) {
            if let (Some(name), Some(ty)) = (&input.name, input.operand.single()) {
                names.push(name);
                values.push(reinterpret(
                    &Value {
                        ty: self.resolve(&value.ty),
                        ..value.clone()
                    },
                    &own(ty),
                ));
            }
        }
        let mut semantics = part.semantics.clone();
        renamer.visit_block_mut(&mut semantics);
        let operands = (!names.is_empty()).then(|| {
            let (names, values) = (one_or_tuple(names), one_or_tuple(values));
            quote!(let #names = #values;)
        });
        let (outputs, statements) = (one_or_tuple(&part.outputs), semantics.stmts);
        let ty = Ty::one_or_tuple(part.op.shape.output_types().iter().map(own).collect());
        quote!(let #outputs: #ty = { #operands #(#statements)* };)
    }
}

fn one_or_tuple(items: impl IntoIterator<Item: quote::ToTokens>) -> TokenStream {
    match &items.into_iter().collect::<Vec<_>>()[..] {
        [one] => quote!(#one),
        items => quote!((#(#items),*)),
    }
}

/// Renames what a `let` can't: the immediates that only intrinsics take, and type variables.
#[derive(Default)]
struct Renamer {
    immediates: HashMap<Ident, Ident>,
    types: HashMap<String, Ty>,
}

impl VisitMut for Renamer {
    fn visit_expr_call_mut(&mut self, call: &mut syn::ExprCall) {
        if let (syn::Expr::Path(callee), Some(syn::Expr::Path(first))) =
            (&*call.func, call.args.first_mut())
            && callee
                .path
                .get_ident()
                .is_some_and(|name| Intrinsic::named(&name.to_string()).next().is_some())
            && let Some(renamed) = first
                .path
                .get_ident()
                .and_then(|name| self.immediates.get(name))
        {
            first.path = renamed.clone().into();
        }
        visit_mut::visit_expr_call_mut(self, call);
    }

    fn visit_type_mut(&mut self, ty: &mut syn::Type) {
        match generic(ty).and_then(|(name, _)| self.types.get(&name)) {
            Some(known) => *ty = syn::parse_quote!(#known),
            None => visit_mut::visit_type_mut(self, ty),
        }
    }
}
