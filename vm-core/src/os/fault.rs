//! Turns a guest's fault on a guard page into a call, and passes on every other fault.

use core::ffi::{c_int, c_void};
use std::sync::OnceLock;

use libc::{SA_ONSTACK, SA_SIGINFO, SIG_DFL, SIG_IGN, SIGSEGV, sigaction, siginfo_t, ucontext_t};

/// Gives the routine to call for a fault at an instruction's address, if the fault is a guest's.
type Recognise = fn(usize) -> Option<usize>;

struct Handling {
    recognise: Recognise,
    previous: sigaction,
}

static HANDLING: OnceLock<Handling> = OnceLock::new();

/// From now on, a fault that `recognise` knows goes on as a call to the routine that it gives,
/// with a return address one past the instruction's.
#[inline]
pub fn catch_faults(recognise: Recognise) {
    HANDLING.get_or_init(|| {
        // SAFETY: zeros are a valid `sigaction`, and `on_fault` has the signature that the flags say.
        unsafe {
            let [mut ours, mut previous]: [sigaction; 2] = core::mem::zeroed();
            ours.sa_sigaction = (on_fault as *const ()).expose_provenance();
            ours.sa_flags = SA_SIGINFO | SA_ONSTACK;
            libc::sigaction(SIGSEGV, &ours, &mut previous);
            Handling {
                recognise,
                previous,
            }
        }
    });
}

unsafe extern "C" fn on_fault(signal: c_int, info: *mut siginfo_t, machine: *mut c_void) {
    // Another thread is still installing this handler. The instruction will fault again.
    let Some(Handling {
        recognise,
        previous,
    }) = HANDLING.get()
    else {
        return;
    };
    // SAFETY: the system passes the fault's details and the thread's registers, and the previous
    // handler is called as its own flags say.
    unsafe {
        let is_sent = (*info).si_code <= 0;
        if !is_sent && divert(&mut *machine.cast(), *recognise) {
            return;
        }
        match previous.sa_sigaction {
            SIG_IGN if is_sent => {}
            SIG_DFL | SIG_IGN => {
                libc::sigaction(signal, previous, core::ptr::null_mut());
                libc::raise(signal);
            }
            handler if previous.sa_flags & SA_SIGINFO != 0 => {
                type Detailed = unsafe extern "C" fn(c_int, *mut siginfo_t, *mut c_void);
                core::mem::transmute::<usize, Detailed>(handler)(signal, info, machine);
            }
            handler => core::mem::transmute::<usize, unsafe extern "C" fn(c_int)>(handler)(signal),
        }
    }
}

#[cfg(target_arch = "x86_64")]
fn divert(machine: &mut ucontext_t, recognise: Recognise) -> bool {
    let (registers, [rip, rsp]) = (
        &mut machine.uc_mcontext.gregs,
        [libc::REG_RIP as usize, libc::REG_RSP as usize],
    );
    let Some(routine) = recognise(registers[rip] as usize) else {
        return false;
    };
    registers[rsp] -= 8;
    // SAFETY: compiled code keeps nothing below its stack pointer, and a signal's frame starts lower.
    unsafe {
        core::ptr::with_exposed_provenance_mut::<i64>(registers[rsp] as usize)
            .write(registers[rip] + 1)
    };
    registers[rip] = routine as i64;
    true
}

#[cfg(target_arch = "aarch64")]
fn divert(machine: &mut ucontext_t, recognise: Recognise) -> bool {
    let registers = &mut machine.uc_mcontext;
    let Some(routine) = recognise(registers.pc as usize) else {
        return false;
    };
    (registers.regs[30], registers.pc) = (registers.pc + 1, routine as u64);
    true
}
