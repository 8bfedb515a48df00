//! A state, and the one way into it.

use std::cell::{Cell, RefCell, UnsafeCell};
use std::fmt;
use std::rc::Rc;

use slab::Slab;
use vm_core::{InterruptHandle, Profile, Vm};

use super::handle::Handle;
use super::{Error, Options, Result, Table, Value, callback};
use crate::heap::value::Value as Raw;
use crate::library;
use crate::machine::Machine;
use crate::runtime::{self, Cx, State, call, collect, text};

/// Room for about as many calls as the reference allows.
const STACK_SLOTS: usize = 1 << 22;

/// A Lua state. Clones are the same state, which is closed when the last is dropped. It stays on its thread.
#[derive(Clone)]
pub struct Lua(pub(super) Rc<Inner>);

pub(super) struct Inner {
    vm: UnsafeCell<Vm<Machine>>,
    /// That of the host function that is running the embedder's code, if one is.
    context: Rc<Cell<*mut Cx<'static>>>,
    pub handles: Rc<RefCell<Slab<Raw>>>,
    skips_finalizers: Cell<bool>,
}

/// What has run, and how.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Stats {
    /// The engine's figures.
    pub machine: vm_core::Stats,
    /// Collections of the young objects.
    pub minor_collections: u64,
    /// Collections of all objects.
    pub major_collections: u64,
}

impl Lua {
    /// A state with the default [`Options`].
    ///
    /// # Panics
    ///
    /// If the system has no memory for one.
    pub fn new() -> Self {
        Self::with(Options::new()).expect("a state with no limits can be made")
    }

    /// A state with these options. It is an error if the engine can't run here.
    pub fn with(options: Options) -> Result<Self> {
        let mut state = State::new().map_err(|_| Error::Memory)?;
        if !options.uses_environment {
            state
                .registry
                .set_named(&mut state.heap, "LUA_NOENV", true)
                .map_err(|_| Error::Memory)?;
        }
        library::open(&mut state, options.libraries).map_err(Error::of_machine)?;
        (state.heap.pace.stress, state.heap.blocks.is_frugal) =
            (options.gc_stress, options.gc_stress.is_some());
        let (context, handles) = (Rc::clone(&state.context), Rc::clone(&state.handles));
        let config = options
            .config
            .stack_slots(STACK_SLOTS)
            .resumable(true)
            .debuggable(true)
            .backtrace_depth(0);
        let vm = Vm::new(state, &config).map_err(Error::of_machine)?.into();
        let lua = Self(Rc::new(Inner {
            vm,
            context,
            handles,
            skips_finalizers: false.into(),
        }));
        lua.with_context(|cx| callback::install(cx.host_mut(), &lua));
        options
            .memory_limit
            .into_iter()
            .for_each(|bytes| lua.set_memory_limit(bytes));
        Ok(lua)
    }

    /// `body` runs none of the embedder's code, but through `collect::lending`.
    pub(super) fn with_context<T>(&self, body: impl FnOnce(&mut Cx) -> T) -> T {
        self.0.with_context(body)
    }

    /// Runs `body` with the arguments as roots, and catches its errors. It gives values that are roots.
    pub(super) fn attempt<const N: usize>(
        &self,
        args: [&Value; N],
        body: impl FnOnce(&mut Cx, [Raw; N]) -> runtime::Result<Raw>,
    ) -> Result<Value> {
        self.with_context(|cx| {
            let raw = self
                .raw_values(cx, args)?
                .try_into()
                .expect("it has one for each");
            let raw: [Raw; N] = raw;
            let outcome = call::holding(cx, &raw, |cx| {
                call::protected(cx, Raw::Nil, |cx| body(cx, raw))
            });
            callback::settle(cx, outcome).map(|raw| Value::of_raw(self, raw))
        })
    }

    /// Nothing may collect before they are roots.
    pub(super) fn raw_values<'a>(
        &self,
        cx: &mut Cx,
        values: impl IntoIterator<Item = &'a Value> + Clone,
    ) -> Result<Vec<Raw>> {
        let bytes = values.clone().into_iter().map(|value| {
            if let Value::String(text) = value {
                text.as_bytes().len()
            } else {
                0
            }
        });
        if std::mem::take(&mut cx.host_mut().collections.has_overflowed) {
            cx.host_mut().heap.pace.demand_major();
        }
        // The embedder may allocate without ever running a script.
        let ready = collect::poll(cx).and_then(|()| text::reserve(cx, bytes.sum()));
        callback::settle(cx, ready.map(Ok))?;
        values
            .into_iter()
            .map(|value| value.to_raw(cx.host_mut()))
            .collect()
    }

    /// The table of global variables.
    pub fn globals(&self) -> Table {
        Table(Handle::new(
            self,
            self.with_context(|cx| cx.host().globals.into()),
        ))
    }

    /// A table for the embedder's own use, which scripts reach only through `debug`.
    pub fn registry(&self) -> Table {
        Table(Handle::new(
            self,
            self.with_context(|cx| cx.host().registry.into()),
        ))
    }

    /// Limits the bytes in objects and code. Past it, allocating raises "not enough memory". Stacks can
    /// take as much again, and then overflow.
    pub fn set_memory_limit(&self, bytes: usize) {
        self.with_context(|cx| {
            cx.host_mut().heap.pace.set_limit(bytes);
            cx.set_fiber_bytes_limit(bytes / 2);
        });
    }

    /// The bytes in objects and code, dead ones included.
    pub fn used_memory(&self) -> usize {
        self.with_context(|cx| cx.host().heap.used_bytes())
    }

    /// Collects all garbage, and runs its finalizers.
    pub fn gc_collect(&self) -> Result<()> {
        self.attempt([], |cx, []| {
            collect::collect(cx, true)
                .and_then(|()| collect::finalize(cx))
                .map(|()| Raw::Nil)
        })
        .map(drop)
    }

    /// The fuel that is left, if the state has [`Options::fuel`].
    pub fn fuel(&self) -> Option<u64> {
        self.with_context(|cx| cx.fuel())
    }

    /// Replaces the fuel that is left. It is an error without [`Options::fuel`].
    pub fn set_fuel(&self, fuel: u64) -> Result<()> {
        self.with_context(|cx| cx.set_fuel(fuel))
            .map_err(|_| Error::Usage("the state was made without fuel"))
    }

    /// With [`Options::interruptible`], a handle by which any thread raises "interrupted!" in the running script.
    pub fn interrupt_handle(&self) -> Option<InterruptHandle> {
        self.with_context(|cx| cx.interrupt_handle())
    }

    /// Lets an editor debug what runs from now on, and gives it the standard streams. The state's config must
    /// be the [editor's](vm_core::debug::Session::config).
    #[cfg(feature = "dap")]
    pub fn attach(&self, editor: &vm_core::debug::Session) -> Result<()> {
        self.with_context(|cx| {
            cx.host_mut()
                .extension::<library::io::Standard>()
                .redirect(editor);
            editor
                .attach(cx, library::debug::editor::Debugger)
                .map_err(Error::external)
        })
    }

    /// Lets `warn` write to the standard error, as `warn("@on")` does.
    pub fn set_warnings(&self, on: bool) {
        self.with_context(|cx| cx.host_mut().warnings_are_on = on);
    }

    /// Writes out what `io.write` has left in the buffer of the standard output.
    pub fn flush_output(&self) {
        self.with_context(|cx| cx.host_mut().extension::<library::io::Standard>().flush());
    }

    /// Keeps the state from running `__gc` metamethods when it is closed. Files are still flushed.
    pub fn skip_finalizers(&self) {
        self.0.skips_finalizers.set(true);
    }

    /// What has run, and how.
    pub fn stats(&self) -> Stats {
        self.with_context(|cx| Stats {
            machine: cx.stats(),
            minor_collections: cx.host().collections.minor,
            major_collections: cx.host().collections.major,
        })
    }

    /// The bytecode of each live function that has been called, with its machine code. It needs `jit` or `tiered`.
    pub fn disassemble(&self) -> Result<String> {
        self.with_context(|cx| {
            let entries: Vec<_> = cx.host().codes.entries().collect();
            let mut listings = entries
                .into_iter()
                .map(|entry| cx.disassemble_native(entry))
                .collect::<runtime::Result<Vec<_>>>()
                .map_err(Error::external)?;
            listings.sort();
            Ok(listings.join("\n"))
        })
    }

    /// The opcodes that have run, with [`Config::profile`](crate::Config::profile).
    pub fn profile(&self) -> Option<Profile> {
        self.with_context(|cx| cx.profile())
    }
}

impl Inner {
    fn with_context<T>(&self, body: impl FnOnce(&mut Cx) -> T) -> T {
        // SAFETY: the embedder's code runs only between calls, when nothing else uses the Vm, or while a host
        // function has lent it its context.
        body(unsafe {
            self.context
                .get()
                .as_mut()
                .unwrap_or_else(|| &mut **self.vm.get())
        })
    }
}

impl Drop for Inner {
    fn drop(&mut self) {
        if !self.skips_finalizers.get() && !std::thread::panicking() {
            // Only lack of fuel or `os.exit` can stop them.
            _ = self.with_context(collect::close_state);
        }
    }
}

impl Default for Lua {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Lua {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Lua").finish_non_exhaustive()
    }
}

impl fmt::Display for Stats {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}\ncollections: {} minor, {} major",
            self.machine, self.minor_collections, self.major_collections
        )
    }
}
