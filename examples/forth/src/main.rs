//! A small Forth, on a machine that is generated from `opcodes.toml`.

mod compiler;
mod interpreter;
mod machine;
mod words;

use std::error::Error;
use std::fs::File;
use std::io::{self, BufRead, BufReader, IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use vm_core::Config;

use crate::interpreter::Interpreter;

const USAGE: &str = "usage: forth [--engine NAME] [--stats] [--trace] [FILE]";
const BACKTRACE_DEPTH: usize = 16;

#[derive(Default)]
struct Options {
    config: Config,
    stats: bool,
    file: Option<PathBuf>,
}

fn options() -> Result<Options, Box<dyn Error>> {
    let mut options = Options::default();
    let mut arguments = std::env::args_os().skip(1);
    while let Some(argument) = arguments.next() {
        match &*argument.to_string_lossy() {
            "--engine" => {
                let name = arguments.next().ok_or("`--engine` needs a name")?;
                options.config = options.config.engine(name.to_string_lossy().parse()?);
            }
            "--trace" => options.config = options.config.trace(true),
            "--stats" => options.stats = true,
            other if other.starts_with('-') || options.file.is_some() => {
                return Err(format!("unexpected argument `{other}`").into());
            }
            _ => options.file = Some(PathBuf::from(&argument)),
        }
    }
    Ok(options)
}

/// A line ends in LF, CRLF or CR.
fn lines(input: impl BufRead) -> impl Iterator<Item = io::Result<String>> {
    input.split(b'\n').flat_map(|bytes| match bytes {
        Ok(bytes) => {
            let text = String::from_utf8_lossy(bytes.strip_suffix(b"\r").unwrap_or(&bytes));
            text.split('\r').map(|line| Ok(line.to_owned())).collect()
        }
        Err(error) => vec![Err(error)],
    })
}

/// Gives whether the program had no error. A file stops at its first; standard input goes on.
fn run(options: Options) -> Result<bool, Box<dyn Error>> {
    let (name, input): (_, Box<dyn BufRead>) = match &options.file {
        Some(path) => {
            let name = path.display().to_string();
            let file = File::open(path).map_err(|error| format!("{name}: {error}"))?;
            (name, Box::new(BufReader::new(file)))
        }
        None => ("stdin".into(), Box::new(io::stdin().lock())),
    };
    let is_interactive = options.file.is_none() && io::stdin().is_terminal();
    let config = options.config.backtrace_depth(BACKTRACE_DEPTH);
    let mut forth = Interpreter::new(&config, Box::new(io::stdout()))?;

    let mut is_clean = true;
    let mut report = |line: u32, error: vm_core::Error| {
        is_clean = false;
        eprintln!("{name}:{line}: {error}");
        for frame in error.backtrace().map_or(&[][..], |trace| trace.frames()) {
            eprintln!("  in {}, line {}", frame.function(), frame.source_offset());
        }
    };
    let mut line = 0;
    for text in lines(input) {
        line += 1;
        let text = text.map_err(|error| format!("{name}:{line}: {error}"))?;
        let outcome = forth.interpret(line, text.trim_start_matches('\u{feff}'));
        if is_interactive {
            println!("{}", if outcome.is_ok() { " ok" } else { "" });
        }
        io::stdout().flush()?;
        if let Err(error) = outcome {
            report(line, error);
            if options.file.is_some() {
                break;
            }
        }
    }
    if let Err(error) = forth.finish() {
        report(line, error);
    }
    if options.stats {
        eprintln!("{}", forth.vm.stats());
    }
    Ok(is_clean)
}

fn main() -> ExitCode {
    match options().map(run) {
        Ok(Ok(true)) => ExitCode::SUCCESS,
        Ok(Ok(false)) => ExitCode::FAILURE,
        Ok(Err(error)) => {
            eprintln!("forth: {error}");
            ExitCode::FAILURE
        }
        Err(error) => {
            eprintln!("forth: {error}\n{USAGE}");
            ExitCode::from(2)
        }
    }
}
