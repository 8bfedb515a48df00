//! How running code reports, in one register.

use crate::error::Trap;
use crate::spec::MachineSpec;

/// How a run of an engine ended. After `Failed` the context holds an error, or a request to the driver.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
#[must_use]
pub enum Status {
    Done = 0,
    Failed = 1,
}

/// Why an engine stops the guest, small enough for a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Fault(pub u32);

impl Fault {
    pub const STACK_OVERFLOW: Self = Self(0);
    pub const OUT_OF_FUEL: Self = Self(1);
    pub const INTERRUPTED: Self = Self(2);
    pub const OUT_OF_BOUNDS: Self = Self(3);
    pub const SIGNATURE_MISMATCH: Self = Self(4);
    pub const UNALIGNED: Self = Self(5);
    pub const FIRST_OF_TABLE: u32 = 6;

    /// The trap whose message is `MachineSpec::traps[index]`.
    #[inline]
    pub const fn of_table(index: u32) -> Self {
        Self(Self::FIRST_OF_TABLE + index)
    }

    pub(super) fn trap(self, spec: &MachineSpec) -> Trap {
        match self {
            Self::STACK_OVERFLOW => Trap::StackOverflow,
            Self::OUT_OF_FUEL => Trap::OutOfFuel,
            Self::INTERRUPTED => Trap::Interrupted,
            Self::OUT_OF_BOUNDS => Trap::OutOfBounds,
            Self::SIGNATURE_MISMATCH => Trap::SignatureMismatch,
            Self::UNALIGNED => Trap::Unaligned,
            Self(code) => Trap::message(spec.traps[(code - Self::FIRST_OF_TABLE) as usize]),
        }
    }
}

/// Where a body that ran outside its engine wants control to go.
pub struct StubExit;

impl StubExit {
    pub const NEXT: u64 = 0;
    /// The results are in the frame's first slots, or in transit if the call is parked.
    pub const RETURN: u64 = 1;
    /// With the callee and its environment.
    pub const CALL: u64 = 2;
    /// Plus the position of the label or the label table, and with the index into that table.
    pub const JUMP: u64 = 3;
    /// Compiled code has caught what the body threw.
    pub const CAUGHT: u64 = 1 << 16;
    /// Compiled code has resumed the row's fiber, and sends it the values that are in the arguments.
    pub const RESUMED: u64 = Self::CAUGHT + 1;
}
