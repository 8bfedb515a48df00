//! The engines made of native templates: `template`, `subroutine` and `inline`.
//!
//! A template is what an opcode's emitter gives at a `site` that loads immediates from
//! `link::bytecode` and keeps a real operand stack. The `library` makes each once for the process,
//! and the engines differ only in how a `writer` joins them.
//!
//! ```text
//! emitter -> site -> the JIT's pipeline -> library -> interpreter    each ends in a dispatch
//!                                                  -> subroutine     each ends in a return
//!                                                  -> inline         end to end
//! ```

mod inline;
mod interpreter;
mod library;
mod program;
mod registers;
mod sequence;
mod site;
mod subroutine;
mod transition;
mod writer;

pub use interpreter::explain;
pub use transition::run;

use crate::runtime::Frame;
use interpreter::Interpreter;
use library::Library;

/// `Context::templates`.
#[derive(Default)]
pub struct State {
    /// The `Area::gate` of the innermost run.
    gate: *mut Frame,
    /// Set by the Vm's first call.
    library: Option<&'static Library>,
    /// The same, except that `subroutine` has none.
    interpreter: Option<&'static Interpreter>,
    subroutines: subroutine::Subroutines,
    sequences: inline::Sequences,
}
