//! Reading and running statements one at a time.

use std::io::{BufRead, IsTerminal, Write};

use opforge_lua::{Error, Function, Lua, MultiValue, Result, Value};
use rustyline::DefaultEditor;
use rustyline::error::ReadlineError;

use crate::interrupt;
use crate::report::report;

enum Input {
    Line(Vec<u8>),
    Cancelled,
    End,
}

fn read_line(lua: &Lua, editor: Option<&mut DefaultEditor>, is_first: bool) -> Result<Input> {
    let prompt = match lua
        .globals()
        .get::<Value>(if is_first { "_PROMPT" } else { "_PROMPT2" })?
    {
        Value::Nil => if is_first { "> " } else { ">> " }.into(),
        custom => lua
            .globals()
            .get::<Function>("tostring")?
            .call::<String>(custom)?,
    };
    lua.flush_output();
    let Some(editor) = editor else {
        let mut line = Vec::new();
        write!(std::io::stdout(), "{prompt}").and_then(|()| std::io::stdout().flush())?;
        let is_over = std::io::stdin().lock().read_until(b'\n', &mut line)? == 0;
        line.pop_if(|last| *last == b'\n');
        return Ok(if is_over {
            Input::End
        } else {
            Input::Line(line)
        });
    };
    match editor.readline(&prompt) {
        Ok(line) => Ok(Input::Line(line.into())),
        Err(ReadlineError::Interrupted) => Ok(Input::Cancelled),
        Err(ReadlineError::Eof) => Ok(Input::End),
        Err(error) => Err(Error::external(error)),
    }
}

/// Reads lines until they compile or never can. It gives `None` at the end of the input.
fn read_statement(
    lua: &Lua,
    editor: &mut Option<DefaultEditor>,
) -> Result<Option<Result<Function>>> {
    let (mut text, mut unfinished) = (Vec::new(), None);
    loop {
        match read_line(lua, editor.as_mut(), unfinished.is_none())? {
            Input::Line(line) if unfinished.is_some() => text.extend(b"\n".iter().chain(&line)),
            Input::Line(line) => {
                text = line
                    .strip_prefix(b"=")
                    .map_or(line.clone(), |rest| [b"return ", rest].concat())
            }
            Input::Cancelled => {
                unfinished = None;
                continue;
            }
            Input::End => return Ok(unfinished.map(Err)),
        }
        let chunk = lua.load(&text).set_name("=stdin");
        match if unfinished.is_none() {
            chunk.into_expression()
        } else {
            chunk.into_function()
        } {
            Err(
                error @ Error::Syntax {
                    is_incomplete: true,
                    ..
                },
            ) => unfinished = Some(error),
            compiled => {
                _ = editor
                    .as_mut()
                    .map(|editor| editor.add_history_entry(String::from_utf8_lossy(&text)));
                return Ok(Some(compiled));
            }
        }
    }
}

fn evaluate(lua: &Lua, statement: &Function) -> Result<()> {
    let values: MultiValue = interrupt::allowing(lua, || statement.call(()))?;
    if values.is_empty() {
        return Ok(());
    }
    let printed = lua
        .globals()
        .get::<Function>("print")
        .and_then(|print| print.call(values));
    printed.map_err(|error| Error::runtime(format!("error calling 'print' ({error})")))
}

pub fn run(lua: &Lua) -> Result<()> {
    let mut editor = std::io::stdin()
        .is_terminal()
        .then(DefaultEditor::new)
        .transpose()
        .map_err(Error::external)?;
    while let Some(statement) = read_statement(lua, &mut editor)? {
        match statement.and_then(|statement| evaluate(lua, &statement)) {
            Err(error @ (Error::Exit { .. } | Error::OutOfFuel)) => return Err(error),
            Err(error) => report("", &error),
            Ok(()) => {}
        }
    }
    Ok(writeln!(std::io::stdout())?)
}
