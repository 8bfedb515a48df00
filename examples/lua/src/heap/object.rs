//! Closures and their cells, and the objects that own Rust values: prototypes, threads and userdata.

use std::any::Any;
use std::rc::Rc;
use std::{ptr, slice};

use vm_core::{Fiber, Word};

use super::table::Table;
use super::value::{Gc, Value};
use super::{Heap, OutOfMemory};
use crate::compiler::Version;
use crate::runtime::native::Native;
use crate::syntax::ast::{Chunk, Function, FunctionId};

/// The home of a variable that a closure captures.
#[repr(C)]
pub struct Cell {
    pub value: Value,
    pub is_watched: bool,
}

/// How the table sees a closure's pointer to one, so that its facts can speak of that.
#[repr(C)]
pub struct Upvalue {
    pub cell: *mut Cell,
}

/// Pointers to its cells follow it.
#[repr(C, align(8))]
pub struct Closure {
    pub prototype: *mut Prototype,
    pub is_watched: bool,
    /// The `Builtin` that rows may run in its place, or 0.
    pub builtin: u8,
}

macro_rules! builtins {
    ($($name:ident)*) => {
        /// The functions of the library that the table knows.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Builtin { None, $($name),* }

        /// Each as a number, for the table.
        #[allow(non_upper_case_globals, dead_code)]
        pub mod builtins { $(pub const $name: u8 = super::Builtin::$name as u8;)* }
    };
}

builtins! { Next NextItem Type Assert Select Pairs Ipairs GetMetatable SetMetatable Floor Ceil Sqrt Curve Random Abs Min Max Byte Len RawGet Char Sub Insert Remove Yield }

/// A call with fewer arguments finds its callee's version without the host.
pub const ENTRIES: usize = 16;

/// What the closures of one function share.
#[repr(C)]
pub struct Prototype {
    /// The bits of the entry for each number of arguments, or 0.
    pub entries: [u64; ENTRIES],
    pub is_native: bool,
    pub is_marked: bool,
    pub is_watched: bool,
    pub upvalues: u8,
    pub native: Option<&'static Native>,
    /// A native function that is written in Lua has none until it is first called.
    pub source: Option<(Rc<Chunk>, FunctionId)>,
    pub versions: Vec<Rc<Version>>,
    /// Those of the functions in it, once it has been compiled.
    pub children: Vec<Gc<Prototype>>,
    /// What its code takes outside the heap.
    pub bytes: usize,
    /// The window and the number of arguments of the last call that had them in the open list, and its entry.
    pub last_listed: Option<((u16, u32), vm_core::Entry)>,
}

pub const SUSPENDED: u8 = 0;
pub const RUNNING: u8 = 1;
pub const NORMAL: u8 = 2;
pub const DEAD: u8 = 3;

/// How deeply resumptions, protected calls, and calls from Rust can each nest.
pub const MAX_NESTING: u32 = 195;

pub struct Thread {
    pub is_marked: bool,
    pub is_watched: bool,
    pub status: u8,
    pub has_started: bool,
    /// How many threads wait for it.
    pub depth: u32,
    /// The calls in progress that it can't yield across.
    pub barriers: u32,
    /// The protected calls in progress.
    pub protected: u32,
    /// The length of `closers`, for the table.
    pub closer_count: u32,
    /// The message handler of the innermost protected call.
    pub handler: Value,
    /// The thread that resumed it, while it runs.
    pub parent: *mut Thread,
    pub fiber: Fiber,
    pub has_fiber: bool,
    /// Its function until it starts, and its error once it `has_failed`.
    pub value: Value,
    pub has_failed: bool,
    pub closers: Vec<Value>,
    pub hook: Hook,
}

#[derive(Clone, Copy, Default)]
pub struct Hook {
    pub on_call: bool,
    pub on_return: bool,
    pub on_line: bool,
    pub count: u32,
    /// How many instructions are left until the next count event.
    pub countdown: u32,
    /// A call has begun, and is reported once its parameters are in place.
    pub owes_call: bool,
    /// The jump that ran last, if the last instruction was one.
    pub last_jump: Option<u32>,
}

pub struct Userdata {
    pub is_marked: bool,
    pub is_watched: bool,
    pub has_finalizer: bool,
    pub meta: Option<Gc<Table>>,
    /// Absent if it takes none.
    pub user_value: Option<Value>,
    pub data: Rc<dyn Any>,
    pub bytes: usize,
}

/// An object that is a `Box`, and is dropped when it is collected.
#[derive(Clone, Copy)]
pub enum Resource {
    Prototype(Gc<Prototype>),
    Thread(Gc<Thread>),
    Userdata(Gc<Userdata>),
}

/// About what the machine keeps for a fiber with a few calls.
const FIBER_BYTES: usize = 800;

impl Resource {
    pub(super) fn mark_mut(&mut self) -> &mut bool {
        match self {
            Self::Prototype(prototype) => &mut prototype.is_marked,
            Self::Thread(thread) => &mut thread.is_marked,
            Self::Userdata(userdata) => &mut userdata.is_marked,
        }
    }

    pub(super) fn size(self) -> usize {
        match self {
            Self::Prototype(prototype) => size_of::<Prototype>() + prototype.bytes,
            Self::Thread(_) => size_of::<Thread>() + FIBER_BYTES,
            Self::Userdata(userdata) => size_of::<Userdata>() + userdata.bytes,
        }
    }

    /// # Safety
    ///
    /// It is not used again.
    pub unsafe fn free(self) {
        // SAFETY: each is a leaked box.
        unsafe {
            match self {
                Self::Prototype(prototype) => drop(Box::from_raw(prototype.raw())),
                Self::Thread(thread) => drop(Box::from_raw(thread.raw())),
                Self::Userdata(userdata) => drop(Box::from_raw(userdata.raw())),
            }
        }
    }
}

impl Prototype {
    /// Its source, unless it is native.
    pub fn script(&self) -> Option<(&Chunk, &Function)> {
        let (chunk, id) = self.source.as_ref().filter(|_| !self.is_native)?;
        Some((chunk, &chunk[*id]))
    }
}

impl Closure {
    pub fn size_for(upvalues: usize) -> usize {
        size_of::<Self>() + upvalues * size_of::<*mut Cell>()
    }
}

impl Gc<Closure> {
    #[inline]
    pub fn prototype(self) -> Gc<Prototype> {
        Gc::new(self.prototype)
    }

    /// One is absent only while the closure is being made.
    #[inline]
    pub fn cells<'a>(self) -> &'a mut [Option<Gc<Cell>>] {
        // SAFETY: so many pointers follow it, and an absent `Gc` is null.
        unsafe { slice::from_raw_parts_mut(self.tail(), self.prototype().upvalues.into()) }
    }

    #[inline]
    pub fn upvalue(self, index: usize) -> Value {
        self.cells()[index].map_or(Value::Nil, |cell| cell.value)
    }

    #[inline]
    pub fn set_upvalue(self, heap: &mut Heap, index: usize, value: Value) {
        if let Some(mut cell) = self.cells()[index] {
            cell.value = value;
            heap.touch_with(cell.into(), value);
        }
    }
}

impl Hook {
    pub fn is_set(&self) -> bool {
        self.on_call || self.on_return || self.on_line || self.count != 0
    }
}

impl Gc<Thread> {
    /// It, and the threads that wait for it.
    pub fn chain(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |thread| Gc::nullable(thread.parent))
    }
}

impl Thread {
    pub fn fiber(&self) -> Option<Fiber> {
        self.has_fiber.then_some(self.fiber)
    }

    pub fn push_closer(&mut self, value: Value) {
        self.closers.push(value);
        self.closer_count += 1;
    }

    /// Forgets the others, which are never closed.
    pub fn keep_closers(&mut self, count: usize) {
        self.closers.truncate(count);
        self.closer_count = self.closers.len() as u32;
    }

    pub fn pop_closer(&mut self) -> Option<Value> {
        self.closer_count = self.closer_count.saturating_sub(1);
        self.closers.pop()
    }
}

impl Heap {
    /// A closure with a new cell for each upvalue. They hold these values, and then `nil`.
    pub fn closure(
        &mut self,
        prototype: Gc<Prototype>,
        values: &[Value],
    ) -> Result<Gc<Closure>, OutOfMemory> {
        let mut closure = Gc::new(
            self.allocate(Closure::size_for(prototype.upvalues.into()))?
                .cast::<Closure>(),
        );
        closure.prototype = prototype.raw();
        for (index, place) in closure.cells().iter_mut().enumerate() {
            let mut cell = Gc::new(self.allocate(size_of::<Cell>())?.cast::<Cell>());
            cell.value = values.get(index).copied().into();
            *place = Some(cell);
        }
        Ok(closure)
    }

    fn own<T>(&mut self, object: T, wrap: fn(Gc<T>) -> Resource) -> Result<Gc<T>, OutOfMemory> {
        let object = Gc::new(Box::into_raw(Box::new(object)));
        self.resources.push(wrap(object));
        self.charge(wrap(object).size())?;
        Ok(object)
    }

    pub fn prototype(
        &mut self,
        native: Option<&'static Native>,
        source: Option<(Rc<Chunk>, FunctionId)>,
        upvalues: u8,
    ) -> Result<Gc<Prototype>, OutOfMemory> {
        let bytes = source
            .as_ref()
            .map_or(0, |(chunk, function)| chunk.share_of(*function));
        let prototype = Prototype {
            entries: [0; ENTRIES],
            last_listed: None,
            is_native: native.is_some(),
            is_marked: false,
            is_watched: false,
            upvalues,
            native,
            source,
            versions: Vec::new(),
            children: Vec::new(),
            bytes,
        };
        self.own(prototype, Resource::Prototype)
    }

    pub fn thread(&mut self, function: Value) -> Result<Gc<Thread>, OutOfMemory> {
        let thread = Thread {
            is_marked: false,
            is_watched: false,
            status: SUSPENDED,
            has_started: false,
            depth: 0,
            barriers: 0,
            protected: 0,
            closer_count: 0,
            handler: Value::Nil,
            parent: ptr::null_mut(),
            fiber: Fiber::from_bits(0),
            has_fiber: false,
            value: function,
            has_failed: false,
            closers: Vec::new(),
            hook: Hook::default(),
        };
        self.own(thread, Resource::Thread)
    }

    pub fn userdata(
        &mut self,
        data: Rc<dyn Any>,
        user_value: Option<Value>,
    ) -> Result<Gc<Userdata>, OutOfMemory> {
        let bytes = size_of_val(&*data);
        let userdata = Userdata {
            is_marked: false,
            is_watched: false,
            has_finalizer: false,
            meta: None,
            user_value,
            data,
            bytes,
        };
        self.own(userdata, Resource::Userdata)
    }
}
