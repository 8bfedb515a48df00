//! Semantics as a typed tree: what is left of them once names, patterns and methods are resolved.

mod expr;
pub mod intrinsic;
mod ty;
pub mod vector;

pub use expr::{Binary, Compare, Expr, Function, Helper, Kind, Region, Unary, Variable, arms};
pub use intrinsic::Intrinsic;
pub use ty::{Int, Pair, SlotType, Ty};
