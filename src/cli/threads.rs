//! WASI's threads. Each has a store and an instance of its own, and all have the same shared memories and system.

use std::sync::Arc;
use std::sync::atomic::{AtomicI32, Ordering};
use std::{process, thread};

use opforge::{Caller, Error, Instance, Memory, Module, SendLinker, SharedMemory, Store};

use super::report::Failure;

const MAX_RUNNING: usize = 1024;
const MAX_ID: i32 = (1 << 29) - 1;

/// As much as a main thread usually has.
const STACK_BYTES: usize = 8 << 20;

/// What `thread-spawn` gives when it fails: `EAGAIN`, negated.
const TRY_AGAIN: i32 = -6;

pub type NewStore = Box<dyn Fn() -> Result<Store, Error> + Send + Sync>;

struct Process {
    module: Module,
    system: SendLinker,
    /// With the module and the name of their imports.
    memories: Vec<(String, String, SharedMemory)>,
    new_store: NewStore,
    last_id: AtomicI32,
}

/// The instance of the main thread, with each shared memory that the module imports.
pub fn instantiate(
    store: &mut Store,
    module: &Module,
    system: SendLinker,
    new_store: NewStore,
) -> Result<Instance, Error> {
    let (mut own, mut memories) = (Vec::new(), Vec::new());
    for (from, name, ty) in module.imported_memories().filter(|(.., ty)| ty.is_shared()) {
        let memory = Memory::of_type(store, ty)?;
        memories.push((from.to_owned(), name.to_owned(), memory.share(store)?));
        own.push(memory);
    }
    if memories.is_empty() {
        return system.instantiate(store, module);
    }
    let process = Process {
        module: module.clone(),
        system,
        memories,
        new_store,
        last_id: AtomicI32::new(0),
    };
    Arc::new(process).instantiate(store, own)
}

impl Process {
    fn instantiate(
        self: Arc<Self>,
        store: &mut Store,
        memories: Vec<Memory>,
    ) -> Result<Instance, Error> {
        let (mut linker, module) = (self.system.clone(), self.module.clone());
        for ((from, name, _), memory) in self.memories.iter().zip(memories) {
            linker.define(from, name, memory);
        }
        linker.func(
            "wasi",
            "thread-spawn",
            move |_: &mut Caller, argument: i32| Ok(self.spawn(argument).unwrap_or(TRY_AGAIN)),
        );
        linker.instantiate(store, &module)
    }

    /// Gives the new thread's id.
    fn spawn(self: &Arc<Self>, argument: i32) -> Option<i32> {
        // Each thread has the process once, in its `thread-spawn`.
        if Arc::strong_count(self) > MAX_RUNNING {
            return None;
        }
        let next = |last: i32| (last < MAX_ID).then(|| last + 1);
        let id = self
            .last_id
            .fetch_update(Ordering::Relaxed, Ordering::Relaxed, next)
            .ok()?
            + 1;
        let process = Arc::clone(self);
        let run = move || {
            // A trap or an exit in one thread ends them all.
            if let Err(error) = process.run(id, argument) {
                process::exit(Failure::from(error).report().into());
            }
        };
        thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn(run)
            .ok()
            .map(|_| id)
    }

    fn run(self: Arc<Self>, id: i32, argument: i32) -> Result<(), Error> {
        let mut store = (self.new_store)()?;
        // SAFETY: only WASI looks at the memory, and only at the bytes that the guest's call names.
        let memories = self
            .memories
            .iter()
            .map(|(.., memory)| unsafe { memory.attach(&mut store) });
        let memories = memories.collect::<Result<_, _>>()?;
        let start = self
            .instantiate(&mut store, memories)?
            .func("wasi_thread_start")?;
        store.call(start, (id, argument))
    }
}
