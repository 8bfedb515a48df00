//! What a debugger can't know from a table.

use std::path::{Path, PathBuf};

use crate::{BacktraceFrame, Entry, HostContext, Machine};

/// Values with their names, in the order in which to show them.
pub type Variables<V> = Vec<(String, V)>;

/// Groups of variables, each with its title.
pub type Scopes<V> = Vec<(&'static str, Variables<V>)>;

/// Names and shows the values of a machine's programs.
///
/// The guest stands still meanwhile, and no value is kept once it goes on. A `level` is for methods such as
/// [`HostContext::local`], with a fiber of `None`.
pub trait Language<M: Machine>: Send + 'static {
    /// What a variable holds.
    type Value;

    /// The variables that a call can see, in groups such as "Locals" and "Globals". Of two with one name in a group, the later
    /// hides the earlier.
    fn scopes(
        &self,
        cx: &HostContext<'_, M>,
        call: &BacktraceFrame,
        level: usize,
    ) -> Scopes<Self::Value>;

    /// A value on one line.
    fn show(&self, cx: &HostContext<'_, M>, value: &Self::Value) -> String;

    /// The first `most` fields or elements of a value. By default it has none.
    fn parts(
        &self,
        cx: &HostContext<'_, M>,
        value: &Self::Value,
        most: usize,
    ) -> Variables<Self::Value> {
        _ = (cx, value, most);
        Vec::new()
    }

    /// What the call stack calls a call, unless it hides it. By default that is its function's name.
    fn name(&self, cx: &HostContext<'_, M>, call: &BacktraceFrame, level: usize) -> Option<String> {
        _ = (cx, level);
        Some(call.function().into())
    }

    /// The line of a source offset, from 1. By default the two are the same, and 0 is none. Stepping passes over
    /// instructions that have none.
    fn line(&self, cx: &HostContext<'_, M>, function: Entry, source_offset: u32) -> Option<u32> {
        _ = (cx, function);
        Some(source_offset).filter(|&line| line != 0)
    }

    /// The file that a function is from, if it is from one. By default that is the `program`.
    fn source(&self, cx: &HostContext<'_, M>, function: Entry, program: &Path) -> Option<PathBuf> {
        _ = (cx, function);
        Some(program.into())
    }

    /// Whether all code is loaded before the program runs, as it is by default. A breakpoint on a line without code
    /// then moves to the next that has some.
    fn is_loaded_ahead(&self) -> bool {
        true
    }
}
