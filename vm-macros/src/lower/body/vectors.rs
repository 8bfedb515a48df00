//! Calls to the methods of a vector.

use syn::Expr as Node;

use super::lowerer::Lowerer;
use crate::ir::vector::{Method, Operand};
use crate::ir::{Expr, Kind, Ty};

impl Lowerer<'_, '_, '_> {
    /// A call to `name::<lane>` of the type `vector`, if that is lowered. The `receiver` comes before `args`.
    pub(super) fn vector_call(
        &mut self,
        vector: &Ty,
        (name, lane): (&str, Option<Ty>),
        receiver: Option<Expr>,
        args: &[&Node],
    ) -> Option<Expr> {
        let method = Method::find(name, lane.as_ref())?;
        let params = match receiver {
            Some(_) => method.params.strip_prefix(&[Operand::Vector])?,
            None => method.params,
        };
        if params.len() != args.len() {
            return None;
        }
        let ty = |operand| match operand {
            Operand::Vector => vector.clone(),
            Operand::Lane => lane.clone().unwrap_or(Ty::Opaque),
            Operand::Bool => Ty::Bool,
            Operand::U32 => Ty::U32,
            Operand::U64 => Ty::U64,
        };
        let mut operands = Vec::from_iter(receiver);
        for (arg, &param) in args.iter().zip(params) {
            operands.push(self.expect(arg, &ty(param)));
        }
        let result = ty(method.result);
        Some(Expr::new(Kind::Vector(method, lane), operands, result))
    }
}
