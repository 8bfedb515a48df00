//! Functions and their expressions.

use proc_macro2::{Ident, TokenStream};

use super::intrinsic::Intrinsic;
use super::ty::Ty;
use super::vector::Method;
use crate::text::Text;

/// A function of `[helpers]`.
pub struct Helper {
    pub name: Ident,
    pub line: usize,
    /// The function as rustc compiles it.
    pub rust: syn::ItemFn,
    /// Absent if it is outside the lowered subset.
    pub lowered: Option<Function>,
}

/// The body of an opcode or a helper. A helper's parameters are its first variables.
#[derive(Clone)]
pub struct Function {
    pub variables: Vec<Variable>,
    pub body: Expr,
}

#[derive(Clone, Copy)]
pub struct Variable {
    pub mutable: bool,
}

/// An operation on `args`, which are evaluated in order unless the kind says otherwise.
#[derive(Clone)]
pub struct Expr {
    pub kind: Kind,
    pub args: Vec<Expr>,
    pub ty: Ty,
    /// No path through it ends with a value.
    pub diverges: bool,
}

#[derive(Clone)]
pub enum Kind {
    /// An integer or a `bool`.
    Integer(i128),
    /// A constant expression, whose value rustc supplies.
    Constant(TokenStream),
    /// What stands for the value in a `None`.
    Undefined,
    Immediate(usize),
    Input(usize),
    Variable(usize),
    Let(usize),
    Assign(usize),
    /// A tuple; an `Option`, as whether it is `Some` and then its value; an enum, as its two slots; or
    /// a reference, as what it refers to.
    Tuple,
    Field(usize),
    /// The value of its last argument.
    Sequence,
    /// Conditions, each followed by its arm, and then the arm for when none holds.
    If,
    And,
    Or,
    /// Repeats its argument.
    Loop,
    /// Each has the number of loops around the one that it names.
    Break(usize),
    Continue(usize),
    Unary(Unary),
    Binary(Binary),
    Compare(Compare),
    /// A method of a vector, with the type of its lanes if it takes one.
    Vector(&'static Method, Option<Ty>),
    /// Rust's `as`.
    Cast,
    /// The same bits as another type of the same width.
    Reinterpret,
    /// A float to a signed integer that it is known to fit.
    CastUnchecked,
    /// Reads or writes at a constant number of bytes from an address.
    Load(TokenStream, Region),
    Store(TokenStream, Region),
    Helper(usize),
    /// Leaves a helper.
    Return,
    /// With its static operand, if it has one.
    Intrinsic(Intrinsic, Option<usize>),
    /// With the number of the host function or the accessor, and a function's among the calls of its row.
    HostCall(usize, Option<u32>),
    /// Code outside the lowered subset.
    Opaque,
    /// Its argument holds such code, which is spelled like this.
    Unlowered(Text),
    /// Leaves the whole instruction to its Rust body.
    FallBack,
    /// Falls back if any operand owns something. All that machine code does comes after one.
    Guard,
    /// Whether a value is of a variant that owns. Machine code takes it to be false.
    IsOwning,
    /// Code that runs only for such a value.
    OwningPath,
}

/// What the table's facts say of an access. It mirrors `vm_codegen::build::Region`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Region {
    Any,
    Field(u32),
    UniqueField(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unary {
    Not,
    Neg,
    /// The counts and `SwapBytes` take 32 or 64 bits, and give the same type.
    LeadingZeros,
    TrailingZeros,
    CountOnes,
    SwapBytes,
    Abs,
    Sqrt,
    Ceil,
    Floor,
    Trunc,
    RoundTiesEven,
}

/// Integer operations wrap. A count is a `u32`, taken modulo the width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    MulHigh,
    /// For integers, neither by zero nor of `MIN` by -1.
    Div,
    Rem,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    RotateLeft,
    RotateRight,
    CopySign,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compare {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    /// For signed integers of 32 or 64 bits.
    AddOverflows,
    SubOverflows,
}

impl Expr {
    pub fn new(kind: Kind, args: Vec<Self>, ty: Ty) -> Self {
        let diverges = match &kind {
            Kind::If => args[0].diverges || arms(&args).all(|arm| arm.diverges),
            Kind::And | Kind::Or => args[0].diverges,
            Kind::Return | Kind::Break(_) | Kind::Continue(_) | Kind::FallBack => true,
            // A row that ends in a loop has always been taken to fall through.
            Kind::Loop => false,
            Kind::Intrinsic(intrinsic, _) if intrinsic.ends_path() => true,
            _ => ty == Ty::Never || args.iter().any(|arg| arg.diverges),
        };
        Self {
            kind,
            args,
            ty,
            diverges,
        }
    }

    pub fn leaf(kind: Kind, ty: Ty) -> Self {
        Self::new(kind, Vec::new(), ty)
    }

    pub fn unit() -> Self {
        Self::leaf(Kind::Tuple, Ty::UNIT)
    }

    pub fn integer(value: i128, ty: Ty) -> Self {
        Self::leaf(Kind::Integer(value), ty)
    }

    pub fn boolean(value: bool) -> Self {
        Self::integer(value.into(), Ty::Bool)
    }

    pub fn intrinsic(intrinsic: Intrinsic, args: Vec<Self>, ty: Ty) -> Self {
        Self::new(Kind::Intrinsic(intrinsic, None), args, ty)
    }

    pub fn option(is_some: Self, value: Self) -> Self {
        let ty = Ty::option(value.ty.clone());
        Self::new(Kind::Tuple, vec![is_some, value], ty)
    }

    /// `statements`, and then `self` for the value.
    pub fn after(self, mut statements: Vec<Self>) -> Self {
        if statements.is_empty() {
            return self;
        }
        let ty = self.ty.clone();
        statements.push(self);
        Self::new(Kind::Sequence, statements, ty)
    }

    pub fn unlowered(self, reason: Text) -> Self {
        let ty = self.ty.clone();
        self.apply(Kind::Unlowered(reason), ty)
    }

    pub fn apply(self, kind: Kind, ty: Ty) -> Self {
        Self::new(kind, vec![self], ty)
    }

    pub fn binary(self, operation: Binary, right: Self) -> Self {
        let ty = self.ty.clone();
        Self::new(Kind::Binary(operation), vec![self, right], ty)
    }

    pub fn compare(self, comparison: Compare, right: Self) -> Self {
        Self::new(Kind::Compare(comparison), vec![self, right], Ty::Bool)
    }

    /// Runs `then`, which gives no value, if `self` holds.
    pub fn then(self, then: Self) -> Self {
        Self::new(Kind::If, vec![self, then, Self::unit()], Ty::UNIT)
    }

    /// Whether `test` holds for it and for every expression within it.
    pub fn all(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self) && self.args.iter().all(|arg| arg.all(test))
    }

    /// Whether `test` holds for it, for any expression within it, or for any in one of `helpers` that it calls.
    pub fn any(&self, helpers: &[Helper], test: &impl Fn(&Self) -> bool) -> bool {
        let helper = match self.kind {
            Kind::Helper(index) => helpers
                .get(index)
                .and_then(|helper| helper.lowered.as_ref()),
            _ => None,
        };
        test(self)
            || self
                .args
                .iter()
                .chain(helper.map(|it| &it.body))
                .any(|part| part.any(helpers, test))
    }

    /// Whether it is a condition that can hold only for a value that owns.
    pub fn needs_owning(&self) -> bool {
        match self.kind {
            Kind::IsOwning => true,
            Kind::And => self.args.iter().any(Self::needs_owning),
            Kind::Or => self.args.iter().all(Self::needs_owning),
            Kind::Sequence => self.args.last().is_some_and(Self::needs_owning),
            _ => false,
        }
    }

    /// Whether rustc can evaluate it.
    pub fn is_constant(&self) -> bool {
        use Kind::*;
        self.all(&|expr| {
            matches!(
                expr.kind,
                Integer(_)
                    | Constant(_)
                    | Unary(self::Unary::Not | self::Unary::Neg)
                    | Binary(_)
                    | Cast
            )
        })
    }

    /// Whether it only computes, and so can run even where its value is not wanted.
    pub fn is_pure(&self, helpers: &[Helper]) -> bool {
        self.all(&|expr| match &expr.kind {
            Kind::Binary(Binary::Div | Binary::Rem) => expr.ty.is_float(),
            Kind::Helper(index) => helpers[*index]
                .lowered
                .as_ref()
                .is_some_and(|helper| helper.body.is_pure(helpers)),
            Kind::Assign(_)
            | Kind::Load(..)
            | Kind::Store(..)
            | Kind::Return
            | Kind::Intrinsic(..)
            | Kind::HostCall(..)
            | Kind::Loop
            | Kind::Break(_)
            | Kind::Continue(_)
            | Kind::Unlowered(_)
            | Kind::FallBack
            | Kind::Guard
            | Kind::IsOwning
            | Kind::OwningPath
            | Kind::Opaque => false,
            _ => true,
        })
    }

    /// The type of the lanes in which its vector operations can give a NaN of their own choice, if there is one.
    pub fn nan_lanes(&self, helpers: &[Helper]) -> Option<Ty> {
        let makes = |wanted: &Ty| {
            self.any(helpers, &|part| match &part.kind {
                Kind::Vector(method, lane) => {
                    method.nan_lanes(lane.as_ref()).as_ref() == Some(wanted)
                }
                _ => false,
            })
        };
        [Ty::F32, Ty::F64].into_iter().find(makes)
    }

    /// The operations in it, with helpers inlined.
    pub fn cost(&self, helpers: &[Helper]) -> usize {
        let own = match &self.kind {
            Kind::Helper(index) => helpers[*index]
                .lowered
                .as_ref()
                .map_or(0, |helper| helper.body.cost(helpers)),
            Kind::Unary(_)
            | Kind::Binary(_)
            | Kind::Compare(_)
            | Kind::Vector(..)
            | Kind::Cast
            | Kind::CastUnchecked => 1,
            Kind::If | Kind::And | Kind::Or => self.args.len(),
            _ => 0,
        };
        own + self.args.iter().map(|arg| arg.cost(helpers)).sum::<usize>()
    }
}

/// The arms among the arguments of an `If`.
pub fn arms(args: &[Expr]) -> impl Iterator<Item = &Expr> {
    args.chunks(2).filter_map(<[_]>::last)
}
