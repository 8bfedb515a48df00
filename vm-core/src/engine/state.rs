//! What one Vm's interpreter keeps between instructions.

/// `Context::interpreter`.
#[derive(Default)]
pub struct State {}
