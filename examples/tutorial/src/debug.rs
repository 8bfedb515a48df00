use std::collections::HashMap;

use vm_core::debug::{Language, Scopes};
use vm_core::{BacktraceFrame, FunctionIndex, HostContext, Local};

use crate::machine::{Mini, Value};

/// The variables of each function.
#[derive(Default)]
pub struct Names(pub HashMap<FunctionIndex, Vec<(String, Local)>>);

impl Language<Mini> for Names {
    type Value = Value;

    fn scopes(&self, cx: &HostContext<Mini>, call: &BacktraceFrame, level: usize) -> Scopes<Value> {
        let read = |(name, local): &(String, Local)| {
            Some((name.clone(), cx.local(None, level, *local).ok()?))
        };
        vec![(
            "Locals",
            self.0[&call.index()].iter().filter_map(read).collect(),
        )]
    }

    fn show(&self, _: &HostContext<Mini>, value: &Value) -> String {
        value.to_string()
    }
}
