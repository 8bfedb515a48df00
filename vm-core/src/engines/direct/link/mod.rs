//! From verified code to threaded code, in three passes: `fold` turns instructions into micro-ops,
//! `fuse` groups those into superinstructions, and `region` lays them out. `threaded` runs the
//! passes on each part of a function as control reaches it.

mod assigned;
pub mod fold;
mod fuse;
pub mod item;
mod region;
mod threaded;

pub use threaded::ThreadedCode;
