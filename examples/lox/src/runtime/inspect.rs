//! What a debugger shows of the heap. Nothing here allocates in it.

use super::object::Instance;
use super::text::{self, Text};
use super::value::Value;
use super::{Runtime, print};

/// The most of a string that is shown.
const MOST_BYTES: usize = 1000;

impl Runtime {
    pub fn defined_globals(&self) -> Vec<(String, Value)> {
        // SAFETY: a global lives as long as the runtime.
        let all = (self.globals.iter())
            .map(|(&name, &global)| (self.spelling(name).to_owned(), unsafe { (*global).value }));
        let mut defined: Vec<_> = all
            .filter(|(_, value)| *value != Value::ABSENT && value.as_native().is_none())
            .collect();
        defined.sort_by(|a, b| a.0.cmp(&b.0));
        defined
    }

    /// # Safety
    ///
    /// `value` is live.
    pub unsafe fn describe(&self, value: Value) -> String {
        let mut bytes = Vec::new();
        if let Some(text) = value.as_object::<Text>() {
            // SAFETY: the caller's promise.
            let (start, is_whole) = unsafe { text::start(text, MOST_BYTES) };
            return format!(
                "{:?}{}",
                String::from_utf8_lossy(&start),
                if is_whole { "" } else { "..." }
            );
        }
        // SAFETY: the caller's promise. A vector takes any write.
        _ = unsafe { print::line(&mut bytes, &self.shapes, &self.names, value) };
        String::from_utf8_lossy(&bytes).trim_end().into()
    }

    /// Those of an instance, in the order in which it got them.
    ///
    /// # Safety
    ///
    /// `value` is live.
    pub unsafe fn fields(&self, value: Value) -> Vec<(String, Value)> {
        let Some(instance) = value.as_object::<Instance>() else {
            return Vec::new();
        };
        let field = |(slot, name)| {
            // SAFETY: it is live, and has a value for each field of its shape.
            let value = unsafe { *(*instance).fields.add(slot) };
            (self.spelling(name).to_owned(), value)
        };
        // SAFETY: the same.
        let names = self.shapes.field_names(unsafe { (*instance).shape });
        names.into_iter().enumerate().map(field).collect()
    }
}
