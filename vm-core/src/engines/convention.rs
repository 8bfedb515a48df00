//! The calling convention of handlers, and of the way into machine code. That of Windows has only four registers
//! for arguments, which would cost handlers their tail calls.

/// Gives a function, or a type of one, the convention in which six integers are passed in registers. `$abi` is that for other systems.
#[cfg(all(windows, target_arch = "x86_64"))]
macro_rules! in_registers {
    ($abi:literal fn $($signature:tt)*) => { unsafe extern "sysv64-unwind" fn $($signature)* };
    ($abi:literal $(#[$meta:meta])* $vis:vis unsafe fn $($function:tt)*) => {
        #[allow(improper_ctypes_definitions, reason = "only Rust calls it")]
        $(#[$meta])* $vis unsafe extern "sysv64-unwind" fn $($function)*
    };
}

/// Gives a function, or a type of one, the convention in which six integers are passed in registers. Here that is `$abi`.
#[cfg(not(all(windows, target_arch = "x86_64")))]
macro_rules! in_registers {
    ($abi:literal fn $($signature:tt)*) => { unsafe extern $abi fn $($signature)* };
    ($abi:literal $(#[$meta:meta])* $vis:vis unsafe fn $($function:tt)*) => {
        $(#[$meta])* $vis unsafe extern $abi fn $($function)*
    };
}

pub(crate) use in_registers;
