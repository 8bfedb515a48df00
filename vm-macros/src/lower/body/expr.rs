//! Expressions in general: literals, names, constants and calls.

use quote::{ToTokens, quote};
use syn::Expr as Node;

use super::infer::InferKind;
use super::lowerer::{Binding, Lowerer, Obligation};
use super::rewrite::Rewrite;
use super::syntax::{Callee, attribute, is_constant_name, single_name};
use crate::check::HelperSignature;
use crate::diagnostic::nearest;
use crate::ir::{Expr, Intrinsic, Kind, Ty};
use crate::model::{ImmediateKind, Properties};
use crate::snippet;

/// How deep expressions nest.
const MAX_DEPTH: usize = 128;

impl Lowerer<'_, '_, '_> {
    pub(super) fn expr(&mut self, node: &Node) -> Expr {
        if self.depth >= MAX_DEPTH && !self.in_library {
            if std::mem::replace(&mut self.is_too_deep, true) {
                return self.unsupported(node);
            }
            return self.error(
                node,
                format!("expressions nest at most {MAX_DEPTH} deep"),
                "name a part with `let`",
            );
        }
        self.depth += 1;
        let siblings = std::mem::take(&mut self.operands);
        let outer = self.unlowered.take();
        let expr = self.any_expr(node);
        let mut expr = self.mark_unlowered(expr);
        self.unlowered = outer;
        let operands = std::mem::replace(&mut self.operands, siblings);
        if !self.in_library {
            self.operands.add(node, expr.diverges);
            self.note_unreachable(operands.unreachable(node));
        }
        self.depth -= 1;
        expr.ty = match expr.ty {
            Ty::Never => self.inference.fresh(InferKind::Diverging),
            _ => self.inference.resolve(&expr.ty),
        };
        expr
    }

    fn any_expr(&mut self, node: &Node) -> Expr {
        if let Some(attribute) = attribute(node) {
            return self.refuse_attribute(attribute);
        }
        match node {
            Node::Paren(inner) => self.expr(&inner.expr),
            Node::Lit(literal) => self.literal(node, &literal.lit, false),
            Node::Path(_) => self.name(node),
            Node::Tuple(tuple) => {
                let parts: Vec<_> = tuple.elems.iter().map(|part| self.expr(part)).collect();
                let ty = Ty::Tuple(parts.iter().map(|part| part.ty.clone()).collect());
                Expr::new(Kind::Tuple, parts, ty)
            }
            Node::Unary(syn::ExprUnary {
                op: syn::UnOp::Deref(_),
                ..
            })
            | Node::Field(_)
            | Node::Index(_) => self.read(node),
            Node::Unary(unary) => self.unary(node, unary),
            Node::Binary(binary) => self.binary(node, binary),
            Node::Cast(cast) => self.cast(node, cast),
            Node::Assign(assign) => self.assign(node, assign),
            Node::RawAddr(address) => self.address(node, address),
            Node::Block(block) if block.label.is_none() => self.block(&block.block),
            Node::Unsafe(block) => {
                self.facts.properties |= Properties::UNSAFE;
                let outer = std::mem::replace(&mut self.in_unsafe, true);
                let value = self.block(&block.block);
                self.in_unsafe = outer;
                value
            }
            Node::If(branch) => self.if_expr(branch),
            Node::Let(test) => self.let_condition(test),
            Node::Match(selection) => self.match_expr(selection),
            Node::Loop(_) | Node::While(_) | Node::ForLoop(_) => self.loop_expr(node),
            Node::Break(syn::ExprBreak { label, expr, .. }) => {
                self.leave_loop(node, label, expr.as_deref())
            }
            Node::Continue(syn::ExprContinue { label, .. }) => self.leave_loop(node, label, None),
            Node::Await(wait) => self.await_expr(node, wait),
            Node::Reference(reference) if reference.mutability.is_none() => {
                self.reference(node, &reference.expr)
            }
            Node::Return(exit) => self.return_expr(node, exit),
            Node::Try(attempt) => self.try_expr(node, attempt),
            Node::MethodCall(call) if self.is_host(&call.receiver) => {
                self.host_call(node, call, false)
            }
            Node::MethodCall(call) => self.method(node, call),
            Node::Call(call) => self.call(node, call),
            _ => self.opaque(node),
        }
    }

    pub(super) fn literal(&mut self, node: &Node, literal: &syn::Lit, negative: bool) -> Expr {
        let (kind, digits) = match literal {
            syn::Lit::Bool(value) => return Expr::boolean(value.value),
            syn::Lit::Byte(value) => {
                return Expr::integer(value.value().into(), Ty::Int(crate::ir::Int::U8));
            }
            syn::Lit::Int(value) if !value.suffix().starts_with('f') => {
                (InferKind::Integer, value.base10_digits())
            }
            syn::Lit::Int(value) => (InferKind::Float, value.base10_digits()),
            syn::Lit::Float(value) => (InferKind::Float, value.base10_digits()),
            _ => return self.unsupported(node),
        };
        let ty = match literal.suffix() {
            "" => self.inference.fresh(kind),
            suffix => Ty::primitive(suffix).unwrap_or(Ty::Opaque),
        };
        if self.inference.kind(&ty) != Some(kind) {
            return self.unsupported(node);
        }
        if literal.suffix().is_empty() {
            self.rewrite(node, Rewrite::Suffix(ty.clone()));
        }
        if kind == InferKind::Float {
            let sign = negative.then(|| quote!(-));
            return Expr::leaf(Kind::Constant(quote!(#sign #literal)), ty);
        }
        let Ok(value) = digits.parse::<i128>() else {
            return self.unsupported(node);
        };
        let value = if negative { -value } else { value };
        self.defer(Obligation::Fits(value), &ty, node);
        Expr::integer(value, ty)
    }

    fn name(&mut self, node: &Node) -> Expr {
        if let Some((what, help)) = self.non_value(node) {
            return self.error(
                node,
                format!("`{}` is {what}, not a value", self.source_text(node)),
                help,
            );
        }
        let (Some(Binding::Value(value)), Some(name)) =
            (self.lookup(node).cloned(), single_name(node))
        else {
            return self.free_name(node);
        };
        let is_mutable =
            matches!(value.kind, Kind::Variable(index) if self.variables[index].mutable);
        self.note_use(
            name,
            (self.inference.resolve(&value.ty).owns() && !is_mutable).then_some(node),
        );
        if let (Kind::Input(position), Some(shape)) = (&value.kind, self.shape)
            && shape.inputs[*position].name.as_ref() == Some(name)
            && self.declarations.moves(&value.ty)
            && !self.in_closure
        {
            self.rewrite(node, Rewrite::Reread(name.clone(), value.ty.clone()));
        }
        value
    }

    /// What `node` names if that is no value, and how to use it.
    fn non_value(&self, node: &Node) -> Option<(&'static str, &'static str)> {
        Some(match self.lookup(node) {
            Some(Binding::Window) => (
                "a window",
                "index it, take its `len()`, or pass it to `call`, `ret` or the host",
            ),
            Some(Binding::Immediate(position)) => match self.shape?.immediates[*position].kind {
                ImmediateKind::Local(_) => (
                    "the name of a local",
                    "pass it to `local`, `set_local` or `local_address`",
                ),
                ImmediateKind::Label => ("a label", "pass it to `jump`"),
                ImmediateKind::Handler => (
                    "a handler",
                    "what the instruction throws goes there by itself",
                ),
                _ => ("a table of labels", "pass it to `jump_table`"),
            },
            None if self.is_host(node) => (
                "the host",
                "use its declared fields and functions, as in `host.name`",
            ),
            _ => return None,
        })
    }

    /// A path that no `let` and no operand binds.
    fn free_name(&mut self, node: &Node) -> Expr {
        let Node::Path(path) = node else {
            return self.unsupported(node);
        };
        if let Some((ty, variant)) = self
            .variant(&path.path)
            .filter(|(_, variant)| variant.payload.is_none())
        {
            return self.construct(node, ty, variant, None);
        }
        match (path.path.segments.last(), single_name(node)) {
            (Some(last), _) if is_constant_name(&last.ident) => {
                let constant = self.constant(path);
                if matches!(
                    (&constant.kind, &constant.ty),
                    (Kind::Constant(_), Ty::Infer(_))
                ) {
                    self.rewrite(node, Rewrite::Ascribe(constant.ty.clone()));
                }
                constant
            }
            // Other code may have defined it, or may take a function.
            (_, Some(name)) if !self.facts.has_opaque => {
                let names: Vec<_> = self
                    .scope
                    .iter()
                    .map(|(name, _)| name.to_string())
                    .collect();
                let help = "semantics see the names in `imm` and `stack`, and their own `let`s";
                let help = if self.shape.is_some() { help } else { "" };
                self.diagnostics.unknown_or(
                    &snippet::name(self.text, name),
                    "name",
                    names.iter().map(String::as_str),
                    help,
                );
                self.unsupported(node)
            }
            _ => self.unsupported(node),
        }
    }

    pub(super) fn constant(&mut self, path: &syn::ExprPath) -> Expr {
        let names: Vec<_> = path
            .path
            .segments
            .iter()
            .map(|segment| segment.ident.to_string())
            .collect();
        let declared = match &names[..] {
            [name] if name == "None" => {
                return Expr::option(
                    Expr::boolean(false),
                    Expr::leaf(Kind::Undefined, self.inference.fresh(InferKind::Any)),
                );
            }
            [name] => self
                .declarations
                .constants
                .iter()
                .find(|constant| constant.name == name)
                .map(|c| c.ty.clone()),
            [owner, name] => match (Ty::primitive(owner), &**name) {
                (Some(Ty::Int(int)), "MIN") => {
                    return Expr::integer(*int.range().start(), Ty::Int(int));
                }
                (Some(Ty::Int(int)), "MAX") => {
                    return Expr::integer(*int.range().end(), Ty::Int(int));
                }
                (Some(Ty::Int(int)), "BITS") => return Expr::integer(int.bits().into(), Ty::U32),
                (
                    float,
                    "MIN" | "MAX" | "NAN" | "INFINITY" | "NEG_INFINITY" | "EPSILON"
                    | "MIN_POSITIVE",
                ) => float,
                _ => None,
            },
            _ => None,
        };
        let ty = declared.unwrap_or_else(|| self.inference.fresh(InferKind::Any));
        self.defer(Obligation::Known, &ty, path);
        Expr::leaf(Kind::Constant(path.to_token_stream()), ty)
    }

    /// Whether `expr` is a constant whose type nothing has given.
    pub(super) fn is_untyped_constant(&self, expr: &Expr) -> bool {
        matches!(expr.kind, Kind::Constant(_))
            && self.inference.kind(&expr.ty) == Some(InferKind::Any)
    }

    fn call(&mut self, node: &Node, call: &syn::ExprCall) -> Expr {
        let Some(callee) = Callee::of(&call.func) else {
            return self.opaque(node);
        };
        let names: Vec<_> = callee.names.iter().map(String::as_str).collect();
        let args: Vec<_> = call.args.iter().collect();
        let argument = callee.argument.map(|ty| self.types().read(ty));
        let standard = match names[..] {
            ["core" | "std", "mem" | "ptr", name] | ["mem" | "ptr", name] | [name] => name,
            _ => "",
        };
        if let [name] = names[..] {
            if self
                .declarations
                .is_intrinsic(name, args.iter().any(|arg| self.is_window(arg)))
            {
                return self
                    .intrinsic(node, name, argument.clone(), &args, false)
                    .unwrap_or_else(|refused| refused);
            } else if self.lookup(&call.func).is_some() {
                return self.opaque(node);
            } else if let Some(index) = self
                .globals
                .helpers
                .iter()
                .position(|helper| helper.function.sig.ident == name)
            {
                return self.helper_call(node, &call.func, index, &args);
            }
        }
        if let (Node::Path(path), [payload]) = (&*call.func, &args[..])
            && let Some((ty, variant)) = self.variant(&path.path)
        {
            return self.construct(node, ty, variant, Some(payload));
        }
        if let [owner, name] = names[..]
            && let Some(vector @ Ty::Vector(_)) = self.types().named(owner)
            && let Some(call) = self.vector_call(&vector, (name, argument.clone()), None, &args)
        {
            return call;
        }
        match (&names[..], standard, &args[..]) {
            (["core" | "std", "hint", "cold_path"], _, [])
                if self.shape.is_some() && !self.in_closure =>
            {
                let number = self.number_slow_path();
                self.rewrite(node, Rewrite::ColdPath(number));
                Expr::leaf(
                    Kind::Intrinsic(Intrinsic::ColdPath, Some(number as usize)),
                    Ty::UNIT,
                )
            }
            (["Some"], _, [value]) => Expr::option(Expr::boolean(true), self.expr(value)),
            (_, "size_of" | "align_of", [])
                if argument
                    .as_ref()
                    .is_some_and(|ty| !ty.contains(|ty| matches!(ty, Ty::Variable(..)))) =>
            {
                Expr::leaf(Kind::Constant(call.to_token_stream()), Ty::USIZE)
            }
            (_, "null" | "null_mut", []) => {
                Expr::integer(0, self.pointer_to(standard == "null_mut", callee.argument))
            }
            (_, "with_exposed_provenance" | "with_exposed_provenance_mut", [address]) => {
                let ty = self.pointer_to(standard.ends_with("mut"), callee.argument);
                self.expect(address, &Ty::USIZE).apply(Kind::Cast, ty)
            }
            ([owner, name], _, [value]) => match self.types().named(owner) {
                Some(owner) => self.conversion(node, owner, name, value),
                None => self.foreign_call(node, call),
            },
            _ => self.foreign_call(node, call),
        }
    }

    /// Leaves a call to rustc, unless no function of the calling module could take its arguments.
    /// Then it is the function that is wrong.
    fn foreign_call(&mut self, node: &Node, call: &syn::ExprCall) -> Expr {
        let non_value = |arg| Some((self.source_text(arg), self.non_value(arg)?));
        let Some((arg, (what, usage))) = call.args.iter().find_map(non_value) else {
            return self.opaque(node);
        };
        let name = self.source_text(&call.func);
        let functions = &self.declarations.host_functions;
        let help = if functions.iter().any(|function| function.name == *name) {
            format!("did you mean `host.{name}`?")
        } else if let Some(key) =
            Intrinsic::named(&name).find_map(|it| it.definition().feature.key())
        {
            format!("it needs `{key}` in `[machine]`")
        } else if let Some(intrinsic) = nearest(&name, Intrinsic::names()) {
            format!("did you mean `{intrinsic}`?")
        } else {
            format!("a function of your own can't take `{arg}`, which is {what}; {usage}")
        };
        self.error(&call.func, format!("unknown intrinsic `{name}`"), help)
    }

    pub(super) fn pointer_to(&mut self, mutable: bool, written: Option<&syn::Type>) -> Ty {
        let to = written
            .map(|ty| self.types().read(ty))
            .unwrap_or_else(|| self.inference.fresh(InferKind::Any));
        Ty::pointer(mutable, to)
    }

    /// `Owner::name(value)`
    fn conversion(&mut self, node: &Node, owner: Ty, name: &str, value: &Node) -> Expr {
        match (&owner, name) {
            (Ty::F32, "from_bits") => self.expect(value, &Ty::U32).apply(Kind::Reinterpret, owner),
            (Ty::F64 | Ty::Value(..) | Ty::Entry, "from_bits") => {
                if !owner.is_float() {
                    self.rewrite(node, Rewrite::FromBits(owner.clone()));
                }
                self.expect(value, &Ty::U64).apply(Kind::Reinterpret, owner)
            }
            (Ty::Variable(..), _) => self.only_moved(node, &owner),
            (Ty::Int(_) | Ty::F32 | Ty::F64, "from") => {
                let value = self.expr(value);
                match self.inference.shallow_resolve(&value.ty) {
                    Ty::Bool | Ty::Int(_) | Ty::F32 | Ty::F64 => value.apply(Kind::Cast, owner),
                    _ => Expr {
                        ty: owner,
                        ..self.unsupported(node)
                    },
                }
            }
            _ => self.opaque(node),
        }
    }

    pub(super) fn only_moved(&mut self, node: &Node, ty: &Ty) -> Expr {
        let help = "write a family, with `each`, for an opcode that computes with several types";
        self.error(
            node,
            format!("a value of the type variable `{ty}` can only be moved"),
            help,
        )
    }

    fn helper_call(&mut self, node: &Node, name: &Node, index: usize, args: &[&Node]) -> Expr {
        self.facts.helpers.push((index, self.source_text(node)));
        let Some(HelperSignature { params, result }) = &self.globals.helpers[index].signature
        else {
            return self.opaque(node);
        };
        if let Err(refused) =
            self.count_arguments(node, &self.source_text(name), params.len(), args.len())
        {
            return refused;
        }
        let args = args
            .iter()
            .zip(params)
            .map(|(arg, ty)| self.expect(arg, ty))
            .collect();
        Expr::new(Kind::Helper(index), args, result.clone())
    }

    pub(super) fn count_arguments(
        &mut self,
        node: &Node,
        name: &str,
        wanted: usize,
        given: usize,
    ) -> Result<(), Expr> {
        if wanted == given {
            return Ok(());
        }
        let plural = if wanted == 1 { "" } else { "s" };
        Err(self.error(
            node,
            format!("`{name}` takes {wanted} argument{plural}, but is given {given}"),
            "",
        ))
    }
}
