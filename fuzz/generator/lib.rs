//! All of vm-macros but its entry point, as a library: nothing can link to a procedural macro.

extern crate proc_macro;

#[path = "../../vm-macros/src/check/mod.rs"]
mod check;
#[path = "../../vm-macros/src/diagnostic.rs"]
mod diagnostic;
#[path = "../../vm-macros/src/emit/mod.rs"]
mod emit;
#[path = "../../vm-macros/src/ir/mod.rs"]
mod ir;
#[path = "../../vm-macros/src/lower/mod.rs"]
mod lower;
#[path = "../../vm-macros/src/model.rs"]
mod model;
#[path = "../../vm-macros/src/options.rs"]
mod options;
#[path = "../../vm-macros/src/pipeline.rs"]
mod pipeline;
#[path = "../../vm-macros/src/pretty.rs"]
mod pretty;
#[path = "../../vm-macros/src/select/mod.rs"]
mod select;
#[path = "../../vm-macros/src/shadow/mod.rs"]
pub mod shadow;
#[path = "../../vm-macros/src/snippet.rs"]
mod snippet;
#[path = "../../vm-macros/src/table/mod.rs"]
mod table;
#[path = "../../vm-macros/src/text.rs"]
mod text;
#[path = "../../vm-macros/src/tokens.rs"]
mod tokens;

pub use pipeline::{Expansion, Input, expand};
