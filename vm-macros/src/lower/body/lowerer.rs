//! The state of a walk over one body, and what all parts of the walk do with it.

use std::collections::{HashMap, HashSet};

use proc_macro2::Ident;
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;

use super::infer::Inference;
use super::rewrite::{Rewrite, Rewriter};
use super::syntax::{single_name, tail, tails};
use super::unreachable::{Operands, Unreachable};
use crate::check::{self, Checked, Opcodes, Types};
use crate::diagnostic::Diagnostics;
use crate::ir::{self, Expr, Kind, Ty};
use crate::model::{Accessor, Continuation, Declarations, Properties, Shape};
use crate::snippet;
use crate::text::Text;

/// What all semantics of a table share.
pub struct Globals<'a> {
    pub declarations: &'a Declarations,
    pub opcodes: &'a Opcodes<'a>,
    pub helpers: &'a [check::Helper<'a>],
    pub accessors: Vec<Accessor>,
    pub(super) traps: HashMap<String, usize>,
    /// How many continuations have been numbered.
    pub(super) continuations: usize,
}

impl<'a> Globals<'a> {
    pub fn new(checked: &'a Checked) -> Self {
        Self {
            declarations: &checked.declarations,
            opcodes: &checked.opcodes,
            helpers: &checked.helpers,
            accessors: Vec::new(),
            traps: HashMap::new(),
            continuations: 0,
        }
    }

    /// The message of every trap, by its number.
    pub fn into_traps(self) -> Vec<String> {
        let mut traps: Vec<_> = self.traps.into_iter().collect();
        traps.sort_by_key(|trap| trap.1);
        traps.into_iter().map(|trap| trap.0).collect()
    }
}

/// What the walk learns besides the IR.
#[derive(Default)]
pub struct Facts {
    pub properties: Properties,
    /// The types passed to `ret`, if it is called; none for a window.
    pub returns: Option<Vec<Ty>>,
    /// The opcodes passed to `quicken`, each with its place.
    pub quickens: Vec<(u16, Text)>,
    /// The helpers that it calls, each with its place.
    pub helpers: Vec<(usize, Text)>,
    /// The first code that is outside the lowered subset.
    pub unsupported: Option<Text>,
    /// It holds Rust that the walk can't follow, be it only where a value owns.
    pub has_opaque: bool,
    /// Machine code can't run some path, although all of it is in the subset.
    pub falls_back: bool,
    /// It can get to its end other than by a call or an `.await`.
    pub ends_itself: bool,
    /// Each intrinsic that it calls, with its place.
    pub intrinsics: Vec<(ir::Intrinsic, Text)>,
    pub continuations: Vec<Continuation>,
    pub slow_paths: u32,
    pub short_cut: Option<ir::Function>,
    /// The first code that never runs.
    unreachable: Option<Unreachable>,
}

impl Facts {
    /// `text` is what was walked.
    pub fn warn(&self, text: &Text, diagnostics: &mut Diagnostics) {
        let Some(Unreachable { code, cause }) = &self.unreachable else {
            return;
        };
        let cause = snippet::spelling(text, cause);
        let mut help = format!(
            "`{}` ends the path, as `return` does in Rust",
            cause.trim_end_matches(';')
        );
        if self.properties.contains(Properties::CALLS) {
            help += "; to go on after a call, put `.await` behind it";
        }
        diagnostics
            .warning(snippet::place(text, code), "this code never runs")
            .help(help);
    }
}

#[derive(Clone)]
pub enum Binding {
    Value(Expr),
    /// The immediate at this position, which only intrinsics take.
    Immediate(usize),
    Window,
}

/// One place where a name is read.
pub struct Use {
    pub binding: BindingId,
    /// Where it stands in the text.
    pub offset: usize,
    /// The expression, if its value can own, and whether that is in a loop.
    pub owning: Option<(*const syn::Expr, bool)>,
}

/// A name's position in the scope, and where it is declared.
pub type BindingId = (usize, usize);

/// An `.await` that does not end its row.
pub struct Await {
    pub node: *const syn::Expr,
    pub place: Text,
    pub result: Ty,
    /// The variables and inputs that are in scope there.
    pub variables: Vec<(BindingId, Ident, Ty)>,
}

/// A loop around the code that is being walked.
pub struct Loop {
    pub label: Option<syn::Lifetime>,
    /// Its value's type. It is absent if the loop is not lowered.
    pub ty: Option<Ty>,
    /// It is not just a block with a label.
    pub repeats: bool,
}

pub struct Lowerer<'a, 'g, 'd> {
    pub text: &'a Text,
    /// Absent in a helper.
    pub shape: Option<&'a Shape>,
    pub declarations: &'g Declarations,
    pub globals: &'a mut Globals<'g>,
    pub diagnostics: &'a mut Diagnostics<'d>,
    pub type_variables: Vec<Ty>,
    pub aliases: &'a [(char, Ty)],
    /// As `Body::clones`.
    pub clones: bool,
    pub inference: Inference,
    pub scope: Vec<(Ident, Binding)>,
    pub variables: Vec<ir::Variable>,
    pub result: Ty,
    pub facts: Facts,
    /// By the address of the expression, which does not move between the walk and the rewriting.
    pub rewrites: HashMap<*const syn::Expr, Rewrite>,
    /// Checks that wait for the final types.
    pub obligations: Vec<(Obligation, Ty, Text)>,
    /// Those of the expression that is being walked.
    pub operands: Operands,
    /// The first code outside the subset in the expression that is being walked, but not in its operands.
    pub unlowered: Option<Text>,
    /// The expressions after which the body does nothing.
    pub tails: HashSet<*const syn::Expr>,
    pub uses: Vec<Use>,
    /// The variables that are declared without a value.
    pub unset: HashSet<BindingId>,
    pub awaits: Vec<Await>,
    /// Outermost first.
    pub loops: Vec<Loop>,
    pub lowers_loops: bool,
    /// How often it reads or writes a local, with twice for each time in a loop.
    pub local_accesses: usize,
    pub depth: usize,
    pub is_too_deep: bool,
    /// Inside a closure, which `return` would leave.
    pub in_closure: bool,
    /// Inside an `unsafe` block or function.
    pub in_unsafe: bool,
    /// Inside one of the `library`'s methods, which is not in `text`.
    pub in_library: bool,
}

pub enum Obligation {
    Fits(i128),
    /// A shift by this count.
    Exceeds(i128),
    Known,
    Returned,
    /// A value that goes to another frame or comes from one, by an `.await`.
    Transferred,
}

impl<'a, 'g, 'd> Lowerer<'a, 'g, 'd> {
    pub fn new(
        text: &'a Text,
        shape: Option<&'a Shape>,
        globals: &'a mut Globals<'g>,
        diagnostics: &'a mut Diagnostics<'d>,
    ) -> Self {
        Self {
            text,
            shape,
            declarations: globals.declarations,
            globals,
            diagnostics,
            type_variables: shape.map(Shape::variables).unwrap_or_default(),
            aliases: &[],
            clones: false,
            inference: Inference::default(),
            scope: Vec::new(),
            variables: Vec::new(),
            result: Ty::UNIT,
            facts: Facts::default(),
            rewrites: HashMap::new(),
            obligations: Vec::new(),
            operands: Operands::default(),
            unlowered: None,
            tails: HashSet::new(),
            uses: Vec::new(),
            unset: HashSet::new(),
            awaits: Vec::new(),
            loops: Vec::new(),
            lowers_loops: true,
            local_accesses: 0,
            depth: 0,
            is_too_deep: false,
            in_closure: false,
            in_unsafe: false,
            in_library: false,
        }
    }

    pub fn finish(
        mut self,
        block: &mut syn::Block,
        statements: Vec<Expr>,
    ) -> (ir::Function, Facts) {
        let before = self.diagnostics.count();
        self.tails = tails(block, self.result == Ty::UNIT);
        let body = self.block(block).after(statements);
        let mut body = self.mark_unlowered(body);
        let help = if self.shape.is_some() {
            "the value of `semantics` is the output that `stack` lists"
        } else {
            ""
        };
        self.unify_at(&body.ty, &self.result.clone(), &tail(block), help);
        if self.diagnostics.count() == before {
            self.check_obligations();
        }
        self.resolve(&mut body);
        self.facts.ends_itself = !body.diverges;
        if !body.diverges
            || self
                .facts
                .properties
                .intersects(Properties::CALLS | Properties::AWAITS)
        {
            self.facts.properties |= Properties::FALLS_THROUGH;
        }
        for ty in self.facts.returns.iter_mut().flatten() {
            *ty = self.inference.resolve_with_defaults(ty);
        }
        self.clone_earlier_uses();
        if self.diagnostics.count() == before {
            self.split_at_awaits(block);
        }
        self.rewriter(&self.rewrites).visit_block_mut(block);
        (
            ir::Function {
                variables: self.variables,
                body,
            },
            self.facts,
        )
    }

    pub fn rewriter<'r>(
        &'r self,
        rewrites: &'r HashMap<*const syn::Expr, Rewrite>,
    ) -> Rewriter<'r> {
        let changes_locals = Properties::SAFEPOINT | Properties::ADDRESSES_LOCAL;
        let Facts {
            properties,
            has_opaque,
            ..
        } = self.facts;
        Rewriter {
            rewrites,
            inference: &self.inference,
            shape: self.shape,
            declarations: self.declarations,
            is_lowered: !has_opaque,
            is_partly_lowered: self.facts.falls_back || self.declarations.enums().next().is_some(),
            is_safepoint: properties.contains(Properties::SAFEPOINT),
            sees_locals_unchanged: !properties.intersects(changes_locals)
                && (self.local_accesses == 1 || !properties.contains(Properties::WRITES_LOCAL)),
        }
    }

    fn clone_earlier_uses(&mut self) {
        let mut later = HashSet::new();
        for Use {
            binding, owning, ..
        } in self.uses.iter().rev().filter(|_| self.clones)
        {
            if let Some((node, repeats)) = *owning
                && (!later.insert(binding) || repeats)
            {
                self.rewrites.insert(node, Rewrite::Clone);
            }
        }
    }

    /// `expr`, marked if something that is part of no operand of it is outside the subset.
    pub fn mark_unlowered(&mut self, expr: Expr) -> Expr {
        match self.unlowered.take() {
            Some(reason) => expr.unlowered(reason),
            None => expr,
        }
    }

    fn check_obligations(&mut self) {
        for (check, ty, place) in std::mem::take(&mut self.obligations) {
            let is_lowered = !self.facts.has_opaque;
            match (check, self.inference.resolve_with_defaults(&ty)) {
                (Obligation::Fits(value), Ty::Int(int))
                    if is_lowered && !int.range().contains(&value) =>
                {
                    let help = format!(
                        "`{}` holds {} to {}",
                        int.name(),
                        int.range().start(),
                        int.range().end()
                    );
                    self.diagnostics
                        .error(
                            place.span(),
                            format!("`{place}` does not fit `{}`", int.name()),
                        )
                        .help(help);
                }
                (Obligation::Exceeds(count), Ty::Int(int))
                    if is_lowered && !(0..int.bits().into()).contains(&count) =>
                {
                    self.diagnostics.error(
                        place.span(),
                        format!("`{}` can't be shifted by {count}", int.name()),
                    );
                }
                (Obligation::Known, ty) if !ty.is_lowered() => {
                    self.facts.has_opaque = true;
                    self.facts.unsupported.get_or_insert(place);
                }
                (Obligation::Transferred, ty) => self.check_transferred(&ty, &place),
                (Obligation::Returned, ty) if !(ty.is_operand() && ty.is_lowered()) => {
                    let error = self.diagnostics.error(
                        place.span(),
                        format!("can't tell which type of value `{place}` is"),
                    );
                    error.help("`ret` takes values that fit one slot; name the type, as in `let result: i32 = ..;`");
                }
                _ => {}
            }
        }
    }

    /// Gives every expression its final type.
    fn resolve(&mut self, expr: &mut Expr) {
        // rustc may know better, from code that the walk can't follow.
        let is_guessed = self.facts.has_opaque && self.inference.is_guessed(&expr.ty);
        expr.ty = self.inference.resolve_with_defaults(&expr.ty);
        let has_no_width = matches!(expr.kind, Kind::Undefined)
            && expr.ty.contains(|ty| matches!(ty, Ty::Variable(..)));
        // An operator on such a type is the user's own.
        let is_overloaded = matches!(
            expr.kind,
            Kind::Unary(_) | Kind::Binary(_) | Kind::Compare(_)
        ) && !self
            .inference
            .resolve_with_defaults(&expr.args[0].ty)
            .has_operators();
        let is_enum_constant = matches!(expr.kind, Kind::Constant(_))
            && expr.ty.contains(Ty::is_enum)
            && !expr.ty.is_word();
        let is_unlowered = has_no_width
            || is_overloaded
            || is_guessed
            || is_enum_constant
            || !expr.ty.is_lowered();
        let reason = (is_unlowered && !matches!(expr.kind, Kind::OwningPath))
            .then(|| Text::at(&format!("a value of type {}", expr.ty), self.text.span()));
        if let Some(reason) = &reason {
            self.facts.has_opaque = true;
            self.facts.unsupported.get_or_insert_with(|| reason.clone());
        }
        for arg in &mut expr.args {
            self.resolve(arg);
        }
        if let Some(reason) =
            reason.filter(|_| !matches!(expr.kind, Kind::Unlowered(_) | Kind::Opaque))
        {
            *expr = std::mem::replace(expr, Expr::unit()).unlowered(reason);
        }
    }

    pub fn types(&self) -> Types<'_> {
        Types {
            values: &self.declarations.value_types,
            variables: &self.type_variables,
            aliases: self.aliases,
        }
    }

    /// `node` as it is spelled, with its place.
    pub fn source_text(&self, node: &impl Spanned) -> Text {
        Text::at(
            &snippet::spelling(self.text, node),
            snippet::place(self.text, node),
        )
    }

    /// Reports a mistake, and gives what stands for the expression.
    pub fn error(
        &mut self,
        node: &impl Spanned,
        message: impl Into<String>,
        help: impl Into<String>,
    ) -> Expr {
        self.diagnostics
            .error(snippet::place(self.text, node), message)
            .help(help);
        self.unsupported(node)
    }

    /// Leaves an expression to rustc, and gives what stands for it.
    pub fn unsupported(&mut self, node: &impl Spanned) -> Expr {
        if self.unlowered.is_none() {
            self.note_unsupported(self.source_text(node));
        }
        Expr::leaf(Kind::Opaque, Ty::Opaque)
    }

    pub fn note_unsupported(&mut self, reason: Text) {
        self.facts.has_opaque = true;
        self.facts.unsupported.get_or_insert_with(|| reason.clone());
        self.unlowered.get_or_insert(reason);
    }

    pub fn binding_id(&self, position: usize) -> BindingId {
        (position, self.scope[position].0.span().byte_range().start)
    }

    pub fn note_use(&mut self, name: &Ident, owning: Option<&syn::Expr>) {
        if let Some(position) = self
            .scope
            .iter()
            .rposition(|(bound, _)| bound == name)
            .filter(|_| !self.in_library)
        {
            self.uses.push(Use {
                binding: self.binding_id(position),
                offset: name.span().byte_range().start,
                owning: owning.map(|node| (std::ptr::from_ref(node), !self.loops.is_empty())),
            });
        }
    }

    pub fn note_unreachable(&mut self, found: Option<Unreachable>) {
        self.facts.unreachable = self.facts.unreachable.take().or(found);
    }

    pub fn defer(&mut self, check: Obligation, ty: &Ty, node: &impl Spanned) {
        if !self.in_library {
            self.obligations
                .push((check, ty.clone(), self.source_text(node)));
        }
    }

    pub fn rewrite(&mut self, node: &syn::Expr, rewrite: Rewrite) {
        if !self.in_library {
            self.rewrites.insert(node, rewrite);
        }
    }

    /// Unifies two types. A difference that only rustc can judge is left to it.
    pub fn unify_at(&mut self, found: &Ty, wanted: &Ty, node: &impl Spanned, help: &str) {
        if self.inference.unify(found, wanted) {
            return;
        }
        let [found, wanted] = [found, wanted].map(|ty| self.inference.resolve_with_defaults(ty));
        let is_foreign = |ty: &Ty| ty.contains(|ty| matches!(ty, Ty::Named(_) | Ty::Slice { .. }));
        if is_foreign(&found) || is_foreign(&wanted) {
            self.unsupported(node);
        } else {
            let is_number = |ty: &Ty| matches!(ty, Ty::Int(_)) || ty.is_float();
            let help = match help {
                "" if is_number(&found) && is_number(&wanted) => {
                    &format!("convert it with `as {wanted}`")
                }
                _ => help,
            };
            self.error(node, format!("expected `{wanted}`, found `{found}`"), help);
        }
    }

    /// Lowers an expression that must have the type `wanted`.
    pub fn expect(&mut self, node: &syn::Expr, wanted: &Ty) -> Expr {
        let expr = self.expr(node);
        self.unify_at(&expr.ty, wanted, node, "");
        expr
    }

    pub fn lookup(&self, node: &syn::Expr) -> Option<&Binding> {
        let name = single_name(node)?;
        self.scope
            .iter()
            .rev()
            .find(|(bound, _)| bound == name)
            .map(|(_, binding)| binding)
    }

    pub fn variable(&mut self, mutable: bool) -> usize {
        self.variables.push(ir::Variable { mutable });
        self.variables.len() - 1
    }

    /// Evaluates `value` among `statements`, and gives an expression for it that can be repeated.
    pub fn temporary(&mut self, value: Expr, statements: &mut Vec<Expr>) -> Expr {
        match value.kind {
            Kind::Input(_) | Kind::Immediate(_) | Kind::Integer(_) => value,
            Kind::Variable(index) if !self.variables[index].mutable => value,
            _ => self.define(value, false, statements),
        }
    }

    pub fn define(&mut self, value: Expr, mutable: bool, statements: &mut Vec<Expr>) -> Expr {
        let (index, ty) = (self.variable(mutable), value.ty.clone());
        statements.push(value.apply(Kind::Let(index), Ty::UNIT));
        Expr::leaf(Kind::Variable(index), ty)
    }
}
