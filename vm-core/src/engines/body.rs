//! How an opcode's one Rust body reaches its operands, wherever an engine keeps them.

use vm_spec::MOST_AWAITED_SLOTS;

use crate::ids::{Entry, Fiber};
use crate::runtime::{Context, Exchange, Fault, Function};
use crate::spec::{OpSpec, Operand, Properties, Type, TypeRef};
use crate::{Machine, SlotValue, Vector, Word};

/// An opcode's semantics as rustc compiles them.
///
/// # Safety
///
/// `run` does only what `SPEC` says.
pub unsafe trait Body: 'static {
    type Machine: Machine;
    const OPCODE: u16;
    const SPEC: &'static OpSpec;
    /// Whether it can end with `Flow::Deferred`.
    const CAN_DEFER: bool = false;

    /// Reads every immediate and input that it needs before it writes anything.
    ///
    /// # Safety
    ///
    /// `site` stands at a verified instruction with this opcode.
    unsafe fn run<S: Site>(site: &mut S) -> Flow;
}

/// Runs a body. A stub can panic anywhere, so its frame is published first. So is that of a body
/// which clones or drops, unless the site has seen that nothing owns.
///
/// # Safety
///
/// As for `Body::run`.
#[inline(always)]
pub unsafe fn run_body<B: Body>(site: &mut impl Site) -> Flow {
    // SAFETY: the caller's promise.
    unsafe {
        if const { B::SPEC.stub.is_some() || B::SPEC.can(Properties::MAY_PANIC) }
            || const { B::SPEC.can(Properties::OWNS) } && !site.owns_nothing()
        {
            site.publish_for_panic();
        }
        B::run(site)
    }
}

/// Where control goes after a body.
#[derive(Clone, Copy)]
pub enum Flow {
    /// To the next instruction. Every output has been set, or written into the window.
    Next,
    /// To the label in this immediate.
    Jump(usize),
    /// To an entry of the label table in this immediate; to the last if `index` is past it.
    JumpTable {
        immediate: usize,
        index: u32,
    },
    /// Into a function that takes the window and gives the outputs. The body has already
    /// checked the signature.
    Call {
        callee: Entry,
        env: u64,
    },
    /// As `Call`, in place of the running call, whose results the callee gives.
    TailCall {
        callee: Entry,
        env: u64,
    },
    /// Back to the caller, with the window if the opcode has one and `SPEC.returns` is empty,
    /// and otherwise with what `Site::result` was given.
    Return,
    Trap(Fault),
    /// The context holds an error, or a request to the driver.
    Failed,
    /// It was about to call the host, and has changed nothing. It must run again, at a site that does not defer.
    Deferred,
}

/// An `.await` that gives a row its value.
#[derive(Clone, Copy)]
pub enum Wait {
    Call {
        callee: Entry,
        env: u64,
        /// Those of the arguments, and of the results.
        types: &'static [&'static [Type]; 2],
    },
    Resume(Fiber, &'static Exchange),
    Suspend(&'static Exchange),
}

impl Wait {
    /// The slots that it sends, and those that it waits for.
    #[inline(always)]
    pub fn types(self) -> [&'static [Type]; 2] {
        match self {
            Self::Call { types, .. } => *types,
            Self::Resume(_, exchange) | Self::Suspend(exchange) => {
                [exchange.sent, exchange.awaited]
            }
        }
    }
}

/// The types of a row's outputs and then some padding, if it can wait in place.
pub const fn awaited_outputs(op: &OpSpec) -> Option<[Type; MOST_AWAITED_SLOTS]> {
    let mut types = [Type::I64; MOST_AWAITED_SLOTS];
    let mut can = op.kept_on_jump == 0
        && op.outputs.len() <= MOST_AWAITED_SLOTS
        && op.can(Properties::FALLS_THROUGH);
    can &= !op.can(Properties::SENDS_ANY.union(Properties::KEEPS_EXTRAS));
    let mut position = 0;
    while position < op.inputs.len() {
        can &= matches!(op.inputs[position], Operand::One(_));
        position += 1;
    }
    position = 0;
    while can && position < op.outputs.len() {
        match op.outputs[position] {
            Operand::One(TypeRef::Is(ty)) => types[position] = ty,
            _ => can = false,
        }
        position += 1;
    }
    if can { Some(types) } else { None }
}

/// One instruction in a running frame. Positions index the lists of the opcode's `OpSpec`, and
/// are literals, so that they fold away.
///
/// # Safety
///
/// Each method needs a position and a type that match the `OpSpec`.
#[expect(clippy::missing_safety_doc, reason = "the trait states it once")]
pub trait Site {
    /// Whether a body may end with `Flow::Deferred`.
    const DEFERS: bool = false;

    /// As `Function::linked_immediate` gives it.
    unsafe fn immediate<T: Word>(&self, position: usize) -> T;
    unsafe fn input<T: Word>(&self, position: usize) -> T;
    unsafe fn output<T: Word>(&mut self, position: usize, value: T);
    /// The two inputs from `position` on, in one access if the site can.
    #[inline(always)]
    unsafe fn vector_input(&self, position: usize) -> Vector {
        // SAFETY: the caller's promise.
        unsafe { Vector::from_slots([self.input(position), self.input(position + 1)]) }
    }
    #[inline(always)]
    unsafe fn vector_output(&mut self, position: usize, value: Vector) {
        let [first, second] = value.into_slots();
        // SAFETY: the caller's promise.
        unsafe {
            self.output(position, first);
            self.output(position + 1, second);
        }
    }
    /// Sets one of the values that `Flow::Return` returns.
    unsafe fn result<T: Word>(&mut self, position: usize, value: T);
    /// The input window, in the frame, and its length. An output window is written over it.
    unsafe fn window(&self) -> (*mut u64, usize);
    /// The length of the output window, for an opcode that has one.
    unsafe fn output_window_len(&self) -> usize;

    /// The local that this immediate names.
    unsafe fn local<T: Word>(&self, position: usize) -> T;
    unsafe fn set_local<T: Word>(&mut self, position: usize, value: T);
    unsafe fn local_address(&self, position: usize) -> *mut u64;
    unsafe fn env(&self) -> u64;

    /// The running function, and its first slot.
    unsafe fn frame(&self) -> (*const Function, *mut u64);

    /// Whether the enum that starts at this input is still a local's, so that the row needs a clone.
    #[inline(always)]
    unsafe fn is_borrowed(&self, _position: usize) -> bool {
        false
    }

    /// Whether no input or local of the instruction owns anything.
    #[inline(always)]
    fn owns_nothing(&self) -> bool {
        false
    }

    /// The base and length of the function's memory.
    unsafe fn memory(&self) -> (*mut u8, u64);
    /// `Context::call_signature` for this instruction, if the opcode calls a dynamic target.
    unsafe fn call_signature(&self) -> u32;
    unsafe fn quicken(&mut self, opcode: u16);

    fn context(&self) -> *mut Context;
    /// Publishes the frame before a host call. At a `safepoint` every traced operand, the
    /// inputs too, is then in its slot.
    unsafe fn publish(&mut self, safepoint: bool);
    /// As `publish`, on a path that is not unlikely.
    #[inline(always)]
    unsafe fn publish_for_panic(&mut self) {
        // SAFETY: the caller's promise.
        unsafe { self.publish(false) };
    }
    /// Follows every host call, whether it failed or not, before any other use of the site.
    unsafe fn resume(&mut self, moved_memory: bool);

    /// Takes a wait and its values, at a safepoint, unless it leaves that to the runtime.
    #[inline(always)]
    unsafe fn begin_wait(&mut self, _wait: Wait, _values: &[u64]) -> bool {
        false
    }
    /// Serves the wait that it has taken, if any. It gives the slots of the outputs, or null if the engine must stop.
    #[inline(always)]
    unsafe fn finish_wait(&mut self) -> Option<*const u64> {
        None
    }
}
