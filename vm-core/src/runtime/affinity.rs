//! A Vm is `Send` whenever its host is. If its values are not, it belongs to one thread for as long
//! as it keeps any between calls.

use super::context::Context;
use crate::error::{Error, ErrorKind};

impl Context {
    /// Comes before any use of the values that the Vm keeps, and before it keeps more.
    #[inline(always)]
    pub(super) fn check_thread(&self) -> Result<(), Error> {
        if self.spec().can_keep_values || self.claim_thread() {
            return Ok(());
        }
        Err(Error::new(
            ErrorKind::Usage,
            "the Vm holds values that are not `Send`, so only the thread that made them can use it",
        ))
    }

    #[cfg(feature = "std")]
    fn claim_thread(&self) -> bool {
        let here = Some(std::thread::current().id());
        if self.fibers.count() == 0 && self.exceptions.is_empty() {
            self.home.set(here);
        }
        self.home.get() == here
    }

    /// `can_keep` has let nothing stay.
    #[cfg(not(feature = "std"))]
    fn claim_thread(&self) -> bool {
        true
    }

    /// Refuses what would keep values between calls, if nothing could then tell threads apart.
    pub(super) fn can_keep(&self) -> Result<(), Error> {
        if cfg!(feature = "std") || self.spec().can_keep_values {
            return self.check_thread();
        }
        Err(Error::new(
            ErrorKind::Unsupported,
            "a value type is not `Send`, so the host must not be; give it a `PhantomData` of that type",
        ))
    }
}
