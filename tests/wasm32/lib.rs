//! Lox or Lua as a WebAssembly module: a host with 32-bit pointers, whose call stack has no addresses.
//!
//! `scripts/cross.sh wasm32` builds it, and runs programs on it inside opforge.

#![cfg(target_family = "wasm")]

use std::io::{self, Read, Write};

use vm_core::Engine;

#[link(wasm_import_module = "wasi_snapshot_preview1")]
unsafe extern "C" {
    fn fd_read(descriptor: u32, buffer: &[usize; 2], count: usize, done: &mut usize) -> i32;
    fn fd_write(descriptor: u32, buffer: &[usize; 2], count: usize, done: &mut usize) -> i32;
}

/// The target's `std` has no streams of its own.
struct Stream(u32);

fn outcome(errno: i32, done: usize) -> io::Result<usize> {
    match errno {
        0 => Ok(done),
        _ => Err(io::Error::from_raw_os_error(errno)),
    }
}

impl Read for Stream {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let (buffer, mut done) = ([bytes.as_mut_ptr().expose_provenance(), bytes.len()], 0);
        // SAFETY: the one buffer is writable for its length.
        outcome(unsafe { fd_read(self.0, &buffer, 1, &mut done) }, done)
    }
}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let (buffer, mut done) = ([bytes.as_ptr().expose_provenance(), bytes.len()], 0);
        // SAFETY: the one buffer is readable for its length.
        outcome(unsafe { fd_write(self.0, &buffer, 1, &mut done) }, done)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn engine(nth: usize) -> Engine {
    let mut engines = Engine::ALL.iter().filter(|engine| engine.is_available());
    *engines.nth(nth).expect("there are that many")
}

fn program() -> String {
    io::read_to_string(Stream(0)).expect("the program is text")
}

fn complain(error: &dyn std::error::Error) {
    if let Some(message) = error.to_string().lines().next() {
        writeln!(Stream(2), "{message}").expect("standard error is open");
    }
}

/// Runs the program on standard input, on the `nth` engine that is available, and gives the status
/// that `lox` would.
#[cfg(feature = "lox")]
#[unsafe(no_mangle)]
pub extern "C" fn lox(nth: usize) -> u32 {
    let options = lox::Options {
        config: vm_core::Config::new().engine(engine(nth)),
        ..lox::Options::default()
    };
    let result =
        lox::Session::new(&options, Stream(1)).and_then(|mut session| session.run(&program()));
    result
        .inspect_err(|error| complain(error))
        .map_or_else(|error| error.exit_code().into(), |()| 0)
}

/// The same for `opforge-lua`.
#[cfg(feature = "lua")]
#[unsafe(no_mangle)]
pub extern "C" fn lua(nth: usize) -> u32 {
    use opforge_lua::{Lua, LuaString, Options, StdLib};

    let redirect = r#"local write = ...
        function print(...)
          local texts = table.pack(...)
          for i = 1, texts.n do texts[i] = tostring(texts[i]) end
          write(table.concat(texts, "\t") .. "\n")
        end"#;
    let result =
        Lua::with(Options::new().libraries(StdLib::all()).engine(engine(nth))).and_then(|lua| {
            let write = lua
                .create_function(|_, text: LuaString| Ok(Stream(1).write_all(text.as_bytes())?))?;
            lua.load(redirect).call::<()>(write)?;
            lua.load(&program()).set_name("=stdin").exec()
        });
    result.inspect_err(|error| complain(error)).is_err().into()
}
