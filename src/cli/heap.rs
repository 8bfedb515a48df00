//! Starting a module touches several times its size in fresh memory. A fault for each small page of that is a sixth of the time.

/// Grows the allocator's heap by what a module of this size will want, in huge pages if the system has them.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub fn prepare_for(module_bytes: u64) {
    use std::hint::black_box;

    const HUGE_PAGE: usize = 2 << 20;
    const USUAL_PADDING: libc::c_int = 128 << 10;
    const GREATEST_THRESHOLD: libc::c_int = 32 << 20;
    // Where a hypervisor takes back its guest's free memory, a huge page can cost more than its small ones.
    const MOST_BYTES: u64 = 8 << 20;
    let bytes = module_bytes.saturating_mul(5).min(MOST_BYTES) as usize;
    if bytes < HUGE_PAGE {
        return;
    }
    // SAFETY: these only tune the allocator, and advise on pages without changing what they hold.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, GREATEST_THRESHOLD);
        libc::mallopt(libc::M_TRIM_THRESHOLD, libc::c_int::MAX / 8);
        libc::mallopt(libc::M_TOP_PAD, (bytes + 2 * HUGE_PAGE) as libc::c_int);
        black_box(libc::malloc(2 * USUAL_PADDING as usize));
        libc::mallopt(libc::M_TOP_PAD, USUAL_PADDING);
        // A page that has been touched stays small, so what lies before the first whole one is left unused.
        let start = black_box(libc::malloc(USUAL_PADDING as usize))
            .wrapping_byte_add(USUAL_PADDING as usize);
        let gap = (start.addr() + 4096).next_multiple_of(HUGE_PAGE) - start.addr();
        let first = start.wrapping_byte_add(gap);
        let grown = libc::sbrk(0).addr().saturating_sub(first.addr());
        if grown > 0 && libc::madvise(first, grown, libc::MADV_HUGEPAGE) == 0 {
            black_box(libc::malloc(gap));
        }
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn prepare_for(_module_bytes: u64) {}
