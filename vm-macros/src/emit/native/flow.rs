//! Branches, selects and inlined helpers.

use std::mem;

use proc_macro2::Ident;
use quote::quote;

use super::writer::{Frame, Join, Variable, Word, Writer, undefined, words_of};
use crate::ir::{Expr, Kind, Ty, Unary};

/// The most operations that run for nothing to save a branch.
const CHEAP: usize = 2;

fn returns_early(body: &Expr) -> bool {
    !body.all(&|expr| !matches!(expr.kind, Kind::Return))
}

impl<'a> Writer<'a> {
    fn is_cheap(&self, expr: &Expr) -> bool {
        expr.cost(&self.model.helpers) <= CHEAP && expr.is_pure(&self.model.helpers)
    }

    fn label(&mut self) -> Ident {
        self.define_as("label", quote!(e.label()))
    }

    fn join(&mut self) -> Join {
        Join {
            label: self.label(),
            cells: None,
        }
    }

    /// Evaluates `value` as what one path brings to `join`.
    fn bring(&mut self, value: &Expr, join: &mut Join, is_last: bool) {
        let words = self.value(value);
        if !value.diverges {
            self.arrive(words, join, is_last);
        }
    }

    fn arrive(&mut self, words: Vec<Word>, join: &mut Join, is_last: bool) {
        join.cells = Some(self.assign(join.cells.take(), words));
        if !is_last {
            let label = &join.label;
            self.run(quote!(e.goto(#label)));
        }
    }

    fn meet(&mut self, Join { label, cells }: Join, ty: &Ty) -> Vec<Word> {
        self.run(quote!(e.bind(#label)));
        cells.map_or_else(
            || undefined(ty),
            |cells| self.read(Variable::Mutable(cells)),
        )
    }

    pub(super) fn conditional(&mut self, expr: &Expr) -> Vec<Word> {
        if let [test, yes, no] = &expr.args[..]
            && !words_of(&expr.ty).is_empty()
            && [yes, no].iter().all(|arm| self.is_cheap(arm))
            && (!matches!(test.kind, Kind::And | Kind::Or)
                || test.args.iter().all(|side| self.is_cheap(side)))
        {
            let (test, yes, no) = (self.word(test), self.value(yes), self.value(no));
            let select = |(yes, no)| match (yes, no) {
                (Word::Named(yes), Word::Named(no)) => {
                    Word::Named(self.define(quote!(e.select(#test, #yes, #no))))
                }
                (Word::Undefined(_), word) | (word, Word::Undefined(_)) => word,
            };
            return yes.into_iter().zip(no).map(select).collect();
        }
        if let [
            test,
            then,
            Expr {
                kind: Kind::Tuple,
                args,
                ..
            },
        ] = &expr.args[..]
            && args.is_empty()
        {
            let after = self.label();
            self.branch(test, false, &after);
            self.value(then);
            self.run(quote!(e.bind(#after)));
            return Vec::new();
        }
        let mut join = self.join();
        for case in expr.args.chunks(2) {
            if let [test, arm] = case {
                let next = self.label();
                self.branch(test, false, &next);
                self.bring(arm, &mut join, false);
                self.run(quote!(e.bind(#next)));
            } else {
                self.bring(&case[0], &mut join, true);
            }
        }
        self.meet(join, &expr.ty)
    }

    /// `&&` or `||` as a value.
    pub(super) fn logic(&mut self, expr: &Expr) -> Vec<Word> {
        let is_or = matches!(expr.kind, Kind::Or);
        let Some((last, earlier)) = expr.args.split_last() else {
            return Vec::new();
        };
        if expr.args[1..].iter().all(|side| self.is_cheap(side)) {
            let sides = self.words(&expr.args).into_iter();
            let combine =
                |left, right| self.primitive(if is_or { "Or" } else { "And" }, left, right);
            return sides.reduce(combine).into_iter().map(Word::Named).collect();
        }
        let (mut join, decided) = (self.join(), self.label());
        for side in earlier {
            self.branch(side, is_or, &decided);
        }
        self.bring(last, &mut join, false);
        self.run(quote!(e.bind(#decided)));
        self.bring(&Expr::boolean(is_or), &mut join, true);
        self.meet(join, &Ty::Bool)
    }

    /// Goes to `target` if `test` comes out as `when`, and otherwise on.
    fn branch(&mut self, test: &Expr, when: bool, target: &Ident) {
        match (&test.kind, &test.args[..]) {
            (Kind::Unary(Unary::Not), [inner]) => self.branch(inner, !when, target),
            (Kind::And | Kind::Or, sides) if matches!(test.kind, Kind::Or) == when => {
                for side in sides {
                    self.branch(side, when, target);
                }
            }
            (Kind::And | Kind::Or, [earlier @ .., last]) => {
                let after = self.label();
                for side in earlier {
                    self.branch(side, !when, &after);
                }
                self.branch(last, when, target);
                self.run(quote!(e.bind(#after)));
            }
            (Kind::Sequence, [steps @ .., last]) => {
                for step in steps {
                    self.value(step);
                }
                self.branch(last, when, target);
            }
            (Kind::Helper(index), args)
                if self.model.helpers[*index]
                    .lowered
                    .as_ref()
                    .is_some_and(|helper| !returns_early(&helper.body)) =>
            {
                self.inlined(*index, args, |writer, body| {
                    writer.branch(body, when, target)
                });
            }
            _ => {
                let test = self.word(test);
                self.run(quote!(e.branch(#test, #when, #target)));
            }
        }
    }

    fn inlined<T: Default>(
        &mut self,
        index: usize,
        args: &[Expr],
        write: impl FnOnce(&mut Self, &'a Expr) -> T,
    ) -> T {
        let Some(function) = &self.model.helpers[index].lowered else {
            return T::default();
        };
        let params = args.iter().map(|arg| self.value(arg)).collect();
        let caller = mem::replace(&mut self.frame, Frame::new(function, params));
        let result = write(self, &function.body);
        self.frame = caller;
        result
    }

    pub(super) fn helper(&mut self, index: usize, args: &[Expr]) -> Vec<Word> {
        self.inlined(index, args, |writer, body| {
            writer.frame.exit = returns_early(body).then(|| writer.join());
            let words = writer.value(body);
            let Some(mut exit) = writer.frame.exit.take() else {
                return words;
            };
            if !body.diverges {
                writer.arrive(words, &mut exit, true);
            }
            writer.meet(exit, &body.ty)
        })
    }

    pub(super) fn leave_helper(&mut self, value: &Expr) -> Vec<Word> {
        let words = self.value(value);
        if !value.diverges
            && let Some(mut exit) = self.frame.exit.take()
        {
            self.arrive(words, &mut exit, false);
            self.frame.exit = Some(exit);
        }
        Vec::new()
    }
}
