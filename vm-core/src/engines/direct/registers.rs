//! What handlers pass to each other.

use core::mem::MaybeUninit;

use crate::engines::convention::in_registers;
use crate::engines::interpreter::frames;
use crate::engines::interpreter::read;
use crate::runtime::{Context, Fault, Function, SaveArea};

/// Why handlers returned to the driver.
#[derive(Clone, Copy)]
#[repr(u32)]
pub enum Exit {
    Done,
    Failed,
    /// The native stack had grown. The save area says where to go on.
    Parked,
}

/// It takes the address of its group and the fields of `Registers`. On x86-64 the fourth argument
/// is in the register that shifts need, so that one carries only an enum's tag.
pub type Handler = in_registers!("Rust" fn(
    *const u8,
    *mut u64,
    MaybeUninit<u64>,
    MaybeUninit<u32>,
    MaybeUninit<*mut u8>,
    *mut Context,
    MaybeUninit<f64>,
    MaybeUninit<f32>,
) -> Exit);

/// Defines a `Handler` whose body has the address of its fields, and its `Registers`.
macro_rules! handler {
    (
        $(#[$meta:meta])*
        $vis:vis fn $name:ident $([$($generics:tt)*])? ($fields:pat, $registers:pat) $body:block
    ) => { $crate::engines::convention::in_registers! {
        "Rust"
        $(#[$meta])*
        #[allow(clippy::too_many_arguments, reason = "each is a machine register")]
        $vis unsafe fn $name $(<$($generics)*>)? (
            ip: *const u8,
            slots: *mut u64,
            word: core::mem::MaybeUninit<u64>,
            tag: core::mem::MaybeUninit<u32>,
            memory: core::mem::MaybeUninit<*mut u8>,
            context: *mut $crate::runtime::Context,
            double: core::mem::MaybeUninit<f64>,
            single: core::mem::MaybeUninit<f32>,
        ) -> Exit {
            let cache = $crate::engines::direct::registers::Cache { word, tag, double, single };
            let $registers = $crate::engines::direct::registers::Registers { slots, cache, memory, context };
            // SAFETY: the link pass wrote this handler at `ip`, and then the fields that it reads,
            // for a verified function whose frame is at `slots`.
            unsafe {
                let $fields = ip.wrapping_add(size_of::<$crate::engines::direct::registers::Handler>());
                $body
            }
        }
    } };
}
pub(super) use handler;

/// The last micro-op's output, in the register of its class. The others hold nothing, which leaves
/// them to the compiler.
#[derive(Clone, Copy)]
pub struct Cache {
    /// Also an enum's payload.
    pub word: MaybeUninit<u64>,
    pub tag: MaybeUninit<u32>,
    pub double: MaybeUninit<f64>,
    pub single: MaybeUninit<f32>,
}

impl Cache {
    pub const EMPTY: Self = Self {
        word: MaybeUninit::uninit(),
        tag: MaybeUninit::uninit(),
        double: MaybeUninit::uninit(),
        single: MaybeUninit::uninit(),
    };

    /// A cache that holds whatever `slot` does, be it nothing.
    #[inline(always)]
    pub unsafe fn of_slot(slot: *const u64) -> Self {
        Self {
            // SAFETY: the caller gives a slot of the stack.
            word: unsafe { *slot.cast() },
            ..Self::EMPTY
        }
    }
}

#[derive(Clone, Copy)]
pub struct Registers {
    pub(super) slots: *mut u64,
    pub(super) cache: Cache,
    /// The base of the function's memory, if the machine has one.
    pub(super) memory: MaybeUninit<*mut u8>,
    pub(super) context: *mut Context,
}

// Each unsafe method needs the registers to be those of the innermost frame, and `ip` to be the
// address of a group in its code.
impl Registers {
    #[inline(always)]
    pub(super) unsafe fn entering(
        context: *mut Context,
        function: *const Function,
        slots: *mut u64,
    ) -> Self {
        // SAFETY: `function` belongs to `context`.
        let memory = MaybeUninit::new(unsafe { frames::cache_memory(context, function) });
        Self {
            slots,
            cache: Cache::EMPTY,
            memory,
            context,
        }
    }

    /// Makes these the registers of a frame of `function`.
    #[inline(always)]
    pub(super) unsafe fn switch_to(
        &mut self,
        function: *const Function,
        slots: *mut u64,
        uses_memory: bool,
    ) {
        self.slots = slots;
        if uses_memory {
            // SAFETY: `function` belongs to the context.
            self.memory
                .write(unsafe { frames::cache_memory(self.context, function) });
        }
    }

    #[inline(always)]
    pub(super) unsafe fn pass_to(self, handler: Handler, ip: *const u8) -> Exit {
        let Self {
            slots,
            cache:
                Cache {
                    word,
                    tag,
                    double,
                    single,
                },
            memory,
            context,
        } = self;
        // SAFETY: the caller's promise.
        unsafe { handler(ip, slots, word, tag, memory, context, double, single) }
    }

    #[inline(always)]
    pub(super) unsafe fn dispatch(self, ip: *const u8) -> Exit {
        // SAFETY: a group starts with its handler.
        unsafe { self.pass_to(read(ip), ip) }
    }

    /// Goes to any group. Every cycle in the code passes here.
    #[inline(always)]
    pub(super) unsafe fn jump(self, ip: *const u8) -> Exit {
        // SAFETY: the caller's promise.
        unsafe {
            if frames::must_unwind(self.context) {
                self.pass_to(park, ip)
            } else {
                self.dispatch(ip)
            }
        }
    }

    /// Goes back to the caller. The results are in their slots, and the first is cached.
    #[inline(always)]
    pub(super) unsafe fn leave(mut self, uses_memory: bool) -> Exit {
        // SAFETY: a caller that this run pushed stands after its call.
        unsafe {
            let Some(caller) = frames::pop(self.context) else {
                return Exit::Done;
            };
            let ip = (*caller).position;
            self.switch_to((*caller).function, (*caller).slots, uses_memory);
            self.jump(ip)
        }
    }

    /// Stops the guest at the micro-op that ends at `position`.
    #[inline(always)]
    pub(super) unsafe fn trap(self, position: *const u8, fault: Fault) -> Exit {
        let registers = Self {
            cache: Cache {
                word: MaybeUninit::new(fault.0.into()),
                ..Cache::EMPTY
            },
            ..self
        };
        // SAFETY: the caller's promise.
        unsafe { registers.pass_to(raise, position) }
    }
}

// These two are handlers only so that reaching them moves no register.

handler! {
    #[cold]
    #[inline(never)]
    fn park(fields, registers) {
        let ip = fields.sub(size_of::<Handler>());
        *SaveArea::parked(&raw mut (*registers.context).save_area) = (ip, registers);
        core::hint::black_box(Exit::Parked)
    }
}

handler! {
    #[cold]
    #[inline(never)]
    fn raise(fields, Registers { context, cache, .. }) {
        (*(*context).frame).position = fields.wrapping_sub(size_of::<Handler>());
        let _failed = Context::raise(context, Fault(cache.word.assume_init() as u32));
        // A result that the compiler knows is one that it would return after an ordinary call.
        core::hint::black_box(Exit::Failed)
    }
}
