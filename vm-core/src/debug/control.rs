//! Decides where the guest stops, and serves the editor while it runs or stands.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use std::process;

use dapts::{
    Request, StoppedEvent, StoppedEventReason, TerminatedEvent, Thread, ThreadsResponse, event,
    request,
};
use serde_json::{Value, json};

use super::breakpoints::{Breakpoints, real_path};
use super::connection::{Connection, announce, answer, respond};
use super::inspection::Inspection;
use super::language::Language;
use crate::runtime::Occasion;
use crate::{Entry, HostContext, Machine, Word};

/// The editor sees one thread, whose call stack runs through the fibers.
const THREAD: u64 = 1;

type Depth = (usize, usize);

/// Where to stop, besides at breakpoints.
#[derive(Clone)]
pub enum Goal {
    Nowhere,
    Anywhere(StoppedEventReason),
    /// A new line, or a caller.
    Into(Depth),
    /// A new line of this call, or a caller.
    Over(Depth),
    Out(Depth),
}

/// What a session knows of its editor, whatever the machine.
pub struct Editor {
    pub connection: Connection,
    pub breakpoints: Breakpoints,
    pub goal: Goal,
    /// With this, nothing stops the guest.
    pub only_runs: bool,
}

impl Editor {
    /// Serves a request that needs no guest, and refuses any other.
    pub fn serve(&mut self, request: &Request) {
        match &*request.command {
            "setBreakpoints" => {
                answer::<request::SetBreakpoints>(request, |it| self.breakpoints.set(it))
            }
            "setExceptionBreakpoints" | "configurationDone" => respond(request, Ok(Value::Null)),
            "threads" => {
                let threads = vec![Thread {
                    id: THREAD,
                    name: "main".into(),
                }];
                respond(request, Ok(json!(ThreadsResponse { threads })));
            }
            "pause" => {
                self.goal = Goal::Anywhere(StoppedEventReason::Pause);
                respond(request, Ok(Value::Null));
            }
            "disconnect" | "terminate" => {
                // The end of the input stands for one that has no number.
                if request.seq != 0 {
                    respond(request, Ok(Value::Null));
                }
                if request.command == "terminate" {
                    announce::<event::Terminated>(TerminatedEvent::default());
                }
                process::exit(0)
            }
            "stackTrace" | "scopes" | "variables" | "evaluate" | "continue" | "next" | "stepIn"
            | "stepOut" => respond(request, Err("the program has not stopped".into())),
            other => respond(request, Err(format!("`{other}` is not supported here"))),
        }
    }
}

/// The last instruction that was seen.
#[derive(Clone, Copy)]
struct Seen {
    call: (Depth, Entry),
    position: u32,
    /// That of the last one with a line, unless there has been a jump back since.
    line: Option<u32>,
}

pub struct Controller<M, L> {
    language: L,
    program: PathBuf,
    /// For each function, its breakpoints' ids and lines.
    breakpoints: HashMap<u64, Vec<(u64, u32)>>,
    real_paths: HashMap<PathBuf, PathBuf>,
    /// The functions that were running when the step began.
    stepped: HashSet<u64>,
    last: Option<Seen>,
    machine: PhantomData<fn() -> M>,
}

impl<M: Machine, L: Language<M>> Controller<M, L> {
    pub fn new(language: L, program: &Path) -> Self {
        Self {
            language,
            program: program.into(),
            breakpoints: HashMap::new(),
            real_paths: HashMap::new(),
            stepped: HashSet::new(),
            last: None,
            machine: PhantomData,
        }
    }

    fn file_and_lines(
        &mut self,
        cx: &HostContext<'_, M>,
        function: Entry,
    ) -> Option<(&PathBuf, BTreeSet<u32>)> {
        let path = self.language.source(cx, function, &self.program)?;
        let lines = cx.instructions(function).iter();
        let lines = lines.filter_map(|it| self.language.line(cx, function, it.source_offset));
        Some((
            self.real_paths
                .entry(path)
                .or_insert_with_key(|path| real_path(path)),
            lines.collect(),
        ))
    }

    fn breakpoints_of(
        &mut self,
        cx: &HostContext<'_, M>,
        editor: &Editor,
        function: Entry,
    ) -> &[(u64, u32)] {
        if !self.breakpoints.contains_key(&function.to_bits()) {
            let own = self.file_and_lines(cx, function).map(|(path, lines)| {
                let in_file = editor.breakpoints.in_file(path).iter().copied();
                in_file.filter(|(_, line)| lines.contains(line)).collect()
            });
            self.breakpoints
                .insert(function.to_bits(), own.unwrap_or_default());
        }
        &self.breakpoints[&function.to_bits()]
    }

    /// Takes in breakpoints that the editor has changed.
    pub fn settle_breakpoints(&mut self, cx: &HostContext<'_, M>, editor: &mut Editor) {
        self.breakpoints.clear();
        if self.language.is_loaded_ahead() {
            let mut all = HashMap::<_, BTreeSet<_>>::new();
            for function in cx.loaded_functions() {
                if let Some((path, lines)) = self.file_and_lines(cx, function) {
                    all.entry(path.clone()).or_default().extend(lines);
                }
            }
            editor.breakpoints.settle(&all);
        }
    }

    fn divert(&mut self, cx: &mut HostContext<'_, M>, editor: &Editor, function: Entry) {
        let is_stepped = match editor.goal {
            Goal::Nowhere => false,
            Goal::Anywhere(_) | Goal::Into(_) => true,
            Goal::Over(_) | Goal::Out(_) => self.stepped.contains(&function.to_bits()),
        };
        let is_needed = is_stepped || !self.breakpoints_of(cx, editor, function).is_empty();
        cx.divert(function, is_needed && !editor.only_runs);
    }

    pub fn divert_all(&mut self, cx: &mut HostContext<'_, M>, editor: &Editor) {
        (cx.loaded_functions().into_iter()).for_each(|function| self.divert(cx, editor, function));
    }

    pub fn on(
        &mut self,
        cx: &mut HostContext<'_, M>,
        editor: &mut Editor,
        occasion: Occasion,
        loaded: &[Entry],
    ) {
        for &function in loaded {
            self.breakpoints.remove(&function.to_bits());
            self.divert(cx, editor, function);
        }
        match occasion {
            Occasion::Attention => {
                while let Some(request) = editor.connection.waiting() {
                    editor.serve(&request);
                    if request.command == "setBreakpoints" {
                        self.settle_breakpoints(cx, editor);
                    }
                }
                self.divert_all(cx, editor);
            }
            Occasion::Instruction(function, position) => {
                if let Some(stop) = self.reason_to_stop(cx, editor, function, position) {
                    announce::<event::Stopped>(stop);
                    editor.goal = self.serve_stopped(cx, editor);
                    self.stepped = cx
                        .running_calls()
                        .iter()
                        .map(|call| call.place.entry().to_bits())
                        .collect();
                    self.divert_all(cx, editor);
                }
            }
        }
    }

    /// The instruction's line, and whether control has just come to that.
    fn arrive(
        &mut self,
        cx: &HostContext<'_, M>,
        call: (Depth, Entry),
        position: u32,
    ) -> Option<(u32, bool)> {
        let (function, instructions) = (call.1, &cx.instructions(call.1)[..=position as usize]);
        let mut lines = instructions
            .iter()
            .rev()
            .map(|it| self.language.line(cx, function, it.source_offset));
        let line = lines.next().flatten();
        let earlier = match self.last.filter(|last| last.call == call) {
            Some(last) => last.line.filter(|_| last.position < position),
            // A callee has returned.
            None => lines.flatten().next(),
        };
        self.last = Some(Seen {
            call,
            position,
            line: line.or(earlier),
        });
        line.map(|line| (line, earlier != Some(line)))
    }

    fn reason_to_stop(
        &mut self,
        cx: &HostContext<'_, M>,
        editor: &Editor,
        function: Entry,
        position: u32,
    ) -> Option<StoppedEvent> {
        let depth = cx.depth();
        let (line, is_new) = self
            .arrive(cx, (depth, function), position)
            .filter(|_| !editor.only_runs)?;
        let hits = self
            .breakpoints_of(cx, editor, function)
            .iter()
            .filter(|it| is_new && it.1 == line);
        let hits: Vec<_> = hits.map(|(id, _)| *id).collect();
        let reason = match editor.goal {
            _ if !hits.is_empty() => StoppedEventReason::Breakpoint,
            Goal::Anywhere(ref reason) => reason.clone(),
            Goal::Into(start) if is_new || depth < start => StoppedEventReason::Step,
            Goal::Over(start) if is_new && depth == start || depth < start => {
                StoppedEventReason::Step
            }
            Goal::Out(start) if depth < start => StoppedEventReason::Step,
            _ => return None,
        };
        Some(StoppedEvent {
            reason,
            thread_id: Some(THREAD),
            all_threads_stopped: Some(true),
            hit_breakpoint_ids: Some(hits),
            ..Default::default()
        })
    }

    fn serve_stopped(&mut self, cx: &mut HostContext<'_, M>, editor: &mut Editor) -> Goal {
        let (depth, mut inspection) = (cx.depth(), Inspection::new(cx.running_calls()));
        loop {
            let (request, language) = (editor.connection.next(), &self.language);
            let goal = match &*request.command {
                "continue" => Goal::Nowhere,
                "stepIn" => Goal::Into(depth),
                "next" => Goal::Over(depth),
                "stepOut" => Goal::Out(depth),
                other => {
                    let mut view = inspection.with(cx, language);
                    match other {
                        "stackTrace" => answer::<request::StackTrace>(&request, |it| {
                            Ok(view.stack_trace(it, &self.program, &editor.breakpoints))
                        }),
                        "scopes" => {
                            answer::<request::Scopes>(&request, |it| view.scopes(it.frame_id))
                        }
                        "variables" => {
                            answer::<request::Variables>(&request, |it| view.variables(it))
                        }
                        "evaluate" => answer::<request::Evaluate>(&request, |it| view.evaluate(it)),
                        _ => editor.serve(&request),
                    }
                    if other == "setBreakpoints" {
                        self.settle_breakpoints(cx, editor);
                    }
                    continue;
                }
            };
            respond(&request, Ok(json!({ "allThreadsContinued": true })));
            return goal;
        }
    }
}
