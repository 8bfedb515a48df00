//! The functions through which semantics reach the frame, the memory and the flow of control.

use quote::quote;
use syn::Expr as Node;

use super::lowerer::{Binding, Lowerer, Pending};
use super::rewrite::Rewrite;
use super::syntax::single_name;
use crate::ir::intrinsic::INTRINSICS;
use crate::ir::{Expr, Intrinsic, Kind, Ty};
use crate::model::{ImmediateKind, Operand, Properties, Shape};
use crate::text::Text;

/// The most values that `ret` lists.
const MOST_RETURNED: usize = 16;

/// An intrinsic's call, or what stands for one that was refused.
type Lowered = Result<Expr, Expr>;

impl<'a> Lowerer<'a, '_, '_> {
    /// Checks that `name` can be reached from here, and notes what that lets the opcode do.
    pub(super) fn reach(
        &mut self,
        node: &Node,
        name: &str,
        properties: Properties,
    ) -> Result<&'a Shape, Expr> {
        self.facts.properties |= properties;
        match self.shape {
            None => Err(self.error(
                node,
                format!("a helper can't use `{name}`"),
                "a helper only computes; do this in the opcode",
            )),
            Some(_) if self.in_closure => Err(self.error(
                node,
                format!("a closure can't use `{name}`"),
                "use a `for` loop or a `match`",
            )),
            Some(shape) => Ok(shape),
        }
    }

    /// The number of a trap, and the expression that raises it.
    pub(super) fn trap(&mut self, message: &str) -> (u32, Expr) {
        let next = self.globals.traps.len() as u32;
        let index = *self.globals.traps.entry(message.to_owned()).or_insert(next);
        self.facts.properties |= Properties::TRAPS;
        (
            index,
            Expr::intrinsic(Intrinsic::Trap(index), Vec::new(), Ty::UNIT),
        )
    }

    pub(super) fn intrinsic(
        &mut self,
        node: &Node,
        name: &str,
        ty: Option<Ty>,
        args: &[&Node],
    ) -> Expr {
        let mut expr = self
            .try_intrinsic(node, name, ty, args)
            .unwrap_or_else(|refused| refused);
        if let Kind::Intrinsic(intrinsic) = expr.kind {
            let types = expr.args.iter().map(|arg| arg.ty.clone()).collect();
            let immediate = match expr.args.first().map(|callee| &callee.kind) {
                Some(Kind::Immediate(position)) if self.is_safe_callee(*position, intrinsic) => {
                    Some(*position)
                }
                _ => None,
            };
            self.rewrite(
                node,
                Rewrite::Intrinsic {
                    intrinsic,
                    types,
                    result: expr.ty.clone(),
                    callee: immediate,
                },
            );
            if intrinsic.ends_path() {
                expr.ty = Ty::Never;
            }
        }
        expr
    }

    /// Whether the verifier vouches for a call to the immediate at `position`.
    fn is_safe_callee(&self, position: usize, intrinsic: Intrinsic) -> bool {
        let Some(shape) = self
            .shape
            .filter(|shape| shape.immediates[position].kind == ImmediateKind::Function)
        else {
            return false;
        };
        let position = position as u8;
        let is_verified = shape
            .window()
            .is_some_and(|window| window.operand == Operand::Params(position))
            && shape.outputs == [Operand::Results(position)];
        is_verified || intrinsic != Intrinsic::Call { checked: false }
    }

    fn try_intrinsic(
        &mut self,
        node: &Node,
        name: &str,
        ty: Option<Ty>,
        args: &[&Node],
    ) -> Lowered {
        let (_, usage, properties) = INTRINSICS
            .iter()
            .find(|(known, ..)| *known == name)
            .ok_or_else(Expr::unit)?;
        if let ("assume", [condition]) = (name, args) {
            return Ok(Expr::intrinsic(
                Intrinsic::Assume,
                vec![self.expect(condition, &Ty::Bool)],
                Ty::UNIT,
            ));
        }
        let shape = self.reach(node, name, *properties)?;
        let (intrinsic, args, result) = match (name, args, ty) {
            ("local", [index], None) => {
                let (position, ty) = self.local(shape, index)?;
                (Intrinsic::Local(position), Vec::new(), ty)
            }
            ("set_local", [index, value], None) => {
                let (position, ty) = self.local(shape, index)?;
                (
                    Intrinsic::SetLocal(position),
                    vec![self.typed(value, ty)],
                    Ty::UNIT,
                )
            }
            ("local_address", [index], None) => {
                let (position, ty) = self.local(shape, index)?;
                (
                    Intrinsic::LocalAddress(position),
                    Vec::new(),
                    Ty::pointer(true, ty),
                )
            }
            ("env", [], None) => (Intrinsic::Env, Vec::new(), self.env(node)?),
            ("jump", [label], None) => (
                Intrinsic::Jump(self.label(shape, label, &ImmediateKind::Label)?),
                Vec::new(),
                Ty::UNIT,
            ),
            ("jump_table", [labels, index], None) => {
                let position = self.label(shape, labels, &ImmediateKind::LabelTable)?;
                (
                    Intrinsic::JumpTable(position),
                    vec![self.typed(index, Ty::U32)],
                    Ty::UNIT,
                )
            }
            ("ret", values, None) => return self.ret(shape, node, values),
            (
                "trap",
                [
                    Node::Lit(syn::ExprLit {
                        lit: syn::Lit::Str(message),
                        ..
                    }),
                ],
                None,
            ) => return Ok(self.trap(&message.value()).1),
            ("quicken", [opcode], None) => (
                Intrinsic::Quicken(self.opcode(opcode)?),
                Vec::new(),
                Ty::UNIT,
            ),
            ("call" | "call_dynamic", [callee, window, env @ ..], None) if env.len() < 2 => (
                Intrinsic::Call {
                    checked: name != "call",
                },
                self.call_arguments(shape, callee, window, env.first())?,
                Ty::UNIT,
            ),
            ("accepts", [callee], None) if shape.window().is_none() => {
                return Err(self.error(
                    callee,
                    "`accepts` needs an opcode with a window",
                    "it tells whether the callee takes that window and gives the outputs",
                ));
            }
            ("accepts", [callee], None) => (
                Intrinsic::Accepts,
                vec![self.typed(callee, Ty::Entry)],
                Ty::Bool,
            ),
            ("load", [address, offset], Some(ty)) => (
                Intrinsic::MemoryLoad,
                vec![self.typed(address, Ty::U32), self.typed(offset, Ty::U32)],
                self.number(node, ty)?,
            ),
            ("store", [address, offset, value], Some(ty)) => {
                let ty = self.number(node, ty)?;
                (
                    Intrinsic::MemoryStore,
                    vec![
                        self.typed(address, Ty::U32),
                        self.typed(offset, Ty::U32),
                        self.typed(value, ty),
                    ],
                    Ty::UNIT,
                )
            }
            ("memory_size", [], None) => (Intrinsic::MemorySize, Vec::new(), Ty::U64),
            _ => {
                return Err(self.error(
                    node,
                    format!("wrong arguments for `{name}`"),
                    format!("write it as in `{usage}`"),
                ));
            }
        };
        Ok(Expr::intrinsic(intrinsic, args, result))
    }

    /// An argument whose type is `ty` even if only rustc can read it.
    fn typed(&mut self, node: &Node, ty: Ty) -> Expr {
        let value = self.expect(node, &ty);
        Expr { ty, ..value }
    }

    fn number(&mut self, node: &Node, ty: Ty) -> Result<Ty, Expr> {
        match ty {
            Ty::Int(int) if !int.name().ends_with("size") => Ok(ty),
            Ty::F32 | Ty::F64 => Ok(ty),
            _ => Err(self.error(
                node,
                format!("the memory can't hold a `{ty}`"),
                "it holds integers of 8 to 64 bits, and floats",
            )),
        }
    }

    fn handle(&self, node: &Node) -> Option<usize> {
        if let Some(Binding::Handle(position)) = self.lookup(node) {
            Some(*position)
        } else {
            None
        }
    }

    fn no_immediate(&mut self, node: &Node, kind: &str) -> Expr {
        let name = single_name(node).map_or("name".to_owned(), ToString::to_string);
        self.error(
            node,
            format!("expected the name of a `{kind}` immediate"),
            format!("declare it as in `imm = \"{name}: {kind}\"`"),
        )
    }

    fn local(&mut self, shape: &Shape, node: &Node) -> Result<(usize, Ty), Expr> {
        match self
            .handle(node)
            .map(|position| (position, &shape.immediates[position].kind))
        {
            Some((position, ImmediateKind::Local(ty))) => Ok((position, ty.clone())),
            _ => Err(self.no_immediate(node, "local<T>")),
        }
    }

    fn label(&mut self, shape: &Shape, node: &Node, kind: &ImmediateKind) -> Result<usize, Expr> {
        let position = self
            .handle(node)
            .filter(|&position| shape.immediates[position].kind == *kind);
        position.ok_or_else(|| {
            self.no_immediate(
                node,
                if *kind == ImmediateKind::Label {
                    "label"
                } else {
                    "labels"
                },
            )
        })
    }

    fn env(&mut self, node: &Node) -> Result<Ty, Expr> {
        let help = "give its type in `[machine]`, as in `env = \"u64\"`";
        self.declarations
            .env
            .clone()
            .ok_or_else(|| self.error(node, "this machine's frames have no environment", help))
    }

    fn opcode(&mut self, node: &Node) -> Result<u16, Expr> {
        let name = self.quote(node);
        let mnemonic = Text::at(name.trim_start_matches("r#"), name.span());
        let Some(opcode) = self.globals.opcodes.find(&mnemonic, self.diagnostics) else {
            return Err(self.unsupported(node));
        };
        self.facts.quickens.push((opcode, name));
        Ok(opcode)
    }

    fn ret(&mut self, shape: &Shape, node: &Node, values: &[&Node]) -> Lowered {
        let has_results = shape
            .window()
            .is_some_and(|window| window.operand == Operand::OwnResults);
        let (intrinsic, args) = match values {
            [window] if self.is_window(window) && has_results => (Intrinsic::RetWindow, Vec::new()),
            [window] if self.is_window(window) => {
                return Err(self.error(
                    window,
                    "only a window of `results` can be returned",
                    "declare it as in `stack = \"values: results --\"`",
                ));
            }
            [] if shape.window().is_some() => {
                return Err(self.error(node, "an opcode with a window can't return nothing", ""));
            }
            _ if values.len() > MOST_RETURNED => {
                return Err(self.error(
                    node,
                    format!("`ret` takes at most {MOST_RETURNED} values"),
                    "",
                ));
            }
            _ => (
                Intrinsic::Ret,
                values.iter().map(|value| self.expr(value)).collect(),
            ),
        };
        let types: Vec<_> = args.iter().map(|arg: &Expr| arg.ty.clone()).collect();
        for (ty, value) in types.iter().zip(values) {
            self.check_later(Pending::Returned, ty, value);
        }
        let earlier = self
            .facts
            .returns
            .get_or_insert_with(|| types.clone())
            .clone();
        if earlier.len() != types.len()
            || !earlier
                .iter()
                .zip(&types)
                .all(|(a, b)| self.inference.unify(a, b))
        {
            return Err(self.error(
                node,
                "every `ret` of an opcode must return the same types",
                "",
            ));
        }
        Ok(Expr::intrinsic(intrinsic, args, Ty::UNIT))
    }

    fn call_arguments(
        &mut self,
        shape: &Shape,
        callee: &Node,
        window: &Node,
        env: Option<&&Node>,
    ) -> Result<Vec<Expr>, Expr> {
        if !self.is_window(window) {
            return Err(self.error(
                window,
                "expected the opcode's window",
                "declare it as in `stack = \"args: params(callee) -- results(callee)\"`",
            ));
        } else if shape.inputs[0].operand.single().is_some() {
            return Err(self.error(
                window,
                "the arguments of a call must be the deepest input",
                "the callee's frame starts at them",
            ));
        }
        let mut args = vec![self.typed(callee, Ty::Entry)];
        args.extend(match (env, self.declarations.env.clone()) {
            (Some(env), _) => Some(self.env(env).map(|ty| self.typed(env, ty))?),
            (None, Some(ty @ Ty::Value(index, _))) => {
                let default = &self.declarations.value_types[usize::from(index)].default;
                Some(Expr::leaf(Kind::Constant(quote!(#default)), ty))
            }
            (None, ty) => ty.map(|ty| Expr::leaf(Kind::Undefined, ty)),
        });
        Ok(args)
    }
}
