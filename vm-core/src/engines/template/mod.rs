//! The engines made of native templates: `template`, `subroutine` and `inline`.
//!
//! A template is what an opcode's emitter gives at a `site` that loads immediates from
//! the bytecode and keeps a real operand stack. The `library` makes each once for the process,
//! and the engines differ only in how a `writer` joins them.
//!
//! ```text
//! emitter -> site -> vm-codegen -> library -> interpreter    each ends in a dispatch
//!                                          -> subroutine     each ends in a return
//!                                          -> inline         end to end
//! ```

mod callbacks;
mod inline;
mod interpreter;
mod kind;
mod library;
mod program;
mod registers;
mod run;
mod sequence;
mod site;
mod subroutine;
mod writer;

pub use interpreter::explain;
pub use run::{State, forget, resume, run};
