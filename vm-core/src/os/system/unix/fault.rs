//! Turns a guest's fault on a guard page into a call, and passes on every other fault.

use core::ffi::{c_int, c_void};
use core::ptr::{null, null_mut};
use core::sync::atomic::{AtomicBool, Ordering};
use std::sync::OnceLock;

use libc::{SA_NODEFER, SA_ONSTACK, SA_RESETHAND, SA_RESTART, SA_SIGINFO};
use libc::{SIG_DFL, SIG_IGN, SIGSEGV, sigaction, siginfo_t, ucontext_t};

use super::signal_mask;
use crate::os::system::Recognise;

struct Handling {
    recognise: Recognise,
    previous: sigaction,
    /// The previous handler asked to run only once, and has.
    is_spent: AtomicBool,
}

static HANDLING: OnceLock<Handling> = OnceLock::new();

/// From now on, a fault that `recognise` knows goes on at the trampoline that it gives,
/// with `rax` or the link register one past the instruction.
pub fn catch_faults(recognise: Recognise) {
    HANDLING.get_or_init(|| {
        // SAFETY: zeros are a valid `sigaction`, and `on_fault` has the signature that the flags say.
        unsafe {
            let [mut ours, mut previous]: [sigaction; 2] = core::mem::zeroed();
            libc::sigaction(SIGSEGV, null(), &mut previous);
            ours.sa_sigaction = (on_fault as *const ()).expose_provenance();
            ours.sa_flags = SA_SIGINFO | SA_ONSTACK | previous.sa_flags & SA_RESTART;
            libc::sigaction(SIGSEGV, &ours, &mut previous);
            Handling {
                recognise,
                previous,
                is_spent: AtomicBool::new(false),
            }
        }
    });
}

unsafe extern "C" fn on_fault(signal: c_int, info: *mut siginfo_t, machine: *mut c_void) {
    // Another thread is still installing this handler. The instruction will fault again.
    let Some(handling) = HANDLING.get() else {
        return;
    };
    // SAFETY: the system passes the fault's details and the thread's registers.
    unsafe {
        if is_sent(&*info) || !divert(&mut *machine.cast(), handling.recognise) {
            handling.pass_on(signal, info, machine);
        }
    }
}

/// Whether a process sent the signal, and no instruction faulted.
fn is_sent(info: &siginfo_t) -> bool {
    info.si_code <= 0
}

impl Handling {
    /// Does what the system would have done under the previous action.
    ///
    /// # Safety
    ///
    /// The arguments are those of a running handler.
    unsafe fn pass_on(&self, signal: c_int, info: *mut siginfo_t, machine: *mut c_void) {
        let previous = &self.previous;
        let has = |flag: c_int| previous.sa_flags & flag != 0;
        let handler = match previous.sa_sigaction {
            SIG_IGN => SIG_IGN,
            _ if has(SA_RESETHAND) && self.is_spent.swap(true, Ordering::Relaxed) => SIG_DFL,
            handler => handler,
        };
        // SAFETY: the handler is called as its own flags say, and returning from this one restores
        // the mask.
        unsafe {
            if handler == SIG_IGN && is_sent(&*info) {
                return;
            }
            if matches!(handler, SIG_DFL | SIG_IGN) {
                libc::signal(signal, SIG_DFL);
                libc::raise(signal);
                return;
            }
            if has(SA_NODEFER) {
                signal_mask::change(libc::SIG_UNBLOCK);
            }
            libc::pthread_sigmask(libc::SIG_BLOCK, &previous.sa_mask, null_mut());
            if has(SA_SIGINFO) {
                type Detailed = unsafe extern "C" fn(c_int, *mut siginfo_t, *mut c_void);
                core::mem::transmute::<usize, Detailed>(handler)(signal, info, machine);
            } else {
                core::mem::transmute::<usize, unsafe extern "C" fn(c_int)>(handler)(signal);
            }
        }
    }
}

#[cfg(target_arch = "x86_64")]
fn divert(machine: &mut ucontext_t, recognise: Recognise) -> bool {
    let registers = &mut machine.uc_mcontext.gregs;
    let [rip, rax] = [libc::REG_RIP as usize, libc::REG_RAX as usize];
    let Some(trampoline) = recognise(registers[rip] as usize) else {
        return false;
    };
    (registers[rax], registers[rip]) = (registers[rip] + 1, trampoline as i64);
    true
}

#[cfg(target_arch = "aarch64")]
fn divert(machine: &mut ucontext_t, recognise: Recognise) -> bool {
    let registers = &mut machine.uc_mcontext;
    let Some(trampoline) = recognise(registers.pc as usize) else {
        return false;
    };
    (registers.regs[30], registers.pc) = (registers.pc + 1, trampoline as u64);
    true
}
