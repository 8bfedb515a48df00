//! The machine that `opcodes.toml` describes, with the names that the table uses in scope.

use std::ptr::null_mut;

use crate::heap::event::{Event, events};
use crate::heap::nodes::{self, Node, Nodes};
use crate::heap::object::{
    self, Builtin, Cell, Closure, Prototype, Thread, Upvalue, Userdata, builtins,
};
use crate::heap::shape::{Cache, EventSlot, Shape};
use crate::heap::string::{self, Str};
use crate::heap::table::Table;
use crate::runtime::State;
use crate::runtime::loops::{self, Loop};
use crate::runtime::results::Results;
use vm_heap::Run;

vm_macros::machine!("opcodes.toml");
