//! Calls to the host.

use syn::Expr as Node;

use super::lowerer::Lowerer;
use super::rewrite::Rewrite;
use super::syntax::single_name;
use crate::ir::{Expr, Intrinsic, Kind, Ty};
use crate::model::{Effects, Properties};

impl Lowerer<'_, '_, '_> {
    pub(super) fn is_host(&self, node: &Node) -> bool {
        single_name(node).is_some_and(|name| name == "host") && self.lookup(node).is_none()
    }

    /// `value?`
    pub(super) fn try_expr(&mut self, node: &Node, attempt: &syn::ExprTry) -> Expr {
        match &*attempt.expr {
            inner @ Node::MethodCall(call) if self.is_host(&call.receiver) => {
                self.rewrite(node, Rewrite::Try);
                self.host_call(inner, call, true)
            }
            _ if self.shape.is_none() || self.in_closure => self.opaque(node),
            _ => self.error(
                &attempt.question_token,
                "`?` only works on a call to the host",
                "handle the other case with `match`, or `trap`",
            ),
        }
    }

    pub(super) fn host_call(
        &mut self,
        node: &Node,
        call: &syn::ExprMethodCall,
        has_try: bool,
    ) -> Expr {
        let functions = &self.declarations.host_functions;
        if let Err(refused) = self.require_site(
            &call.receiver,
            "host",
            Properties::USES_HOST | Properties::TRAPS,
        ) {
            return refused;
        }
        let Some(index) = functions
            .iter()
            .position(|function| function.name == call.method)
        else {
            let names: Vec<_> = functions
                .iter()
                .map(|function| function.name.to_string())
                .collect();
            let help = format!("declare it as `[host.fn.{}]`", call.method);
            self.diagnostics.unknown_or(
                &self.source_text(&call.method),
                "host function",
                names.iter().map(String::as_str),
                &help,
            );
            return self.unsupported(node);
        };
        let (function, name) = (&functions[index], &call.method);
        if function.result == Ty::Opaque {
            return self.unsupported(node);
        } else if function.fallible && !has_try {
            return self.error(node, format!("`{name}` can fail"), "put `?` after the call");
        } else if has_try && !function.fallible {
            return self.error(
                node,
                format!("`{name}` can't fail"),
                "remove the `?`, or let its signature return a `Result`",
            );
        } else if let Err(refused) = self.count_arguments(
            node,
            &name.to_string(),
            function.params.len(),
            call.args.len(),
        ) {
            return refused;
        }
        if function
            .effects
            .intersects(Effects::COLLECTS | Effects::REENTERS)
        {
            self.facts.properties |= Properties::SAFEPOINT;
        }
        if function.effects.contains(Effects::SUSPENDS) {
            if !self.tails.contains(&std::ptr::from_ref(node)) {
                let help = "whoever resumes the call gives the row's output; do the rest in the next opcode";
                return self.error(
                    node,
                    format!("`{name}` suspends, so the row must end with it"),
                    help,
                );
            } else if function.result != Ty::Never {
                self.unify_at(
                    &function.result,
                    &self.result.clone(),
                    node,
                    "what it gives is the row's output",
                );
            }
            self.facts.properties |= Properties::AWAITS | Properties::WAITS;
            self.facts.falls_back |=
                function.result != Ty::UNIT || self.declarations.switches.debuggable;
        }
        if function.run.is_some() {
            self.require_unsafe(node);
        }
        let mut args = Vec::new();
        for (arg, (_, ty)) in call.args.iter().zip(&function.params) {
            match ty {
                Ty::Slice { of, .. } => args.extend(self.window_argument(arg, of)),
                _ => args.push(self.expect(arg, ty)),
            }
        }
        let number = self.number_slow_path();
        self.rewrite(node, Rewrite::HostCall(index, number));
        Expr::new(
            Kind::HostCall(index, Some(number)),
            args,
            function.result.clone(),
        )
    }

    /// Numbers a place at which the row might be deferred.
    pub(super) fn number_slow_path(&mut self) -> u32 {
        self.facts.slow_paths += 1;
        self.facts.slow_paths - 1
    }

    fn has_enum_window(&self) -> bool {
        self.shape.is_some_and(|shape| {
            let windows = shape
                .window()
                .map(|input| &input.operand)
                .into_iter()
                .chain(&shape.outputs);
            windows
                .filter_map(|window| window.element())
                .any(Ty::is_enum)
        })
    }

    /// The address and the length of the window, which the host sees as a slice of `element`.
    fn window_argument(&mut self, node: &Node, element: &Ty) -> [Expr; 2] {
        let actual = self.window_type().unwrap_or(Ty::U64);
        if !self.is_window(node) {
            self.error(
                node,
                "expected the opcode's window",
                "a slice parameter takes the name of a window in `stack`",
            );
        } else if *element != actual && (*element != Ty::U64 || self.has_enum_window()) {
            self.error(
                node,
                format!("expected a window of `{element}`, found one of `{actual}`"),
                "",
            );
        }
        [
            Expr::intrinsic(Intrinsic::WindowAddress, Vec::new(), Ty::USIZE),
            self.window_extent(),
        ]
    }
}
