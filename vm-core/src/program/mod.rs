//! Programs: building, verifying, the assembly text and the stored bytes.

mod binary;
mod builder;
mod code;
mod declarations;
pub mod limits;
mod number;
mod rejection;
mod signature;
mod stacks;
pub mod text;
mod unit;
mod verify;

pub use builder::{FunctionBuilder, Label, Local};
pub use code::{Code, Edge, Handler, Instruction};
pub(crate) use declarations::Declaration;
pub use signature::Signature;
pub(crate) use signature::{Signatures, TypeList};
pub use stacks::{StackId, Stacks};
pub(crate) use unit::UnitData;
pub use unit::{PoolName, Unit, UnitBuilder};
