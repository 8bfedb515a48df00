//! The `lox` command.

use std::io::{self, BufRead, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{fmt, fs};

use clap::Parser;
use lox::{DEFAULT_HEAP_LIMIT, Lox, Options, Session};
use vm_core::{Config, Engine, ErrorKind, Profile};

/// Runs a Lox program or, with no file, each line of standard input.
#[derive(Parser)]
#[command(name = "lox", version)]
struct Arguments {
    file: Option<PathBuf>,
    /// switch, token, direct, template, subroutine, inline, jit or tiered [default: tiered]
    #[arg(long)]
    engine: Option<Engine>,
    /// Collect garbage at every allocation
    #[arg(long)]
    gc_stress: bool,
    /// Poison dead slots and walk the roots at every safepoint
    #[arg(long)]
    checking: bool,
    /// Stop with an error after about this many instructions
    #[arg(long, value_name = "N")]
    fuel: Option<u64>,
    /// Stop with an error when objects, strings and shapes need more than this, such as 64M
    #[arg(long, value_name = "BYTES", value_parser = bytes, default_value_t = DEFAULT_HEAP_LIMIT)]
    max_heap: usize,
    /// Calls before `tiered` compiles a function; a loop takes ten times as many turns
    #[arg(long, value_name = "N")]
    jit_threshold: Option<u32>,
    /// Calls and turns that compiled code records before `tiered` compiles it for the paths that it took
    #[arg(long, value_name = "N")]
    speculate_after: Option<u32>,
    /// Make `tiered` compile a function only once, with every path
    #[arg(long)]
    no_speculation: bool,
    /// Leave speculative code at random too
    #[arg(long)]
    stress_exits: bool,
    /// Like --stats, and list the checks that speculative code has failed
    #[arg(long)]
    report_exits: bool,
    /// Give every instruction a dispatch of its own
    #[arg(long)]
    no_fold: bool,
    /// Use no superinstructions
    #[arg(long)]
    no_superinstructions: bool,
    /// Print statistics on standard error
    #[arg(long)]
    stats: bool,
    /// Like --stats, and count dispatches too, which is slower
    #[arg(long)]
    count_dispatches: bool,
    /// Print each instruction and its stack on standard error
    #[arg(long)]
    trace: bool,
    /// Name generated code for `perf`
    #[arg(long)]
    perf_map: bool,
    /// Add counts of opcodes and their successors to this file; it runs on `switch`
    #[arg(long, value_name = "PATH")]
    profile: Option<PathBuf>,
    /// Print the bytecode instead of running it
    #[arg(long, requires = "file")]
    disasm: bool,
    /// With --disasm, print the machine code too
    #[arg(long, requires = "disasm")]
    native: bool,
    /// Serve an editor's debugger on standard input and output; it names the program
    #[arg(long, conflicts_with_all = ["file", "trace", "profile"])]
    dap: bool,
    /// Describe an opcode of the table
    #[arg(long, value_name = "OPCODE", exclusive = true)]
    explain: Option<String>,
}

impl Arguments {
    fn options(&self) -> Options {
        let mut config = Config::new()
            .checking(self.checking)
            .speculation(!self.no_speculation)
            .stress_exits(self.stress_exits)
            .report_exits(self.report_exits)
            .fold(!self.no_fold)
            .superinstructions(!self.no_superinstructions)
            .count_dispatches(self.count_dispatches)
            .trace(self.trace)
            .perf_map(self.perf_map)
            .profile(self.profile.is_some());
        if let Some(engine) = self
            .engine
            .or(self.profile.as_ref().map(|_| Engine::Switch))
        {
            config = config.engine(engine);
        }
        if let Some(fuel) = self.fuel {
            config = config.fuel(fuel);
        }
        if let Some(count) = self.speculate_after {
            config = config.speculate_after(count);
        }
        if let Some(threshold) = self.jit_threshold {
            config = config.jit_threshold(threshold);
        }
        let gc_stress = self.gc_stress;
        Options { config, gc_stress }
    }
}

/// A number, which K, M or G multiplies by a power of 1024.
fn bytes(text: &str) -> Result<usize, &'static str> {
    let units = [
        ("", 0),
        ("K", 10),
        ("KiB", 10),
        ("M", 20),
        ("MiB", 20),
        ("G", 30),
        ("GiB", 30),
    ];
    let in_unit = |(unit, shift): (&str, u32)| {
        text.strip_suffix(unit)?
            .parse::<usize>()
            .ok()?
            .checked_mul(1 << shift)
    };
    let size = units.into_iter().find_map(in_unit);
    size.ok_or("expected a number of bytes, such as 65536, 64K, 16M or 1G")
}

/// What to say on standard error, and the status to exit with.
struct Failure(String, u8);

impl Failure {
    fn usage(error: impl fmt::Display) -> Self {
        Self(error.to_string(), 2)
    }

    /// Only a lack of memory is not the fault of the flags.
    fn starting(error: lox::Error) -> Self {
        match &error {
            lox::Error::Machine(cause) if cause.kind() == ErrorKind::Limit => error.into(),
            _ => Self::usage(error),
        }
    }

    fn file(verb: &str, path: &Path, error: io::Error) -> Self {
        Self(format!("Could not {verb} file {path:?}: {error}."), 74)
    }
}

impl From<lox::Error> for Failure {
    fn from(error: lox::Error) -> Self {
        Self(error.to_string(), error.exit_code())
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self(
            format!("Could not read input or write output: {error}."),
            74,
        )
    }
}

fn main() -> ExitCode {
    match run(&Arguments::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(Failure(message, status)) => {
            report(message);
            ExitCode::from(status)
        }
    }
}

fn run(arguments: &Arguments) -> Result<(), Failure> {
    if let Some(opcode) = &arguments.explain {
        return show(&vm_core::explain::<Lox>(opcode).map_err(Failure::usage)?);
    }
    if arguments.dap {
        let editor = vm_core::debug::Session::accept()?;
        let outcome = read(editor.program()).and_then(|source| {
            Ok(Session::debug(
                &arguments.options(),
                arguments.max_heap,
                &source,
                &editor,
            )?)
        });
        match outcome {
            Ok(()) => editor.finish(0, None),
            Err(Failure(message, status)) => editor.finish(status.into(), Some(&message)),
        }
    }
    let output: Box<dyn Write> = match io::stdout().lock() {
        stdout if stdout.is_terminal() || arguments.trace => Box::new(stdout),
        stdout => Box::new(BufWriter::new(stdout)),
    };
    let mut session = Session::new(&arguments.options(), output).map_err(Failure::starting)?;
    session.set_heap_limit(arguments.max_heap);
    let outcome = match &arguments.file {
        Some(path) => run_file(&mut session, path, arguments),
        None => repl(&mut session),
    };
    if arguments.stats || arguments.count_dispatches || arguments.report_exits {
        let stats = session.vm().stats();
        report(format_args!(
            "{stats}\ncollections: {}",
            session.collections()
        ));
    }
    if let (Some(path), Some(profile)) = (&arguments.profile, session.vm().profile()) {
        add_profile(path, profile).map_err(|error| Failure::file("update", path, error))?;
    }
    outcome
}

fn add_profile(path: &Path, mut profile: Profile) -> io::Result<()> {
    if path.exists() {
        let earlier = fs::read_to_string(path)?.parse();
        earlier
            .and_then(|earlier| profile.merge(&earlier))
            .map_err(io::Error::other)?;
    }
    fs::write(path, profile.to_string())
}

fn read(path: &Path) -> Result<String, Failure> {
    let source = fs::read(path).map_err(|error| Failure::file("open", path, error))?;
    Ok(String::from_utf8_lossy(&source).into())
}

fn run_file(session: &mut Session, path: &Path, arguments: &Arguments) -> Result<(), Failure> {
    let script = session.compile(&read(path)?)?;
    if arguments.native {
        show(&session.disassemble_native(&script)?)
    } else if arguments.disasm {
        show(&script.disassemble()?)
    } else {
        Ok(session.execute(&script)?)
    }
}

fn repl(session: &mut Session) -> Result<(), Failure> {
    show("> ")?;
    for text in io::stdin().lock().split(b'\n') {
        let text = text?;
        let text = String::from_utf8_lossy(&text);
        // A carriage return ends a line too.
        for line in text.strip_suffix('\r').unwrap_or(&text).split('\r') {
            if let Err(error) = session.run(line) {
                report(error);
            }
            show("> ")?;
        }
    }
    show("\n")
}

fn show(text: &str) -> Result<(), Failure> {
    let mut stdout = io::stdout();
    stdout.write_all(text.as_bytes())?;
    Ok(stdout.flush()?)
}

fn report(message: impl fmt::Display) {
    // There is nowhere else to say that standard error is closed.
    let _ = writeln!(io::stderr(), "{message}");
}
