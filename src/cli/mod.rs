//! The subcommands.

mod heap;
mod input;
mod options;
mod profile;
mod report;
mod run;
mod threads;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use opforge::{Config, Engine, Standard};

use options::{EngineOptions, StandardOption, standards};
pub use report::Failure;
use report::{eprint, print};

/// A WebAssembly runtime whose interpreters and JIT are generated from one opcode table
#[derive(clap::Parser)]
#[command(name = "opforge", version)]
pub enum Command {
    /// Run a .wasm, .wat or .opasm program
    Run(run::Run),
    /// Run .wast scripts, and succeed only if every directive holds
    Wast {
        /// The version of WebAssembly that the scripts test
        #[arg(long, value_name = "VERSION", value_parser = standards(), default_value = "2.0")]
        standard: Standard,
        #[command(flatten)]
        engine: EngineOptions,
        /// The scripts; `-` is standard input
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
    },
    /// JIT-compile every function on one thread, and print sizes and time
    Compile {
        #[command(flatten)]
        accept: StandardOption,
        /// The program; `-` is standard input
        file: PathBuf,
    },
    /// Print a program as the machine's instructions
    Disasm {
        #[command(flatten)]
        accept: StandardOption,
        /// Show the JIT's machine code under each instruction
        #[arg(long)]
        native: bool,
        /// The program; `-` is standard input
        file: PathBuf,
    },
    /// Describe an opcode: its stack effect, properties and generated code
    Explain {
        /// Such as i32_add, or i32.add
        opcode: String,
    },
    /// Run a program, and count its opcodes and their successors
    Profile(profile::Profile),
}

impl Command {
    pub fn execute(self) -> Result<ExitCode, Failure> {
        match self {
            Self::Run(run) => run.execute()?,
            Self::Wast {
                standard,
                engine,
                files,
            } => return run_scripts(&files, &engine.config(), standard),
            Self::Compile { accept, file } => compile(&file, accept.standard)?,
            Self::Disasm {
                accept,
                native,
                file,
            } => {
                let module = input::load_module(&file, accept.standard)?;
                if native {
                    print(module.disassemble_native(&jit())?)?;
                } else {
                    print(module.disassemble()?)?;
                }
            }
            Self::Explain { opcode } => {
                print(
                    opforge::explain(&opcode.replace('.', "_"))
                        .map_err(|error| Failure::Usage(error.to_string()))?,
                )?;
            }
            Self::Profile(profile) => profile.execute()?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn jit() -> Config {
    Config::new().engine(Engine::Jit)
}

fn compile(file: &Path, standard: Standard) -> Result<(), Failure> {
    let started = Instant::now();
    let module = input::load_module(file, standard)?;
    let validating = started.elapsed();
    let stats = module.compile(&jit())?;
    let [validating, total] = [validating, started.elapsed()].map(|time| time.as_secs_f64() * 1e3);
    print(format_args!(
        "functions: {}\nmachine code: {} bytes\nvalidation: {validating:.1} ms\ntime: {total:.1} ms\n",
        stats.functions_compiled, stats.machine_code_bytes,
    ))
}

fn run_scripts(
    files: &[PathBuf],
    config: &Config,
    standard: Standard,
) -> Result<ExitCode, Failure> {
    let mut status = ExitCode::SUCCESS;
    for file in files {
        let report = match input::run_script(file, config, standard) {
            Ok(report) => report,
            Err(error) => {
                status = Failure::from(error).report().into();
                continue;
            }
        };
        for failure in &report.failures {
            eprint(format_args!("{}:{failure}\n", input::name(file).display()));
            status = ExitCode::FAILURE;
        }
        print(format_args!(
            "{}: {} passed, {} failed\n",
            input::name(file).display(),
            report.passed,
            report.failures.len()
        ))?;
    }
    Ok(status)
}
