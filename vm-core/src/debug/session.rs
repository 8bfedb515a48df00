//! One editor's run of one program.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{env, fmt, fs};

use dapts::{
    Capabilities, ExitedEvent, OutputEventCategory, StoppedEventReason, TerminatedEvent, event,
    request,
};
use serde_json::{Value, json};

use super::breakpoints::Breakpoints;
use super::connection::{Connection, Output, announce, answer, respond};
use super::control::{Controller, Editor, Goal};
use super::language::Language;
use crate::{Config, Error, HostContext, Machine};

/// An editor that has asked for a program to be run. It has standard input and output to itself.
///
/// Its `launch` request has `program`, and may have `args`, `cwd`, `stopOnEntry` and `noDebug`.
pub struct Session {
    editor: Arc<Mutex<Editor>>,
    program: PathBuf,
    arguments: Vec<String>,
}

fn lock(editor: &Mutex<Editor>) -> MutexGuard<'_, Editor> {
    editor.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Gives the program and its arguments.
fn launch(request: &Value, editor: &mut Editor) -> Result<(PathBuf, Vec<String>), String> {
    let program = request["program"]
        .as_str()
        .ok_or("`program` must name a file")?;
    let arguments = serde_json::from_value::<Option<_>>(request["args"].clone());
    let arguments = arguments.map_err(|_| "`args` must be a list of strings")?;
    if let Some(folder) = request["cwd"].as_str() {
        env::set_current_dir(folder).map_err(|error| format!("{folder}: {error}"))?;
    }
    fs::File::open(program).map_err(|error| format!("{program}: {error}"))?;
    editor.only_runs = request["noDebug"] == true;
    if request["stopOnEntry"] == true {
        editor.goal = Goal::Anywhere(StoppedEventReason::Entry);
    }
    Ok((program.into(), arguments.unwrap_or_default()))
}

impl Session {
    /// Serves the editor until it has launched a program and set its breakpoints.
    ///
    /// # Errors
    ///
    /// If there is no thread to read requests with.
    pub fn accept() -> io::Result<Self> {
        let mut editor = Editor {
            connection: Connection::open()?,
            breakpoints: Breakpoints::new(),
            goal: Goal::Nowhere,
            only_runs: false,
        };
        let (mut launched, mut is_configured) = (None, false);
        loop {
            if let Some((program, arguments)) = launched.take_if(|_| is_configured) {
                return Ok(Self {
                    editor: Arc::new(editor.into()),
                    program,
                    arguments,
                });
            }
            let request = editor.connection.next();
            is_configured |= request.command == "configurationDone";
            match &*request.command {
                "initialize" => {
                    editor.breakpoints.first_line =
                        (request.arguments["linesStartAt1"] != false).into();
                    let capabilities = Capabilities {
                        supports_configuration_done_request: Some(true),
                        supports_delayed_stack_trace_loading: Some(true),
                        supports_evaluate_for_hovers: Some(true),
                        supports_terminate_request: Some(true),
                        ..Default::default()
                    };
                    respond(&request, Ok(json!(capabilities)));
                    announce::<event::Initialized>(None);
                }
                "launch" => {
                    answer::<request::Launch>(&request, |it| {
                        launch(&it.raw, &mut editor).map(|it| launched = Some(it))
                    });
                }
                _ => editor.serve(&request),
            }
        }
    }

    /// The file to run.
    pub fn program(&self) -> &Path {
        &self.program
    }

    /// The program's arguments.
    pub fn arguments(&self) -> &[String] {
        &self.arguments
    }

    /// `config`, with what a debugger needs.
    pub fn config(&self, config: Config) -> Config {
        config.debuggable(true).interruptible(true).resumable(true)
    }

    /// What stands for the guest's standard output.
    pub fn output(&self) -> Output {
        Output::new(OutputEventCategory::Stdout)
    }

    /// What stands for its standard error.
    pub fn errors(&self) -> Output {
        Output::new(OutputEventCategory::Stderr)
    }

    /// Lets the editor stop and examine all that a Vm runs from now on.
    ///
    /// # Errors
    ///
    /// If the table is not `debuggable`, or the Vm was not made with [`config`](Self::config).
    pub fn attach<M: Machine>(
        &self,
        vm: &mut HostContext<'_, M>,
        language: impl Language<M>,
    ) -> Result<(), Error> {
        let (shared, mut controller) = (
            Arc::clone(&self.editor),
            Controller::new(language, &self.program),
        );
        let editor = &mut *lock(&self.editor);
        controller.settle_breakpoints(vm, editor);
        let attention = vm.attach_debugger(move |cx, occasion, loaded| {
            controller.on(cx, &mut lock(&shared), occasion, loaded)
        })?;
        // That diverts what needs it, before the first instruction.
        editor
            .connection
            .attention
            .get_or_init(|| attention)
            .demand();
        Ok(())
    }

    /// Tells the editor how the program has ended, and serves it until it goes away. The process then exits.
    pub fn finish(self, status: i32, error: Option<&dyn fmt::Display>) -> ! {
        _ = error.map(|error| self.errors().write_all(format!("{error}\n").as_bytes()));
        announce::<event::Exited>(ExitedEvent {
            exit_code: u64::from(status as u32),
        });
        announce::<event::Terminated>(TerminatedEvent::default());
        let editor = &mut *lock(&self.editor);
        loop {
            editor.serve(&editor.connection.next());
        }
    }
}
