//! Everything that one Lua has, but for its Vm.

use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::ptr;
use std::rc::Rc;

use hashbrown::HashMap;
use slab::Slab;
use vm_core::{Error, HostContext};

use super::frames::Codes;
use super::loops::Loop;
use super::native::Native;
use super::results::Results;
use crate::heap::event::Event;
use crate::heap::object::{Builtin, Closure, Prototype, RUNNING, Thread};
use crate::heap::table::Table;
use crate::heap::value::{Gc, TYPE_NAMES, Value};
use crate::heap::{Heap, OutOfMemory};
use crate::machine::Machine;
use crate::random::{self, Generator};
use vm_heap::Run;

pub type Cx<'a> = HostContext<'a, Machine>;
pub type Result<T> = std::result::Result<T, Error>;

pub struct State {
    // The table's `[host.fields]`.
    pub runs: *mut Run,
    pub results: Results,
    pub thread: *mut Thread,
    pub callee: Value,
    pub receiver: Value,
    pub any_string: *mut Table,
    pub characters: *mut Value,
    pub type_names: *mut Value,
    pub next: Value,
    pub next_item: Value,
    pub numbers_have_metatable: bool,
    pub test_relay: u64,
    pub assignment_relay: u64,

    pub heap: Heap,
    pub main: Gc<Thread>,
    pub globals: Gc<Table>,
    pub registry: Gc<Table>,
    /// For each type whose values have none of their own.
    metatables: [Option<Gc<Table>>; TYPE_NAMES.len()],
    /// What `characters` and `type_names` point into.
    strings: Vec<Value>,
    pub out_of_memory: Value,
    /// Values that Rust code needs across a collection, as a stack.
    pub held: Vec<Value>,
    /// Values that the embedder has.
    pub handles: Rc<RefCell<Slab<Value>>>,
    builtins: Vec<Gc<Closure>>,
    natives: HashMap<*const Native, Gc<Prototype>>,

    pub codes: Codes,
    pub plan: Loop,
    generator: Option<Generator>,
    /// Spare room for building a string.
    pub buffer: Vec<u8>,
    /// The calls from Rust in progress, and the message handlers among them.
    pub nesting: u32,
    pub handlers_running: u32,
    pub is_finalizing: bool,
    /// An error that no script may catch, from a message handler, which can't fail.
    pub fatal: Option<Error>,
    /// What the call that a hook is about has been given, or returns.
    pub transfer: Option<Transfer>,
    /// Whether the running call can wait for a future.
    pub can_wait: bool,
    pub warnings_are_on: bool,
    pub collections: Collections,
    /// The Rust values of dead userdata. Their destructors may use the API, so a collection only lists them.
    pub to_drop: Vec<Rc<dyn Any>>,
    /// Where the API finds the context of the host function that runs the embedder's code.
    pub context: Rc<std::cell::Cell<*mut Cx<'static>>>,
    /// What the libraries and the API keep, each under its own type.
    extensions: Vec<(TypeId, Rc<dyn Any>)>,
}

pub struct Transfer {
    pub values: Vec<Value>,
    pub is_return: bool,
}

#[derive(Default)]
pub struct Collections {
    pub minor: u64,
    pub major: u64,
    /// What the stacks took after the last one.
    pub stack_bytes: usize,
    /// A stack has lacked room since the embedder's last call, and dead threads may be what fills it.
    pub has_overflowed: bool,
}

impl State {
    pub fn new() -> std::result::Result<Self, OutOfMemory> {
        let mut heap = Heap::new()?;
        let mut strings = Vec::with_capacity(256 + TYPE_NAMES.len());
        for byte in 0..=u8::MAX {
            strings.push(Value::from(heap.pinned_string([byte])?));
        }
        for name in TYPE_NAMES {
            strings.push(heap.pinned_string(name)?.into());
        }
        let mut main = heap.thread(Value::Nil)?;
        (main.status, main.has_started, main.barriers) = (RUNNING, true, 1);
        let (globals, registry) = (heap.table(0, 0)?, heap.table(2, 0)?);
        registry
            .item_list()
            .copy_from_slice(&[main.into(), globals.into()]);
        Ok(Self {
            runs: heap.blocks.runs(),
            results: Results::new(),
            thread: main.raw(),
            callee: Value::Nil,
            receiver: Value::Nil,
            any_string: heap.table(0, 0)?.raw(),
            characters: strings.as_mut_ptr(),
            type_names: strings.as_mut_ptr().wrapping_add(256),
            next: Value::Nil,
            next_item: Value::Nil,
            out_of_memory: heap.pinned_string(OutOfMemory.to_string())?.into(),
            heap,
            main,
            globals,
            registry,
            metatables: [None; _],
            strings,
            held: Vec::new(),
            handles: Rc::default(),
            builtins: Vec::new(),
            natives: HashMap::new(),
            codes: Codes::default(),
            numbers_have_metatable: false,
            test_relay: 0,
            assignment_relay: 0,
            generator: None,
            plan: Loop::default(),
            buffer: Vec::new(),
            nesting: 0,
            handlers_running: 0,
            is_finalizing: false,
            fatal: None,
            transfer: None,
            can_wait: false,
            warnings_are_on: false,
            collections: Collections::default(),
            to_drop: Vec::new(),
            context: Rc::new(ptr::null_mut::<Cx>().into()),
            extensions: Vec::new(),
        })
    }

    #[inline]
    pub fn running(&self) -> Gc<Thread> {
        Gc::new(self.thread)
    }

    #[inline]
    pub fn string(&mut self, bytes: impl AsRef<[u8]>) -> std::result::Result<Value, OutOfMemory> {
        match *bytes.as_ref() {
            [byte] => Ok(self.strings[usize::from(byte)]),
            ref bytes => self.heap.string(bytes).map(Value::from),
        }
    }

    #[inline]
    pub fn name_of_type(&self, value: Value) -> Value {
        self.strings[256 + value.type_number()]
    }

    #[inline]
    pub fn metatable(&self, value: Value) -> Option<Gc<Table>> {
        match value {
            Value::Table(table) => Gc::new(table).metatable(),
            Value::Userdata(userdata) => Gc::new(userdata).meta,
            _ => self.metatables[value.type_number()],
        }
    }

    pub fn set_metatable(&mut self, value: Value, meta: Option<Gc<Table>>) {
        match value {
            Value::Table(_) | Value::Userdata(_) => return self.heap.set_metatable(value, meta),
            Value::Str(_) => {
                let mut any_string = Gc::new(self.any_string);
                any_string.meta = meta.map_or(ptr::null_mut(), Gc::raw);
                self.heap.touch(any_string.into());
            }
            Value::Int(_) | Value::Float(_) => self.numbers_have_metatable = meta.is_some(),
            _ => {}
        }
        self.metatables[value.type_number()] = meta;
    }

    #[inline]
    pub fn metamethod(&self, value: Value, event: Event) -> Option<Value> {
        self.heap.metamethod(self.metatable(value), event)
    }

    /// The type of a value as messages name it.
    pub fn type_of(&self, value: Value) -> String {
        let is_object = matches!(value, Value::Table(_) | Value::Userdata(_));
        match self
            .metamethod(value, Event::Name)
            .and_then(Value::as_string)
        {
            Some(name) if is_object => name.lossy().into_owned(),
            _ => value.type_name().into(),
        }
    }

    /// A new closure of a native function.
    pub fn native(
        &mut self,
        native: &'static Native,
        upvalues: &[Value],
    ) -> std::result::Result<Gc<Closure>, OutOfMemory> {
        let prototype = match self.natives.get(&ptr::from_ref(native)) {
            Some(&prototype) => prototype,
            None => self
                .heap
                .prototype(Some(native), None, native.upvalues.len() as u8)?,
        };
        self.natives.insert(native, prototype);
        let mut closure = self.heap.closure(prototype, upvalues)?;
        if native.builtin != Builtin::None {
            closure.builtin = native.builtin as u8;
            self.builtins.push(closure);
        }
        Ok(closure)
    }

    pub fn builtin(&self, builtin: Builtin) -> Option<Gc<Closure>> {
        self.builtins.iter().copied().find(|closure| {
            closure
                .prototype()
                .native
                .is_some_and(|native| native.builtin == builtin)
        })
    }

    /// Lets rows do the work of library functions in their place, which no hook would see.
    pub fn allow_builtins(&mut self, on: bool) {
        for closure in &mut self.builtins {
            closure.builtin = closure
                .prototype()
                .native
                .filter(|_| on)
                .map_or(Builtin::None, |native| native.builtin) as u8;
        }
    }

    /// The table that has this name in the registry, which is made if there is none.
    pub fn registered(&mut self, name: &str) -> std::result::Result<Gc<Table>, OutOfMemory> {
        if let Some(table) = self.registry.get(self.string(name)?).as_table() {
            return Ok(table);
        }
        let table = self.heap.table(0, 0)?;
        self.registry.set_named(&mut self.heap, name, table)?;
        Ok(table)
    }

    /// The one value of this type that the state has.
    #[inline]
    pub fn extension<T: Any + Default>(&mut self) -> Rc<T> {
        if let Some((_, found)) = self
            .extensions
            .iter()
            .find(|extension| extension.0 == TypeId::of::<T>())
        {
            // SAFETY: it is listed under its type.
            return unsafe { Rc::from_raw(Rc::into_raw(Rc::clone(found)).cast()) };
        }
        let new = Rc::<T>::default();
        self.extensions.push((TypeId::of::<T>(), new.clone()));
        new
    }

    /// That of `math.random`.
    #[inline]
    pub fn generator(&mut self) -> &mut Generator {
        self.generator
            .get_or_insert_with(|| Generator::new(random::any_seed()))
    }

    pub(super) fn mark_roots(&mut self) {
        let tables = [self.globals, self.registry, Gc::new(self.any_string)].map(Value::from);
        let others = [
            self.main.into(),
            self.running().into(),
            self.next,
            self.next_item,
        ];
        let metatables = self.metatables.map(Value::from);
        let handles = self.handles.borrow();
        let roots = tables
            .iter()
            .chain(&others)
            .chain(&metatables)
            .chain(&self.held);
        roots
            .chain(handles.iter().map(|handle| handle.1))
            .for_each(|&root| self.heap.mark_root(root));
        self.builtins
            .iter()
            .for_each(|&closure| self.heap.mark_root(closure.into()));
        self.natives
            .values()
            .for_each(|&prototype| self.heap.mark_prototype(prototype));
    }
}
