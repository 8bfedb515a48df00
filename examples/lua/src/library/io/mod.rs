//! `io`

mod read;
mod stream;
mod system;

use std::cell::RefCell;
use std::fs::OpenOptions;
use std::io::{self, SeekFrom};
use std::process::{Command, Stdio};
use std::rc::Rc;

use stream::{BUFFER_BYTES, Buffering, Device, Stream};
pub use system::{describe, give_error, give_outcome, give_status, path_of, shell};

use super::{register, set_text};
use crate::heap::table::Table;
use crate::heap::value::{Gc, Value};
use crate::number;
use crate::runtime::native::{Call, Native, Reply};
use crate::runtime::{Result, State};

type File = RefCell<Stream>;

const TYPE_NAME: &str = "FILE*";
const MAX_LINE_FORMATS: usize = 250;

/// The standard streams. `print` shares the output.
pub struct Standard {
    pub output: Rc<File>,
    input: Rc<File>,
    errors: Rc<File>,
}

impl Standard {
    /// Leaves the process's own streams to an editor.
    #[cfg(feature = "dap")]
    pub fn redirect(&self, editor: &vm_core::debug::Session) {
        let redirect = |file: &File, writer, can_write| {
            _ = file.replace(Stream::new(Device::Redirected(writer), can_write))
        };
        redirect(&self.input, Box::new(io::sink()), false);
        redirect(&self.output, Box::new(editor.output()), true);
        redirect(&self.errors, Box::new(editor.errors()), true);
    }

    /// A command that comes after what has been written, and keeps away from an editor's streams.
    pub fn shell(&self, line: &[u8]) -> Command {
        self.flush();
        let mut command = shell(line);
        if self.output.borrow().is_redirected() {
            command.stdin(Stdio::null()).stdout(io::stderr());
        }
        command
    }

    /// For when something else is about to write. A failure is for the script's own next write to report.
    pub fn flush(&self) {
        _ = self.output.borrow_mut().flush();
    }
}

impl Default for Standard {
    fn default() -> Self {
        Self {
            output: Rc::new(Stream::new(Device::Output, true).into()),
            input: Rc::new(Stream::new(Device::Input, false).into()),
            errors: Rc::new(Stream::new(Device::Errors, true).into()),
        }
    }
}

/// One of the two default files: its key in the registry, and its name.
#[derive(Clone, Copy)]
struct Role(&'static str, &'static str);

const INPUT: Role = Role("_IO_input", "input");
const OUTPUT: Role = Role("_IO_output", "output");

static FUNCTIONS: &[Native] = &[
    Native::new("close", |call| {
        if call.args.is_empty() {
            current(call, OUTPUT).and_then(|file| checked(call, file))
        } else {
            file(call)
        }
        .and_then(|file| close(call, &file))
    }),
    Native::new("flush", |call| {
        default_file(call, OUTPUT).and_then(|(_, file)| flush(call, &file))
    }),
    Native::new("input", |call| choose_default(call, INPUT, b"r")),
    Native::new("lines", lines),
    Native::new("open", open_file),
    Native::new("output", |call| choose_default(call, OUTPUT, b"w")),
    Native::new("popen", popen),
    Native::new("read", |call| {
        default_file(call, INPUT).and_then(|(_, file)| give_read(call, &file, 1))
    }),
    Native::new("tmpfile", |call| {
        give_opened(
            call,
            tempfile::tempfile().map(|file| Stream::new(Device::File(file), true)),
            None,
        )
    }),
    Native::new("type", r#type),
    Native::new("write", |call| {
        default_file(call, OUTPUT).and_then(|(handle, file)| write(call, handle, &file, 1))
    }),
];

static METHODS: &[Native] = &[
    Native::new("close", |call| {
        file(call).and_then(|file| close(call, &file))
    }),
    Native::new("flush", |call| {
        file(call).and_then(|file| flush(call, &file))
    }),
    Native::new("lines", |call| {
        file(call)
            .and_then(|_| iterator(call, call.arg(1), false))
            .and_then(|next| call.give(next))
    }),
    Native::new("read", |call| {
        file(call).and_then(|file| give_read(call, &file, 2))
    }),
    Native::new("seek", seek),
    Native::new("setvbuf", setvbuf),
    Native::new("write", |call| {
        file(call).and_then(|file| write(call, call.arg(1), &file, 2))
    }),
];

static METAMETHODS: &[Native] = &[
    Native::new("__close", release),
    Native::new("__gc", release),
    Native::new("__tostring", tostring),
];

static NEXT_LINE: Native =
    Native::new("?", next_line).with_upvalues(&["file", "formats", "closes"]);

pub fn open(state: &mut State, module: Gc<Table>) -> Result<()> {
    let (meta, methods) = (state.registered(TYPE_NAME)?, state.heap.table(0, 0)?);
    register(state, module, FUNCTIONS)?;
    register(state, methods, METHODS)?;
    register(state, meta, METAMETHODS)?;
    set_text(state, meta, "__name", TYPE_NAME)?;
    meta.set_named(&mut state.heap, "__index", methods)?;
    let standard = state.extension::<Standard>();
    let [input, output, errors] =
        [&standard.input, &standard.output, &standard.errors].map(Rc::clone);
    for (name, file, role) in [
        ("stdin", input, Some(INPUT)),
        ("stdout", output, Some(OUTPUT)),
        ("stderr", errors, None),
    ] {
        let handle = handle(state, file)?;
        module.set_named(&mut state.heap, name, handle)?;
        role.map_or(Ok(()), |role| {
            state.registry.set_named(&mut state.heap, role.0, handle)
        })?;
    }
    Ok(())
}

fn handle(state: &mut State, file: Rc<File>) -> Result<Value> {
    let (handle, meta) = (
        state.heap.userdata(file, None)?.into(),
        state.registered(TYPE_NAME)?,
    );
    // This also has files that nothing reaches closed before descriptors run out.
    state.heap.charge(BUFFER_BYTES)?;
    state.set_metatable(handle, Some(meta));
    Ok(handle)
}

fn checked(call: &mut Call, handle: Value) -> Result<Rc<File>> {
    let file = handle
        .downcast::<File>()
        .ok_or_else(|| call.wrong_type(1, TYPE_NAME))?;
    if file.borrow().is_closed() {
        return Err(call.error("attempt to use a closed file"));
    }
    Ok(file)
}

/// The first argument, which must be open.
fn file(call: &mut Call) -> Result<Rc<File>> {
    checked(call, call.arg(1))
}

fn current(call: &mut Call, role: Role) -> Result<Value> {
    let state = call.state();
    Ok(state.registry.get(state.string(role.0)?))
}

fn default_file(call: &mut Call, role: Role) -> Result<(Value, Rc<File>)> {
    let handle = current(call, role)?;
    let file = handle
        .downcast::<File>()
        .filter(|file| !file.borrow().is_closed());
    Ok((
        handle,
        file.ok_or_else(|| call.error(format!("default {} file is closed", role.1)))?,
    ))
}

/// `mode` is valid.
fn open_stream(name: &[u8], mode: &[u8]) -> io::Result<Stream> {
    let (kind, is_both) = (mode[0], mode.contains(&b'+'));
    let can_write = kind != b'r' || is_both;
    let mut options = OpenOptions::new();
    options
        .read(kind == b'r' || is_both)
        .write(can_write)
        .append(kind == b'a')
        .truncate(kind == b'w')
        .create(kind != b'r');
    Ok(Stream::new(
        Device::File(options.open(path_of(name))?),
        can_write,
    ))
}

fn open_or_raise(call: &mut Call, mode: &[u8]) -> Result<Value> {
    let name = call.bytes(1)?;
    match open_stream(name, mode) {
        Ok(stream) => handle(call.state(), Rc::new(stream.into())),
        Err(error) => Err(call.error(
            [
                b"cannot open file '",
                name,
                b"' (",
                describe(&error).as_bytes(),
                b")",
            ]
            .concat(),
        )),
    }
}

fn give_opened(call: &mut Call, stream: io::Result<Stream>, name: Option<&[u8]>) -> Result<Reply> {
    match stream {
        Ok(stream) => {
            handle(call.state(), Rc::new(stream.into())).and_then(|handle| call.give(handle))
        }
        Err(error) => give_error(call, &error, name),
    }
}

fn open_file(call: &mut Call) -> Result<Reply> {
    let (name, mode) = (call.bytes(1)?, call.bytes_or(2, "r")?);
    let is_valid = matches!(mode, [b'r' | b'w' | b'a', rest @ ..] if matches!(rest, b"" | b"+" | b"b" | b"+b"));
    call.require(is_valid, 2, "invalid mode")?;
    give_opened(call, open_stream(name, mode), Some(name))
}

fn popen(call: &mut Call) -> Result<Reply> {
    let (line, mode) = (call.bytes(1)?, call.bytes_or(2, "r")?);
    call.require(matches!(mode, b"r" | b"w"), 2, "invalid mode")?;
    let (mut command, can_write) = (
        call.state().extension::<Standard>().shell(line),
        mode == b"w",
    );
    let child = if can_write {
        command.stdin(Stdio::piped())
    } else {
        command.stdout(Stdio::piped())
    }
    .spawn();
    give_opened(
        call,
        child.map(|child| Stream::new(Device::Pipe(child), can_write)),
        Some(line),
    )
}

fn choose_default(call: &mut Call, role: Role, mode: &[u8]) -> Result<Reply> {
    let handle = match call.arg(1) {
        Value::Nil => current(call, role)?,
        Value::Str(_) | Value::Int(_) | Value::Float(_) => open_or_raise(call, mode)?,
        handle => file(call).map(|_| handle)?,
    };
    let state = call.state();
    state.registry.set_named(&mut state.heap, role.0, handle)?;
    call.give(handle)
}

fn r#type(call: &mut Call) -> Result<Reply> {
    match call.any(1)?.downcast::<File>() {
        Some(file) => call.give_string(if file.borrow().is_closed() {
            "closed file"
        } else {
            "file"
        }),
        None => call.give(Value::Nil),
    }
}

fn tostring(call: &mut Call) -> Result<Reply> {
    let file = call.userdata::<File>(1, TYPE_NAME)?;
    call.give_string(if file.borrow().is_closed() {
        "file (closed)".into()
    } else {
        format!("file ({file:p})")
    })
}

fn close(call: &mut Call, file: &File) -> Result<Reply> {
    if file.borrow().is_standard() {
        return call.give_failure("cannot close standard file");
    }
    let outcome = file.borrow_mut().close();
    match outcome {
        Ok(Some(status)) => give_status(call, status),
        outcome => give_outcome(call, outcome.map(|_| true), None),
    }
}

fn release(call: &mut Call) -> Result<Reply> {
    let file = call.userdata::<File>(1, TYPE_NAME)?;
    close(call, &file)?;
    call.give_none()
}

fn flush(call: &mut Call, file: &File) -> Result<Reply> {
    let outcome = file.borrow_mut().flush();
    give_outcome(call, outcome.map(|()| true), None)
}

fn write(call: &mut Call, handle: Value, file: &File, first: usize) -> Result<Reply> {
    let (mut outcome, mut digits) = (Ok(()), Vec::new());
    for position in first..=call.args.len() {
        digits.clear();
        let bytes = match call.arg(position) {
            Value::Float(bits) => {
                number::write_float(f64::from_bits(bits), &mut digits);
                &digits
            }
            int @ Value::Int(_) if int.write_text(&mut digits) => &digits,
            _ => call.bytes(position)?,
        };
        call.cx.charge_fuel(bytes.len() as u64 / 64)?;
        outcome = outcome.and_then(|()| file.borrow_mut().write(bytes));
    }
    give_outcome(call, outcome.map(|()| handle), None)
}

fn give_read(call: &mut Call, file: &File, first: usize) -> Result<Reply> {
    show_prompt(call, file);
    match read::read(call, file, &call.args[first - 1..], first)? {
        Ok(()) => call.give_list(),
        Err(error) => give_error(call, &error, None),
    }
}

/// A terminal must show a question before its answer is read.
fn show_prompt(call: &mut Call, file: &File) {
    if file.borrow().is_standard() {
        let standard = call.state().extension::<Standard>();
        let mut output = standard.output.borrow_mut();
        _ = (output.buffering == Buffering::Line).then(|| output.flush());
    }
}

fn seek(call: &mut Call) -> Result<Reply> {
    let (file, origin, offset) = (
        file(call)?,
        call.choice(2, Some("cur"), &["set", "cur", "end"])?,
        call.int_or(3, 0)?,
    );
    let outcome = file.borrow_mut().seek(match origin {
        "set" => SeekFrom::Start(offset as u64),
        "cur" => SeekFrom::Current(offset),
        _ => SeekFrom::End(offset),
    });
    give_outcome(call, outcome.map(u64::cast_signed), None)
}

fn setvbuf(call: &mut Call) -> Result<Reply> {
    let (file, mode, _size) = (
        file(call)?,
        call.choice(2, None, &["no", "full", "line"])?,
        call.int_or(3, 0)?,
    );
    file.borrow_mut().buffering = match mode {
        "no" => Buffering::None,
        "line" => Buffering::Line,
        _ => Buffering::Full,
    };
    flush(call, &file)
}

fn iterator(call: &mut Call, handle: Value, closes: bool) -> Result<Value> {
    let formats = call.args.get(1..).unwrap_or_default();
    call.require(
        formats.len() <= MAX_LINE_FORMATS,
        MAX_LINE_FORMATS + 2,
        "too many arguments",
    )?;
    let formats = call.state().heap.list(formats)?;
    Ok(call
        .state()
        .native(&NEXT_LINE, &[handle, formats.into(), closes.into()])?
        .into())
}

fn lines(call: &mut Call) -> Result<Reply> {
    let is_named = !call.arg(1).is_nil();
    let handle = if is_named {
        open_or_raise(call, b"r")?
    } else {
        current(call, INPUT)?
    };
    checked(call, handle)?;
    let all = [
        iterator(call, handle, is_named)?,
        Value::Nil,
        Value::Nil,
        handle,
    ];
    call.give_all(&all[..if is_named { 4 } else { 1 }])
}

fn next_line(call: &mut Call) -> Result<Reply> {
    let [handle, formats, closes] = [0, 1, 2].map(|index| call.function.upvalue(index));
    let file = handle
        .downcast::<File>()
        .filter(|file| !file.borrow().is_closed())
        .ok_or_else(|| call.error("file is already closed"))?;
    show_prompt(call, &file);
    let formats = formats
        .as_table()
        .map(|list| list.item_list().to_vec())
        .unwrap_or_default();
    read::read(call, &file, &formats, 2)?.map_err(|error| call.error(describe(&error)))?;
    if call.state().results.first().is_truthy() {
        return call.give_list();
    } else if closes.is_truthy() {
        _ = file.borrow_mut().close();
    }
    call.give_none()
}
