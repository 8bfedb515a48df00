//! Lets rustc point into a table.
//!
//! No macro can make a span in a file that rustc hasn't read as Rust. So rustc is given a *shadow*: a copy of the table in
//! which only what it can't read is blank, followed by the generated items. Each token of those that comes from the table
//! names its line and column, and takes the span of the token that stands there.
//!
//! ```text
//! ::vm_macros::__table! {{ TABLE } [LINE COLUMN ...] { ITEMS } ... }     the file; `$N` comes before a token from place N
//! ::vm_macros::__item! { [SPANS] { ITEMS } }                             for each row, at its line
//! ```

mod compiler;
mod copy;
mod marks;
mod spans;

pub use compiler::Shadows;
pub use copy::Copy;
pub use spans::{expand_item, expand_table};
