//! The standard libraries.

mod base;
mod collector;
pub mod coroutine;
pub mod debug;
pub mod io;
mod loading;
mod math;
pub mod os;
mod package;
mod string;
mod table;
mod utf8;

use crate::heap::table::Table;
use crate::heap::value::Gc;
use crate::runtime::native::Native;
use crate::runtime::{Result, State};

bitflags::bitflags! {
    /// A choice of standard libraries.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct StdLib: u16 {
        /// The basic functions, but for `dofile` and `loadfile`, which also need [`IO`](Self::IO).
        const BASE = 1;
        /// `coroutine`
        const COROUTINE = 1 << 1;
        /// `debug`, which lets a script see and change what other code keeps to itself.
        const DEBUG = 1 << 2;
        /// `io`
        const IO = 1 << 3;
        /// `math`
        const MATH = 1 << 4;
        /// `os`
        const OS = 1 << 5;
        /// `package` and `require`
        const PACKAGE = 1 << 6;
        /// `string`
        const STRING = 1 << 7;
        /// `table`
        const TABLE = 1 << 8;
        /// `utf8`
        const UTF8 = 1 << 9;
        /// Those that reach nothing outside the state, but for what `print` and `warn` write.
        const SANDBOX = Self::BASE.bits() | Self::COROUTINE.bits() | Self::MATH.bits() | Self::STRING.bits()
            | Self::TABLE.bits() | Self::UTF8.bits();
    }
}

type Open = fn(&mut State, Gc<Table>) -> Result<()>;

const MODULES: [(StdLib, &str, Open); 9] = [
    (StdLib::PACKAGE, "package", package::open),
    (StdLib::COROUTINE, "coroutine", coroutine::open),
    (StdLib::TABLE, "table", table::open),
    (StdLib::IO, "io", io::open),
    (StdLib::OS, "os", os::open),
    (StdLib::STRING, "string", string::open),
    (StdLib::MATH, "math", math::open),
    (StdLib::UTF8, "utf8", utf8::open),
    (StdLib::DEBUG, "debug", debug::open),
];

fn register(state: &mut State, table: Gc<Table>, natives: &'static [Native]) -> Result<()> {
    for native in natives {
        let function = state.native(native, &[])?;
        table.set_named(&mut state.heap, native.name, function)?;
    }
    Ok(())
}

fn set_text(state: &mut State, table: Gc<Table>, name: &str, text: impl AsRef<[u8]>) -> Result<()> {
    let text = state.string(text)?;
    Ok(table.set_named(&mut state.heap, name, text)?)
}

pub fn open(state: &mut State, chosen: StdLib) -> Result<()> {
    let (globals, loaded) = (state.globals, state.registered("_LOADED")?);
    if chosen.contains(StdLib::BASE) {
        base::open(state, globals)?;
        register(state, globals, collector::FUNCTIONS)?;
        register(state, globals, loading::FUNCTIONS)?;
        if chosen.contains(StdLib::IO) {
            register(state, globals, loading::FILE_FUNCTIONS)?;
        }
        loaded.set_named(&mut state.heap, "_G", globals)?;
    }
    for (_, name, open) in MODULES
        .into_iter()
        .filter(|module| chosen.contains(module.0))
    {
        let module = state.heap.table(0, 0)?;
        // Every shape on the way to a shared one would be kept.
        module.rebuild_fields(&mut state.heap, 16)?;
        open(state, module)?;
        globals.set_named(&mut state.heap, name, module)?;
        loaded.set_named(&mut state.heap, name, module)?;
    }
    Ok(())
}
