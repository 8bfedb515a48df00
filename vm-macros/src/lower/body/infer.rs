//! Type inference by unification.

use crate::ir::Ty;

/// A larger type is left to rustc, since each `let` can double one.
const MOST_PARTS: usize = 64;

/// What an unknown type can become, and what it is if nothing says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    Any,
    /// The type of an expression without a value: anything, and `()` at last.
    Diverging,
    Integer,
    Float,
}

#[derive(Default)]
pub struct Inference {
    unknowns: Vec<Result<Ty, Class>>,
}

impl Inference {
    pub fn fresh(&mut self, class: Class) -> Ty {
        self.unknowns.push(Err(class));
        Ty::Unknown(self.unknowns.len() - 1)
    }

    /// `ty`, with its outermost part as it is known so far.
    pub fn known<'a>(&'a self, mut ty: &'a Ty) -> &'a Ty {
        while let Ty::Unknown(index) = ty
            && let Ok(solution) = &self.unknowns[*index]
        {
            ty = solution;
        }
        ty
    }

    /// The class of a number's type, or of one that is still unknown.
    pub fn class(&self, ty: &Ty) -> Option<Class> {
        match self.known(ty) {
            Ty::Unknown(index) => self.unknowns[*index].as_ref().err().copied(),
            Ty::Int(_) => Some(Class::Integer),
            Ty::F32 | Ty::F64 => Some(Class::Float),
            _ => None,
        }
    }

    /// `ty` with Rust's defaults for what is still unknown.
    pub fn finished(&self, ty: &Ty) -> Ty {
        self.substitute(ty, true, &mut { MOST_PARTS })
    }

    fn substitute(&self, ty: &Ty, defaults: bool, parts_left: &mut usize) -> Ty {
        if *parts_left == 0 {
            return Ty::Opaque;
        }
        *parts_left -= 1;
        let mut inner = |ty| self.substitute(ty, defaults, parts_left);
        match (self.known(ty), self.class(ty).filter(|_| defaults)) {
            (Ty::Unknown(_), Some(Class::Integer)) => Ty::I32,
            (Ty::Unknown(_), Some(Class::Float)) => Ty::F64,
            (Ty::Unknown(_), Some(Class::Diverging)) => Ty::UNIT,
            (Ty::Tuple(types), _) => Ty::Tuple(types.iter().map(inner).collect()),
            (Ty::Option(of), _) => Ty::option(inner(of)),
            (Ty::Pointer { mutable, to }, _) => Ty::pointer(*mutable, inner(to)),
            (ty, _) => ty.clone(),
        }
    }

    /// `ty` as it is known so far, cut to a bounded size.
    pub fn bounded(&self, ty: &Ty) -> Ty {
        self.substitute(ty, false, &mut { MOST_PARTS })
    }

    /// Makes two types equal, or tells that they can't be. Whether a pointer is `mut` is left to
    /// rustc, and so is everything about `Opaque`.
    pub fn unify(&mut self, a: &Ty, b: &Ty) -> bool {
        match (self.bounded(a), self.bounded(b)) {
            (a, b) if a == b => true,
            (Ty::Unknown(index), other) | (other, Ty::Unknown(index)) => self.solve(index, other),
            (Ty::Opaque, _) | (_, Ty::Opaque) => true,
            (Ty::Tuple(a), Ty::Tuple(b)) => {
                a.len() == b.len() && a.iter().zip(&b).all(|(a, b)| self.unify(a, b))
            }
            (Ty::Option(a), Ty::Option(b))
            | (Ty::Pointer { to: a, .. }, Ty::Pointer { to: b, .. }) => self.unify(&a, &b),
            _ => false,
        }
    }

    fn solve(&mut self, index: usize, ty: Ty) -> bool {
        let class = self.class(&Ty::Unknown(index)).unwrap_or(Class::Any);
        let is_number = class >= Class::Integer;
        match (&ty, self.class(&ty)) {
            (Ty::Unknown(other), Some(weaker)) if weaker < class.min(Class::Integer) => {
                self.unknowns[*other] = Ok(Ty::Unknown(index));
            }
            (Ty::Opaque, _) if is_number => {}
            (_, other) if is_number && other != Some(class) => return false,
            _ if occurs(index, &ty) => return false,
            _ => self.unknowns[index] = Ok(ty),
        }
        true
    }
}

fn occurs(index: usize, ty: &Ty) -> bool {
    *ty == Ty::Unknown(index) || ty.parts().iter().any(|part| occurs(index, part))
}
