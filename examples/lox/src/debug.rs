//! Lox for an editor's debugger.

use vm_core::debug::{Language, Scopes, Variables};
use vm_core::{BacktraceFrame, HostContext};

use crate::compiler::Names;
use crate::machine::Lox;
use crate::runtime::object::{Closure, Upvalue, after};
use crate::runtime::value::Value;

/// For each function of the one program that runs.
pub struct Debugger(pub Vec<Names>);

fn contents(home: Value) -> Value {
    // SAFETY: a frame reaches it.
    home.as_object::<Upvalue>()
        .map_or(home, |upvalue| unsafe { (*upvalue).value })
}

impl Language<Lox> for Debugger {
    type Value = Value;

    fn scopes(
        &self,
        cx: &HostContext<'_, Lox>,
        call: &BacktraceFrame,
        level: usize,
    ) -> Scopes<Value> {
        let names = &self.0[call.index().index() as usize];
        let visible = names
            .locals
            .iter()
            .filter(|local| local.lines.contains(&call.source_offset()));
        let locals = visible.filter_map(|it| {
            Some((
                it.name.clone(),
                contents(cx.local(None, level, it.local).ok()?),
            ))
        });
        let closure = cx
            .env::<Value>(None, level)
            .ok()
            .and_then(Value::as_object::<Closure>);
        let captures = closure.into_iter().flat_map(|closure| {
            // SAFETY: the running closure is live, and has a value for each of its function's captures.
            let value = move |index| unsafe { *after::<_, Value>(closure).add(index) };
            names
                .captures
                .iter()
                .enumerate()
                .map(move |(index, name)| (name.clone(), contents(value(index))))
        });
        vec![
            ("Locals", locals.collect()),
            ("Closure", captures.collect()),
            ("Globals", cx.host().defined_globals()),
        ]
    }

    fn show(&self, cx: &HostContext<'_, Lox>, value: &Value) -> String {
        // SAFETY: a frame or a global reaches it.
        unsafe { cx.host().describe(*value) }
    }

    fn parts(&self, cx: &HostContext<'_, Lox>, value: &Value, most: usize) -> Variables<Value> {
        // SAFETY: as in `show`.
        let mut fields = unsafe { cx.host().fields(*value) };
        fields.truncate(most);
        fields
    }
}
