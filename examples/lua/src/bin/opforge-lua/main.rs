//! The `opforge-lua` command, which stands in for `lua`.

mod arguments;
mod interrupt;
mod repl;
mod report;

use std::ffi::{OsStr, OsString};
use std::io::{IsTerminal, Read, Write};
use std::path::Path;
use std::process::ExitCode;
use std::{env, fs, io};

use arguments::{Arguments, Step, USAGE};
use opforge_lua::{
    Chunk, Config, Editor, Engine, Error, Function, IntoLuaMulti, Lua, LuaString, MultiValue,
    Options, Result, StdLib, Table, Value,
};
use report::report;

fn main() -> ExitCode {
    interrupt::end_on_broken_pipe();
    let words: Vec<OsString> = env::args_os().collect();
    let command = words
        .first()
        .map_or("opforge-lua".into(), |name| name.to_string_lossy());
    let arguments = match Arguments::parse(&words) {
        Ok(arguments) if arguments.shows_help => {
            return print_line(&format!("usage: {command} {USAGE}"))
                .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS);
        }
        Ok(arguments) => arguments,
        Err(complaint) => {
            _ = writeln!(
                io::stderr(),
                "{command}: {complaint}\nusage: {command} {USAGE}"
            );
            return ExitCode::FAILURE;
        }
    };
    let conclude = |outcome| match outcome {
        Ok(status) | Err(Error::Exit { status, .. }) => status,
        Err(error) => {
            report(&format!("{command}: "), &error);
            1
        }
    };
    if let Some(opcode) = &arguments.explained {
        let printed = opforge_lua::explain(opcode).and_then(|text| print_line(text.trim_end()));
        return ExitCode::from(conclude(printed.map(|()| 0)) as u8);
    } else if arguments.serves_editor {
        return ExitCode::from(conclude(serve_editor(arguments, &words)) as u8);
    }
    let status = Lua::with(options(&arguments)).and_then(|lua| {
        let outcome = run(&lua, &arguments, &words);
        if matches!(outcome, Err(Error::Exit { closes: false, .. })) {
            lua.skip_finalizers();
        }
        lua.flush_output();
        let status = conclude(outcome.map(|()| 0));
        measure(&lua, &arguments).map(|()| status)
    });
    ExitCode::from(conclude(status) as u8)
}

/// It returns only if it can't start. The editor's program and arguments follow the command's own.
fn serve_editor(arguments: Arguments, words: &[OsString]) -> Result<i32> {
    if arguments.script.is_some() || arguments.is_interactive || arguments.shows_version {
        return Err(Error::runtime(
            "'--dap' takes its script from the editor, and has no prompt",
        ));
    }
    let editor = Editor::accept()?;
    let launched = std::iter::once(editor.program().into())
        .chain(editor.arguments().iter().map(OsString::from));
    let arguments = Arguments {
        script: Some(words.len()),
        ..arguments
    };
    let words: Vec<_> = words.iter().cloned().chain(launched).collect();
    let outcome = Lua::with(options(&arguments)).and_then(|lua| {
        lua.attach(&editor)?;
        run(&lua, &arguments, &words).inspect_err(|error| {
            if matches!(error, Error::Exit { closes: false, .. }) {
                lua.skip_finalizers();
            }
        })
    });
    match outcome {
        Ok(()) => editor.finish(0, None),
        Err(Error::Exit { status, .. }) => editor.finish(status, None),
        Err(error) => editor.finish(1, Some(&report::describe(&error))),
    }
}

fn options(arguments: &Arguments) -> Options {
    let mut config = Config::new()
        .interruptible(true)
        .speculation(!arguments.never_speculates)
        .stress_exits(arguments.stresses_exits)
        .report_exits(arguments.reports_exits)
        .perf_map(arguments.perf_map)
        .profile(arguments.profile.is_some());
    let engine = arguments
        .engine
        .or(arguments.profile.as_ref().map(|_| Engine::Direct));
    config = engine.into_iter().fold(config, Config::engine);
    config = arguments
        .speculate_after
        .into_iter()
        .fold(config, Config::speculate_after);
    config = arguments
        .jit_threshold
        .into_iter()
        .fold(config, Config::jit_threshold);
    config = arguments.fuel.into_iter().fold(config, Config::fuel);
    let options = Options::with_config(config)
        .libraries(StdLib::all())
        .uses_environment(!arguments.ignores_environment);
    arguments.max_heap.into_iter().fold(
        arguments
            .gc_stress
            .into_iter()
            .fold(options, Options::gc_stress),
        Options::memory_limit,
    )
}

fn measure(lua: &Lua, arguments: &Arguments) -> Result<()> {
    if arguments.stats {
        writeln!(io::stderr(), "{}", lua.stats())?;
    }
    if arguments.disassembles {
        writeln!(io::stderr(), "{}", lua.disassemble()?)?;
    }
    let Some((path, mut profile)) = arguments.profile.as_ref().zip(lua.profile()) else {
        return Ok(());
    };
    if path.exists() {
        fs::read_to_string(path)?
            .parse()
            .and_then(|earlier| profile.merge(&earlier))
            .map_err(Error::external)?;
    }
    Ok(fs::write(path, profile.to_string())?)
}

fn print_line(text: &str) -> Result<()> {
    Ok(writeln!(io::stdout(), "{text}")?)
}

fn print_version() -> Result<()> {
    print_line(concat!(
        "Lua 5.4  (opforge-lua ",
        env!("CARGO_PKG_VERSION"),
        ")"
    ))
}

fn run(lua: &Lua, arguments: &Arguments, words: &[OsString]) -> Result<()> {
    if arguments.shows_version {
        print_version()?;
    }
    let numbered = (-(arguments.script.unwrap_or(0) as i64)..).zip(
        words
            .iter()
            .map(|word| LuaString::new(word.as_encoded_bytes())),
    );
    lua.globals().set("arg", lua.create_table_from(numbered)?)?;
    if !arguments.ignores_environment {
        run_init(lua)?;
    }
    for step in &arguments.steps {
        match step {
            Step::Run(source) => run_chunk(lua, lua.load(source).set_name("=(command line)"), ())?,
            Step::Require(module) => require(lua, module)?,
            Step::Warn => lua.set_warnings(true),
        }
    }
    if let Some(script) = arguments.script {
        let args = lua
            .globals()
            .get::<Table>("arg")
            .map_err(|_| Error::runtime("'arg' is not a table"))?;
        let args: MultiValue = (1..=args.len()?)
            .map(|position| args.raw_get(position))
            .collect::<Result<_>>()?;
        run_file(
            lua,
            (!arguments.reads_input).then_some(&*words[script]),
            args,
        )?;
    }
    let has_run = arguments.script.is_some()
        || arguments.shows_version
        || arguments
            .steps
            .iter()
            .any(|step| matches!(step, Step::Run(_)));
    match arguments.is_interactive {
        true => repl::run(lua),
        false if has_run => Ok(()),
        false if io::stdin().is_terminal() => print_version().and_then(|()| repl::run(lua)),
        false => run_file(lua, None, ()),
    }
}

fn run_chunk(lua: &Lua, chunk: Chunk, args: impl IntoLuaMulti) -> Result<()> {
    let function = chunk.into_function()?;
    interrupt::allowing(lua, || function.call(args))
}

/// Without a path it runs the standard input.
fn run_file(lua: &Lua, path: Option<&OsStr>, args: impl IntoLuaMulti) -> Result<()> {
    let (mut contents, shown) = (
        Vec::new(),
        path.map_or(Path::new("stdin"), Path::new).display(),
    );
    let read = match path {
        Some(path) => fs::File::open(path).and_then(|mut file| file.read_to_end(&mut contents)),
        None => io::stdin().read_to_end(&mut contents),
    };
    read.map_err(|error| Error::runtime(format!("cannot open {shown}: {error}")))?;
    let name = path.map_or(b"=stdin".into(), |path| {
        [b"@", path.as_encoded_bytes()].concat()
    });
    run_chunk(lua, lua.load_script(&contents).set_name(name), args)
}

fn run_init(lua: &Lua) -> Result<()> {
    let Some((name, init)) = ["LUA_INIT_5_4", "LUA_INIT"]
        .into_iter()
        .find_map(|name| Some((name, env::var_os(name)?)))
    else {
        return Ok(());
    };
    match init.to_str().and_then(|init| init.strip_prefix('@')) {
        Some(path) => run_file(lua, Some(path.as_ref()), ()),
        None => run_chunk(
            lua,
            lua.load(init.as_encoded_bytes())
                .set_name(format!("={name}")),
            (),
        ),
    }
}

/// `operand` is `global=module`, or a module whose name up to any `-` is the global's.
fn require(lua: &Lua, operand: &[u8]) -> Result<()> {
    let (global, module) = match operand.iter().position(|&byte| byte == b'=') {
        Some(at) => (&operand[..at], &operand[at + 1..]),
        None => (
            operand
                .split(|&byte| byte == b'-')
                .next()
                .unwrap_or(operand),
            operand,
        ),
    };
    let require: Function = lua.globals().get("require")?;
    let loaded: Value = interrupt::allowing(lua, || require.call(LuaString::new(module)))?;
    lua.globals().set(LuaString::new(global), loaded)
}
