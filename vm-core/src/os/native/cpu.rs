//! What machine code needs of the CPU, and of the way that the system has set it up.

/// Why this thread's CPU can't run machine code, if it can't.
#[cfg(target_arch = "x86_64")]
pub fn cpu_obstacle() -> Option<&'static str> {
    let mut shadow_stack: usize = 0;
    // SAFETY: it reads a register, and does nothing where there is no shadow stack.
    unsafe {
        core::arch::asm!("rdsspq {}", inout(reg) shadow_stack, options(nomem, nostack, preserves_flags));
    }
    x64_obstacle(vm_codegen::x64::meets_baseline(), shadow_stack != 0)
}

#[cfg(target_arch = "x86_64")]
fn x64_obstacle(meets_baseline: bool, has_shadow_stack: bool) -> Option<&'static str> {
    if !meets_baseline {
        return Some("the CPU is older than x86-64-v2: it lacks SSE4.1 or POPCNT");
    }
    // A trap drops the return addresses of compiled calls all at once.
    has_shadow_stack.then_some("the process has a shadow stack, which machine code does not keep")
}

#[cfg(target_arch = "aarch64")]
pub fn cpu_obstacle() -> Option<&'static str> {
    None
}

#[cfg(all(test, target_arch = "x86_64"))]
mod tests {
    use super::x64_obstacle;

    #[test]
    fn each_obstacle_has_its_own_reason() {
        assert!(x64_obstacle(false, false).unwrap().contains("x86-64-v2"));
        assert!(x64_obstacle(true, true).unwrap().contains("shadow stack"));
        assert_eq!(x64_obstacle(true, false), None);
    }
}
