//! The largest programs that the verifier accepts. Below these limits its cost is linear. An enum
//! counts as two values.

/// Instructions in one function.
pub const INSTRUCTIONS: usize = 1 << 23;

/// Parameters and other locals of one function.
pub const LOCALS: usize = 1 << 18;

/// Values on a function's operand stack.
pub const OPERANDS: usize = 1 << 18;

/// Values that one instruction moves together: a window, a signature's parameters or results,
/// or what a label keeps.
pub const WINDOW: usize = 1 << 12;

/// Jumps in one function, each entry of a label table counting as one.
pub const JUMPS: usize = 1 << 23;

/// Different operand stacks in one function, told apart by their types.
pub const STACK_SHAPES: usize = 1 << 23;

/// Words in all the cache cells of one function.
pub const CELL_WORDS: usize = 1 << 26;

/// Functions in one unit, imports included.
pub const FUNCTIONS: usize = 1 << 22;

/// Handlers in one function.
pub const HANDLERS: usize = 1 << 20;
