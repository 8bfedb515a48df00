//! The command line. Lua's own options keep their order, and end at the script, so no general parser fits.

use std::ffi::OsString;
use std::path::PathBuf;

use opforge_lua::Engine;

pub const USAGE: &str = "\
[options] [script [args]]
  -e stat              run the string 'stat'
  -i                   read statements after running 'script'
  -l mod, -l g=mod     require 'mod' into the global 'mod' or 'g'
  -v                   show the version
  -E                   ignore environment variables
  -W                   turn warnings on
  --                   end the options
  -                    end the options, and run the standard input
  --engine E           switch, token, direct, template, subroutine, inline, jit or tiered
  --fuel N             stop after about N instructions
  --max-heap BYTES     limit the memory
  --gc-stress[=N]      collect at every allocation, or at every Nth
  --jit-threshold N    compile a function after N calls
  --speculate-after N  compile it again, for the paths that it has taken, after N more
  --no-speculation     never do that
  --stress-exits       leave that code at random too
  --stats              report what ran, on the standard error
  --report-exits       and the checks that speculative code has failed
  --disasm             list the bytecode and machine code of what ran, likewise
  --perf-map           name compiled functions for `perf report`
  --profile FILE       add the opcodes that ran to FILE
  --dap                serve an editor's debugger on the standard input and output
  --explain OPCODE     describe an opcode of the table
  --help               show this";

pub enum Step {
    Run(Vec<u8>),
    Require(Vec<u8>),
    Warn,
}

#[derive(Default)]
pub struct Arguments {
    pub steps: Vec<Step>,
    /// The position of the script among the words.
    pub script: Option<usize>,
    pub reads_input: bool,
    pub is_interactive: bool,
    pub shows_version: bool,
    pub shows_help: bool,
    pub ignores_environment: bool,
    pub engine: Option<Engine>,
    pub fuel: Option<u64>,
    pub max_heap: Option<usize>,
    pub gc_stress: Option<u32>,
    pub jit_threshold: Option<u32>,
    pub speculate_after: Option<u32>,
    pub never_speculates: bool,
    pub stresses_exits: bool,
    pub reports_exits: bool,
    pub serves_editor: bool,
    pub explained: Option<String>,
    pub stats: bool,
    pub disassembles: bool,
    pub perf_map: bool,
    pub profile: Option<PathBuf>,
}

fn parsed<T: std::str::FromStr<Err: std::fmt::Display>>(
    option: &str,
    value: OsString,
) -> Result<Option<T>, String> {
    let value = value.to_string_lossy();
    value
        .parse()
        .map(Some)
        .map_err(|error| format!("invalid value '{value}' for '{option}': {error}"))
}

impl Arguments {
    /// `words` start with the command's name.
    pub fn parse(words: &[OsString]) -> Result<Self, String> {
        let (mut all, mut rest) = (Self::default(), words.iter().enumerate().skip(1));
        while let Some((position, word)) = rest.next() {
            let (bytes, text) = (word.as_encoded_bytes(), word.to_string_lossy());
            let (option, attached) = text
                .split_once('=')
                .filter(|_| text.starts_with("--"))
                .map_or((&*text, None), |(option, value)| (option, Some(value)));
            let missing = || format!("'{option}' needs argument");
            let mut value = || {
                attached
                    .map(OsString::from)
                    .or_else(|| rest.next().map(|next| next.1.clone()))
                    .ok_or_else(missing)
            };
            match option {
                "-i" => (all.is_interactive, all.shows_version) = (true, true),
                "-v" => all.shows_version = true,
                "-E" => all.ignores_environment = true,
                "-W" => all.steps.push(Step::Warn),
                "--engine" => all.engine = parsed(option, value()?)?,
                "--fuel" => all.fuel = parsed(option, value()?)?,
                "--max-heap" => all.max_heap = parsed(option, value()?)?,
                "--gc-stress" => all.gc_stress = parsed(option, attached.unwrap_or("1").into())?,
                "--jit-threshold" => all.jit_threshold = parsed(option, value()?)?,
                "--speculate-after" => all.speculate_after = parsed(option, value()?)?,
                "--no-speculation" => all.never_speculates = true,
                "--stress-exits" => all.stresses_exits = true,
                "--report-exits" => (all.reports_exits, all.stats) = (true, true),
                "--stats" => all.stats = true,
                "--disasm" => all.disassembles = true,
                "--perf-map" => all.perf_map = true,
                "--profile" => all.profile = Some(value()?.into()),
                "--dap" => all.serves_editor = true,
                "--explain" => all.explained = parsed(option, value()?)?,
                "--help" => all.shows_help = true,
                "--" => {
                    return Ok(Self {
                        script: rest.next().map(|next| next.0),
                        ..all
                    });
                }
                _ if option.starts_with("-e") || option.starts_with("-l") => {
                    let operand = match &bytes[2..] {
                        [] => Some(value()?.into_encoded_bytes())
                            .filter(|next| !next.starts_with(b"-"))
                            .ok_or_else(missing)?,
                        attached => attached.to_vec(),
                    };
                    all.steps.push(if bytes[1] == b'e' {
                        Step::Run(operand)
                    } else {
                        Step::Require(operand)
                    });
                }
                _ if option.starts_with('-') && option != "-" => {
                    return Err(format!("unrecognized option '{text}'"));
                }
                _ => {
                    return Ok(Self {
                        script: Some(position),
                        reads_input: option == "-",
                        ..all
                    });
                }
            }
        }
        Ok(all)
    }
}
