//! Programs: building, verifying, and the assembly text.

mod code;

pub use code::{Code, Edge, Instruction, Signature, StackId, Stacks};
