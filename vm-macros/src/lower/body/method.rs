//! Method calls.

use quote::quote;
use syn::Expr as Node;

use super::infer::InferKind;
use super::library;
use super::lowerer::Lowerer;
use super::rewrite::Rewrite;
use super::syntax::type_argument;
use crate::ir::{Binary, Compare, Expr, Int, Intrinsic, Kind, Region, Ty, Unary};
use crate::model::Properties;

/// The methods of floats whose NaNs and zeros `vm_core`'s `Float` pins down.
const PINNED: &[&str] = &[
    "sqrt",
    "ceil",
    "floor",
    "trunc",
    "round_ties_even",
    "min",
    "max",
];

/// The primitive that a method of a number is, and the type of any argument.
fn primitive(name: &str, ty: &Ty) -> Option<(Kind, Option<Ty>)> {
    let unary = |operation| (Kind::Unary(operation), None);
    let binary = |operation| (Kind::Binary(operation), Some(ty.clone()));
    let shift = |operation| (Kind::Binary(operation), Some(Ty::U32));
    Some(match (ty.is_float(), name) {
        (false, "wrapping_add") => binary(Binary::Add),
        (false, "wrapping_sub") => binary(Binary::Sub),
        (false, "wrapping_mul") => binary(Binary::Mul),
        (false, "wrapping_neg") => unary(Unary::Neg),
        (false, "__mul_high") => binary(Binary::MulHigh),
        (false, "__div") => binary(Binary::Div),
        (false, "__rem") => binary(Binary::Rem),
        (false, "__shl") => shift(Binary::Shl),
        (false, "__shr") => shift(Binary::Shr),
        (false, "__rotate_left") => shift(Binary::RotateLeft),
        (false, "__rotate_right") => shift(Binary::RotateRight),
        (false, "__leading_zeros") => unary(Unary::LeadingZeros),
        (false, "__trailing_zeros") => unary(Unary::TrailingZeros),
        (false, "__count_ones") => unary(Unary::CountOnes),
        (false, "__swap_bytes") => unary(Unary::SwapBytes),
        (false, "__add_overflows") => (Kind::Compare(Compare::AddOverflows), Some(ty.clone())),
        (false, "__sub_overflows") => (Kind::Compare(Compare::SubOverflows), Some(ty.clone())),
        (true, "abs") => unary(Unary::Abs),
        (true, "sqrt") => unary(Unary::Sqrt),
        (true, "ceil") => unary(Unary::Ceil),
        (true, "floor") => unary(Unary::Floor),
        (true, "trunc") => unary(Unary::Trunc),
        (true, "round_ties_even") => unary(Unary::RoundTiesEven),
        (true, "copysign") => binary(Binary::CopySign),
        _ => return None,
    })
}

/// A method call whose receiver has been lowered.
struct Call<'n> {
    node: &'n Node,
    syntax: &'n syn::ExprMethodCall,
    name: &'n str,
    args: &'n [&'n Node],
    receiver: Expr,
}

impl Lowerer<'_, '_, '_> {
    pub(super) fn method(&mut self, node: &Node, syntax: &syn::ExprMethodCall) -> Expr {
        let name = syntax.method.to_string();
        let args: Vec<_> = syntax.args.iter().collect();
        if self.is_window(&syntax.receiver) && name == "len" && args.is_empty() {
            self.rewrite(node, Rewrite::WindowLen);
            let len = self.in_values(Expr::intrinsic(Intrinsic::WindowLen, Vec::new(), Ty::USIZE));
            return self
                .require_site(node, "len", Properties::empty())
                .err()
                .unwrap_or(len);
        }
        let receiver = self.expr(&syntax.receiver);
        if name == "to_bits" && self.is_untyped_constant(&receiver) {
            self.guess_value_type(&syntax.receiver, &receiver.ty);
        }
        let ty = self.inference.resolve(&receiver.ty);
        let call = Call {
            node,
            syntax,
            name: &name,
            args: &args,
            receiver: Expr {
                ty: ty.clone(),
                ..receiver
            },
        };
        let lowered = match &ty {
            Ty::Int(_) | Ty::F32 | Ty::F64 => self.number_method(call),
            Ty::Pointer { mutable, to } => self.pointer_method(call, *mutable, to),
            Ty::Option(of) => self.option_method(call, of),
            Ty::Bool if name == "then_some" && args.len() == 1 => {
                Some(Expr::option(call.receiver, self.expr(args[0])))
            }
            Ty::Value(..) | Ty::Entry if name == "to_bits" && args.is_empty() => {
                self.rewrite(node, Rewrite::Function(quote!(::vm_core::Word::to_bits)));
                Some(call.receiver.apply(Kind::Reinterpret, Ty::U64))
            }
            Ty::Vector(_) => {
                let lane = type_argument(syntax.turbofish.as_ref()).map(|it| self.types().read(it));
                self.vector_call(&ty, (&name, lane), Some(call.receiver), &args)
            }
            Ty::Enum(_) if name == "clone" && args.is_empty() => Some(call.receiver),
            Ty::Reference(to) if name == "clone" && args.is_empty() => {
                Some(call.receiver.apply(Kind::Tuple, (**to).clone()))
            }
            Ty::Variable(..) => Some(self.only_moved(node, &ty)),
            _ => None,
        };
        lowered.unwrap_or_else(|| {
            let stub = self.unsupported(node);
            for arg in args {
                self.expr(arg);
            }
            stub
        })
    }

    /// Takes a constant such as `Value::NIL` to be of the value type that it belongs to.
    fn guess_value_type(&mut self, node: &Node, ty: &Ty) {
        if let Node::Path(path) = node
            && let Some(owner @ Ty::Value(..)) =
                self.types().named(&path.path.segments[0].ident.to_string())
        {
            self.inference.unify(ty, &owner);
        }
    }

    fn number_method(&mut self, call: Call) -> Option<Expr> {
        let Call {
            node,
            syntax,
            name,
            args,
            receiver,
        } = call;
        let ty = receiver.ty.clone();
        if ty.is_float() && PINNED.contains(&name) {
            let method = &syntax.method;
            self.rewrite(node, Rewrite::Function(quote!(__vm::Float::#method)));
        }
        if let Some((kind, argument)) = primitive(name, &ty) {
            if let Err(refused) =
                self.count_arguments(node, name, argument.iter().len(), args.len())
            {
                return Some(refused);
            }
            let mut operands = vec![receiver];
            operands.extend(argument.map(|ty| self.expect(args[0], &ty)));
            let result = if matches!(kind, Kind::Compare(_)) {
                Ty::Bool
            } else {
                ty
            };
            return Some(Expr::new(kind, operands, result));
        }
        match (&ty, name, args) {
            (Ty::F32, "to_bits", []) => Some(receiver.apply(Kind::Reinterpret, Ty::U32)),
            (Ty::F64, "to_bits", []) => Some(receiver.apply(Kind::Reinterpret, Ty::U64)),
            (Ty::F32 | Ty::F64, "to_int_unchecked", []) => {
                match self.types().read(type_argument(syntax.turbofish.as_ref())?) {
                    to @ Ty::Int(Int::U64 | Int::Usize) => Some(receiver.apply(Kind::Cast, to)),
                    to @ Ty::Int(Int::I32) => Some(receiver.apply(Kind::CastUnchecked, to)),
                    to @ Ty::Int(_) => Some(
                        receiver
                            .apply(Kind::CastUnchecked, Ty::Int(Int::I64))
                            .apply(Kind::Cast, to),
                    ),
                    _ => None,
                }
            }
            (Ty::Int(_), "abs" | "pow", _) => {
                Some(self.refuse_overflow(&syntax.method, name, name))
            }
            _ => self.library_method(Call {
                node,
                syntax,
                name,
                args,
                receiver,
            }),
        }
    }

    fn library_method(
        &mut self,
        Call {
            node,
            name,
            args,
            receiver,
            ..
        }: Call,
    ) -> Option<Expr> {
        let definition = library::find(name, &receiver.ty)?;
        if let Err(refused) =
            self.count_arguments(node, name, definition.inputs.len() - 1, args.len())
        {
            return Some(refused);
        }
        let params = definition.inputs.iter().filter_map(|param| {
            if let syn::Pat::Type(typed) = param {
                Some(typed)
            } else {
                None
            }
        });
        let mut statements = Vec::new();
        let mut values = vec![self.temporary(receiver, &mut statements)];
        for (arg, param) in args.iter().zip(params.clone().skip(1)) {
            let ty = self.types().read(&param.ty);
            let value = self.expect(arg, &ty);
            values.push(self.temporary(Expr { ty, ..value }, &mut statements));
        }
        if !self.in_library
            && (name.starts_with("wrapping_div") || name.starts_with("wrapping_rem"))
        {
            statements.extend(self.divisor_check(node, &values[1]));
        }
        let outer = std::mem::replace(&mut self.in_library, true);
        let body = self.scoped(|this| {
            for (param, value) in params.zip(values) {
                this.irrefutable(&param.pat, value, &mut statements);
            }
            this.expr(&definition.body)
        });
        self.in_library = outer;
        Some(body.after(statements))
    }

    /// Makes division by zero a trap. Where nothing can trap, it stays rustc's panic.
    fn divisor_check(&mut self, node: &Node, divisor: &Expr) -> Option<Expr> {
        if matches!(divisor.kind, Kind::Integer(value) if value != 0) {
            return None;
        } else if self.shape.is_none() || self.in_closure {
            return Some(self.unsupported(node));
        }
        let (trap, exit) = self.trap("division by zero");
        self.rewrite(
            node,
            Rewrite::Division {
                ty: divisor.ty.clone(),
                trap,
            },
        );
        Some(
            divisor
                .clone()
                .compare(Compare::Eq, Expr::integer(0, divisor.ty.clone()))
                .then(exit),
        )
    }

    fn pointer_method(
        &mut self,
        Call {
            node,
            syntax,
            name,
            args,
            receiver,
        }: Call,
        mutable: bool,
        to: &Ty,
    ) -> Option<Expr> {
        let ty = receiver.ty.clone();
        if name.starts_with("read") || name.starts_with("write") {
            self.require_unsafe(node);
        }
        let step = name.trim_start_matches("wrapping_");
        Some(match (name, step.trim_start_matches("byte_"), args) {
            (_, direction @ ("add" | "sub" | "offset"), [count]) => {
                let is_bytes = step.starts_with("byte_");
                if !is_bytes
                    && to.contains(|ty| matches!(ty, Ty::Infer(_) | Ty::Opaque | Ty::Variable(..)))
                {
                    return None;
                }
                let mut bytes = self.expect(
                    count,
                    &Ty::Int(if direction == "offset" {
                        Int::Isize
                    } else {
                        Int::Usize
                    }),
                );
                if !is_bytes {
                    bytes = bytes.binary(
                        Binary::Mul,
                        Expr::leaf(
                            Kind::Constant(quote!(::core::mem::size_of::<#to>())),
                            Ty::USIZE,
                        ),
                    );
                }
                receiver.binary(
                    if direction == "sub" {
                        Binary::Sub
                    } else {
                        Binary::Add
                    },
                    bytes,
                )
            }
            ("cast", _, []) => receiver.apply(
                Kind::Cast,
                self.pointer_to(mutable, type_argument(syntax.turbofish.as_ref())),
            ),
            ("cast_mut" | "cast_const", _, []) => {
                receiver.apply(Kind::Cast, Ty::pointer(name == "cast_mut", to.clone()))
            }
            ("addr" | "expose_provenance", _, []) => receiver.apply(Kind::Cast, Ty::USIZE),
            ("is_null", _, []) => receiver.compare(Compare::Eq, Expr::integer(0, ty)),
            ("read" | "read_unaligned", _, []) if self.is_stored(to) => {
                receiver.apply(Kind::Load(quote!(0), Region::Any), to.clone())
            }
            ("write" | "write_unaligned", _, [value]) if self.is_stored(to) => Expr::new(
                Kind::Store(quote!(0), Region::Any),
                vec![receiver, self.expect(value, to)],
                Ty::UNIT,
            ),
            _ => return None,
        })
    }

    fn option_method(
        &mut self,
        Call {
            name,
            args,
            receiver,
            ..
        }: Call,
        of: &Ty,
    ) -> Option<Expr> {
        let mut statements = Vec::new();
        let option = self.temporary(receiver, &mut statements);
        let is_some = option.clone().apply(Kind::Field(0), Ty::Bool);
        let value = match (name, args) {
            ("is_some", []) => is_some,
            ("is_none", []) => is_some.apply(Kind::Unary(Unary::Not), Ty::Bool),
            ("unwrap_or", [default]) if self.inference.kind(of) != Some(InferKind::Any) => {
                let default = self.expect(default, of);
                let arms = vec![
                    is_some,
                    option.apply(Kind::Field(1), of.clone()),
                    self.temporary(default, &mut statements),
                ];
                Expr::new(Kind::If, arms, of.clone())
            }
            _ => return None,
        };
        Some(value.after(statements))
    }
}
