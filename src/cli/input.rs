//! What a `FILE` argument names: a file, or standard input.

use std::io::{self, Read};
use std::path::Path;

use opforge::script::{self, Report};
use opforge::{Config, Error, Module, Standard};

const STDIN_NAME: &str = "<stdin>";

fn is_stdin(file: &Path) -> bool {
    file.as_os_str() == "-"
}

/// What messages call it.
pub fn name(file: &Path) -> &Path {
    if is_stdin(file) {
        Path::new(STDIN_NAME)
    } else {
        file
    }
}

pub fn load_module(file: &Path, standard: Standard) -> Result<Module, Error> {
    if !is_stdin(file) {
        super::heap::prepare_for(file.metadata().map_or(0, |file| file.len()));
        return Module::from_file_with_standard(file, standard);
    }
    with_stdin(|bytes| match str::from_utf8(&bytes) {
        Ok(text) if is_assembly(text) => Module::assemble(text),
        _ => Module::with_standard(bytes, standard),
    })
}

pub fn run_script(file: &Path, config: &Config, standard: Standard) -> Result<Report, Error> {
    if !is_stdin(file) {
        return script::run_file_with_standard(file, config, standard);
    }
    with_stdin(|bytes| script::run_with_standard(&bytes, config, standard))
}

/// After comments, WebAssembly text starts with `(`, and a binary with a zero. Assembly never does.
fn is_assembly(text: &str) -> bool {
    let lines = text.trim_start_matches('\u{feff}').split(['\n', '\r']);
    let mut initials = lines.filter_map(|line| line.trim_start().chars().next());
    !matches!(
        initials.find(|&initial| initial != ';'),
        None | Some('(' | '\0')
    )
}

/// Reads all of standard input for `read`. An error is named like one from a file.
fn with_stdin<T>(read: impl FnOnce(Vec<u8>) -> Result<T, Error>) -> Result<T, Error> {
    let mut bytes = Vec::new();
    let outcome = match io::stdin().read_to_end(&mut bytes) {
        Ok(_) => read(bytes),
        Err(error) => Err(Error::invalid(error.to_string())),
    };
    outcome.map_err(|error| {
        let message = error.to_string();
        let starts_with_line = message.starts_with(|first: char| first.is_ascii_digit());
        let gap = if starts_with_line { "" } else { " " };
        Error::new(error.kind(), format!("{STDIN_NAME}:{gap}{message}"))
    })
}
