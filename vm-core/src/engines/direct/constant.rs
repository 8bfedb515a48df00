//! Runs the body of an opcode that pushes a constant, while its function is linked.

use crate::engines::body::{Body, Site};
use crate::program::Instruction;
use crate::runtime::{Context, Function};
use crate::spec::Role;
use crate::word::Word;

/// The bits that an instruction pushes.
pub type Constant = fn(&Function, &Instruction) -> [u64; 2];

/// The entry of `Direct::new` for an opcode whose role is `PushesConstant`.
pub const fn constant<B: Body>() -> (u16, Constant) {
    assert!(matches!(B::SPEC.role, Role::PushesConstant));
    (B::OPCODE, |function, instruction| {
        let mut site = ConstantSite {
            function,
            instruction,
            pushed: [0; 2],
        };
        // SAFETY: the link pass gives an instruction with this opcode, which needs no frame.
        unsafe { B::run(&mut site) };
        site.pushed
    })
}

struct ConstantSite<'a> {
    function: &'a Function,
    instruction: &'a Instruction,
    pushed: [u64; 2],
}

/// The methods of `Site` that such a body never calls.
macro_rules! without_a_frame {
    ($(fn $name:ident $(<$generic:ident>)? ($($receiver:tt)*) -> $result:ty;)*) => {$(
        unsafe fn $name $(<$generic: Word>)? ($($receiver)*) -> $result {
            unreachable!("a constant depends on nothing but its immediates")
        }
    )*};
}

impl Site for ConstantSite<'_> {
    unsafe fn immediate<T: Word>(&self, position: usize) -> T {
        T::from_bits(self.function.linked_immediate(self.instruction, position))
    }

    unsafe fn output<T: Word>(&mut self, position: usize, value: T) {
        self.pushed[position] = value.to_bits();
    }

    fn context(&self) -> *mut Context {
        core::ptr::null_mut()
    }

    without_a_frame! {
        fn input<T>(&self, _: usize) -> T;
        fn result<T>(&mut self, _: usize, _: T) -> ();
        fn window(&self) -> (*mut u64, usize);
        fn output_window_len(&self) -> usize;
        fn local<T>(&self, _: usize) -> T;
        fn set_local<T>(&mut self, _: usize, _: T) -> ();
        fn local_address(&self, _: usize) -> *mut u64;
        fn env(&self) -> u64;
        fn frame(&self) -> (*const Function, *mut u64);
        fn memory(&self) -> (*mut u8, u64);
        fn call_signature(&self) -> u32;
        fn quicken(&mut self, _: u16) -> ();
        fn publish(&mut self, _: bool) -> ();
        fn resume(&mut self, _: bool) -> ();
    }
}
