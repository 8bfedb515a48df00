//! Type inference by unification.

use crate::ir::Ty;

/// A larger type is left to rustc, since each `let` can double one.
const MAX_PARTS: usize = 64;

/// What an unknown type can become, and what it is if nothing says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum InferKind {
    Any,
    /// The type of an expression without a value: anything, and `()` at last.
    Diverging,
    Integer,
    Float,
}

#[derive(Default)]
pub struct Inference {
    variables: Vec<Result<Ty, InferKind>>,
}

impl Inference {
    pub fn fresh(&mut self, kind: InferKind) -> Ty {
        self.variables.push(Err(kind));
        Ty::Infer(self.variables.len() - 1)
    }

    /// `ty`, with its outermost part as it is known so far.
    pub fn shallow_resolve<'a>(&'a self, mut ty: &'a Ty) -> &'a Ty {
        while let Ty::Infer(index) = ty
            && let Ok(solution) = &self.variables[*index]
        {
            ty = solution;
        }
        ty
    }

    /// The kind of a number's type, or of one that is still unknown.
    pub fn kind(&self, ty: &Ty) -> Option<InferKind> {
        match self.shallow_resolve(ty) {
            Ty::Infer(index) => self.variables[*index].as_ref().err().copied(),
            Ty::Int(_) => Some(InferKind::Integer),
            Ty::F32 | Ty::F64 => Some(InferKind::Float),
            _ => None,
        }
    }

    /// `ty` with Rust's defaults for what is still unknown.
    pub fn resolve_with_defaults(&self, ty: &Ty) -> Ty {
        self.substitute(ty, true, &mut { MAX_PARTS })
    }

    fn substitute(&self, ty: &Ty, defaults: bool, parts_left: &mut usize) -> Ty {
        if *parts_left == 0 {
            return Ty::Opaque;
        }
        *parts_left -= 1;
        let mut inner = |ty| self.substitute(ty, defaults, parts_left);
        match (self.shallow_resolve(ty), self.kind(ty).filter(|_| defaults)) {
            (Ty::Infer(_), Some(InferKind::Integer)) => Ty::I32,
            (Ty::Infer(_), Some(InferKind::Float)) => Ty::F64,
            (Ty::Infer(_), Some(InferKind::Diverging)) => Ty::UNIT,
            (Ty::Tuple(types), _) => Ty::Tuple(types.iter().map(inner).collect()),
            (Ty::Option(of), _) => Ty::option(inner(of)),
            (Ty::Reference(to), _) => Ty::Reference(Box::new(inner(to))),
            (Ty::Pointer { mutable, to }, _) => Ty::pointer(*mutable, inner(to)),
            (ty, _) => ty.clone(),
        }
    }

    /// Whether `ty` has a number in it whose type only Rust's default gives.
    pub fn is_guessed(&self, ty: &Ty) -> bool {
        match self.shallow_resolve(ty) {
            Ty::Infer(_) => self.kind(ty) >= Some(InferKind::Integer),
            ty => self
                .resolve(ty)
                .parts()
                .iter()
                .any(|part| self.is_guessed(part)),
        }
    }

    /// `ty` as it is known so far, cut to a bounded size.
    pub fn resolve(&self, ty: &Ty) -> Ty {
        self.substitute(ty, false, &mut { MAX_PARTS })
    }

    /// Makes two types equal, or tells that they can't be. Whether a pointer is `mut` is left to
    /// rustc, and so is everything about `Opaque`.
    pub fn unify(&mut self, a: &Ty, b: &Ty) -> bool {
        match (self.resolve(a), self.resolve(b)) {
            (a, b) if a == b => true,
            (Ty::Infer(index), other) | (other, Ty::Infer(index)) => self.solve(index, other),
            (Ty::Opaque, _) | (_, Ty::Opaque) => true,
            (Ty::Tuple(a), Ty::Tuple(b)) => {
                a.len() == b.len() && a.iter().zip(&b).all(|(a, b)| self.unify(a, b))
            }
            (Ty::Option(a), Ty::Option(b))
            | (Ty::Reference(a), Ty::Reference(b))
            | (Ty::Pointer { to: a, .. }, Ty::Pointer { to: b, .. }) => self.unify(&a, &b),
            _ => false,
        }
    }

    fn solve(&mut self, index: usize, ty: Ty) -> bool {
        let kind = self.kind(&Ty::Infer(index)).unwrap_or(InferKind::Any);
        let is_number = kind >= InferKind::Integer;
        match (&ty, self.kind(&ty)) {
            (Ty::Infer(other), Some(weaker)) if weaker < kind.min(InferKind::Integer) => {
                self.variables[*other] = Ok(Ty::Infer(index));
            }
            (Ty::Opaque, _) if is_number => {}
            (_, other) if is_number && other != Some(kind) => return false,
            _ if occurs(index, &ty) => return false,
            _ => self.variables[index] = Ok(ty),
        }
        true
    }
}

fn occurs(index: usize, ty: &Ty) -> bool {
    *ty == Ty::Infer(index) || ty.parts().iter().any(|part| occurs(index, part))
}
