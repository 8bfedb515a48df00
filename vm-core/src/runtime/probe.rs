//! What a probe does. Probes are linked in only when something counts, profiles or traces.

use super::context::Context;
use super::frame::Progress;
use super::status::Status;
use super::step::Step;
use super::walk;

impl Context {
    /// Shows the instruction at `index`, which is about to run, to the profile and the step hook.
    ///
    /// # Safety
    ///
    /// The innermost frame is published at it, with every local and operand in its slot.
    pub unsafe fn probe(context: *mut Context, index: u32) -> Status {
        // SAFETY: the caller's promise.
        unsafe {
            if (*context).config.profile {
                let function =
                    walk::running_function(context).expect("an instruction is about to run");
                (*context).execution_counts.count(function, index);
            }
            if (*context).stepping {
                Self::step(context)
            } else {
                Status::Done
            }
        }
    }

    /// # Safety
    ///
    /// As for `probe`.
    unsafe fn step(context: *mut Context) -> Status {
        // SAFETY: the caller vouches for the frames, and a step gives no way to change them.
        unsafe {
            Self::catch_at(context, Progress::Ready, || {
                let frame = walk::innermost(context)
                    .expect("an instruction is about to run")
                    .call;
                let step = Step {
                    backtrace: &|| walk::backtrace(context),
                    frame,
                };
                let config = &(*context).config;
                #[cfg(feature = "std")]
                if config.trace {
                    use std::io::Write as _;
                    // One write for the line. A reader that has gone away is no reason to stop.
                    _ = std::io::stderr().write_all(alloc::format!("{step}\n").as_bytes());
                }
                match config.on_step.as_ref().map_or(Ok(()), |hook| hook.0(&step)) {
                    Ok(()) => Status::Done,
                    Err(error) => Self::fail_at(context, error, Progress::Ready),
                }
            })
        }
    }
}
