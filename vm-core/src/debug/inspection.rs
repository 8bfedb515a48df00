//! The call stack and the variables of a guest that has stopped.

use std::path::Path;

use dapts::{
    EvaluateArguments, EvaluateResponse, Scope, ScopesResponse, Source, StackFrame,
    StackTraceArguments, StackTraceResponse, Variable, VariablesArguments, VariablesResponse,
};

use super::breakpoints::Breakpoints;
use super::language::{Language, Scopes, Variables};
use crate::runtime::RunningCall;
use crate::{HostContext, Machine};

/// The most calls, and parts of one value, that an editor gets unless it asks for a range.
const MOST_SHOWN: usize = 10_000;

/// What the editor can open. It knows each by its position, from 1.
enum Container<V> {
    Scope(Vec<(String, usize)>),
    Value(V),
}

/// What the editor has been shown since the guest stopped.
pub struct Inspection<V> {
    /// A frame's id is its position here, from 1.
    calls: Vec<RunningCall>,
    containers: Vec<Container<V>>,
}

impl<V> Inspection<V> {
    pub fn new(calls: Vec<RunningCall>) -> Self {
        Self {
            calls,
            containers: Vec::new(),
        }
    }

    pub fn with<'a, 'c, M: Machine, L: Language<M, Value = V>>(
        &'a mut self,
        cx: &'a HostContext<'c, M>,
        language: &'a L,
    ) -> View<'a, 'c, M, L> {
        View {
            cx,
            language,
            calls: &self.calls,
            containers: &mut self.containers,
        }
    }
}

pub struct View<'a, 'c, M: Machine, L: Language<M>> {
    cx: &'a HostContext<'c, M>,
    language: &'a L,
    calls: &'a [RunningCall],
    containers: &'a mut Vec<Container<L::Value>>,
}

impl<M: Machine, L: Language<M>> View<'_, '_, M, L> {
    pub fn stack_trace(
        &mut self,
        arguments: StackTraceArguments,
        program: &Path,
        lines: &Breakpoints,
    ) -> StackTraceResponse {
        let (cx, language) = (self.cx, self.language);
        let mut frames = (1..)
            .zip(self.calls)
            .filter_map(|(id, call)| {
                let name = cx.viewing(call, |cx| language.name(cx, &call.place, call.level))?;
                let function = call.place.entry();
                let line = language.line(cx, function, call.place.source_offset());
                let source = language.source(cx, function, program).map(|path| Source {
                    name: path.file_name().map(|name| name.to_string_lossy().into()),
                    path: Some(
                        std::path::absolute(&path)
                            .unwrap_or(path)
                            .to_string_lossy()
                            .into(),
                    ),
                    ..Default::default()
                });
                Some(StackFrame {
                    id,
                    name,
                    line: line.map_or(0, |line| lines.for_editor(line)),
                    column: source.is_some().into(),
                    source,
                    can_restart: None,
                    end_column: None,
                    end_line: None,
                    instruction_pointer_reference: None,
                    module_id: None,
                    presentation_hint: None,
                })
            })
            .skip(arguments.start_frame.unwrap_or(0) as usize);
        let wanted = arguments
            .levels
            .filter(|&levels| levels != 0)
            .map_or(MOST_SHOWN, |levels| levels as usize);
        let stack_frames: Vec<_> = frames.by_ref().take(wanted).collect();
        // An editor goes on asking until it has this many, or gets fewer than it asked for.
        let more = if frames.next().is_some() {
            wanted as u64
        } else {
            0
        };
        let seen = arguments
            .start_frame
            .unwrap_or(0)
            .saturating_add(stack_frames.len() as u64);
        StackTraceResponse {
            stack_frames,
            total_frames: Some(seen.saturating_add(more)),
        }
    }

    fn scopes_of(&mut self, frame: u64) -> Result<Scopes<L::Value>, String> {
        let call = self
            .calls
            .get((frame as usize).wrapping_sub(1))
            .ok_or("there is no such frame")?;
        let mut scopes = self
            .cx
            .viewing(call, |cx| self.language.scopes(cx, &call.place, call.level));
        for (_, variables) in &mut scopes {
            let mut seen = hashbrown::HashSet::new();
            variables.reverse();
            variables.retain(|(name, _)| seen.insert(name.clone()));
            variables.reverse();
        }
        Ok(scopes)
    }

    fn keep(&mut self, container: Container<L::Value>) -> usize {
        self.containers.push(container);
        self.containers.len()
    }

    fn keep_all(
        &mut self,
        variables: impl Iterator<Item = (String, L::Value)>,
    ) -> Vec<(String, usize)> {
        variables
            .map(|(name, value)| (name, self.keep(Container::Value(value))))
            .collect()
    }

    pub fn scopes(&mut self, frame: u64) -> Result<ScopesResponse, String> {
        let scopes = self.scopes_of(frame)?.into_iter().map(|(name, variables)| {
            let variables = self.keep_all(variables.into_iter());
            Scope {
                name: name.into(),
                variables_reference: self.keep(Container::Scope(variables)) as u32,
                expensive: false,
                column: None,
                end_column: None,
                end_line: None,
                indexed_variables: None,
                line: None,
                named_variables: None,
                presentation_hint: None,
                source: None,
            }
        });
        Ok(ScopesResponse {
            scopes: scopes.collect(),
        })
    }

    /// A kept value's text, and its reference if it has parts.
    fn describe(&self, reference: usize) -> (String, u32) {
        let Container::Value(value) = &self.containers[reference - 1] else {
            unreachable!("a variable is no scope")
        };
        let has_parts = !self.language.parts(self.cx, value, 1).is_empty();
        (
            self.language.show(self.cx, value),
            if has_parts { reference as u32 } else { 0 },
        )
    }

    pub fn variables(
        &mut self,
        arguments: VariablesArguments,
    ) -> Result<VariablesResponse, String> {
        let start = arguments.start.unwrap_or(0) as usize;
        let count = arguments
            .count
            .filter(|&count| count != 0)
            .map_or(MOST_SHOWN, |count| count as usize);
        let container = self
            .containers
            .get((arguments.variables_reference as usize).wrapping_sub(1));
        let kept = match container.ok_or("there is no such variable")? {
            Container::Scope(variables) => {
                variables.iter().skip(start).take(count).cloned().collect()
            }
            Container::Value(value) => {
                let parts = self
                    .language
                    .parts(self.cx, value, start.saturating_add(count));
                self.keep_all(parts.into_iter().skip(start))
            }
        };
        let variables = kept.into_iter().map(|(name, reference)| {
            let (value, variables_reference) = self.describe(reference);
            Variable {
                name,
                value,
                variables_reference,
                declaration_location_reference: None,
                evaluate_name: None,
                indexed_variables: None,
                memory_reference: None,
                named_variables: None,
                presentation_hint: None,
                ty: None,
                value_location_reference: None,
            }
        });
        Ok(VariablesResponse {
            variables: variables.collect(),
        })
    }

    /// An expression is a variable's name, and then those of any parts, with dots between them.
    pub fn evaluate(&mut self, arguments: EvaluateArguments) -> Result<EvaluateResponse, String> {
        let scopes = self.scopes_of(arguments.frame_id.unwrap_or(1))?;
        let mut names = arguments.expression.trim().split('.');
        let find = |variables: Variables<L::Value>, wanted: &str| {
            let found = variables.into_iter().find(|(name, _)| name == wanted);
            found
                .map(|(_, value)| value)
                .ok_or_else(|| format!("there is no variable or part `{wanted}`"))
        };
        let visible = scopes
            .into_iter()
            .flat_map(|(_, variables)| variables)
            .collect();
        let first = find(visible, names.next().unwrap_or_default())?;
        let value = names.try_fold(first, |value, name| {
            find(self.language.parts(self.cx, &value, usize::MAX), name)
        })?;
        let reference = self.keep(Container::Value(value));
        let (result, variables_reference) = self.describe(reference);
        Ok(EvaluateResponse {
            result,
            variables_reference,
            ..Default::default()
        })
    }
}
