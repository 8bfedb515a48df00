//! A unit as bytes. `docs/embedding.md` has the format.
//!
//! The bytes say what a front end would have told the builder: they name rows and count values, and
//! hold nothing that the verifier works out. So reading them trusts nothing.

mod envelope;
mod read;
mod shape;
mod stream;
mod write;

use alloc::vec::Vec;

use super::Unit;
use crate::{Error, Machine};

impl<M: Machine> Unit<M> {
    /// The unit as bytes that [`from_bytes`](Self::from_bytes) reads back, on any CPU and in any later
    /// release. Functions that are defined lazily are translated now.
    ///
    /// ```
    /// # vm_macros::machine!("tests/tiny.toml");
    /// # fn main() -> Result<(), vm_core::Error> {
    /// use vm_core::Unit;
    ///
    /// let bytes = Unit::<Tiny>::assemble("push 16 \n halt")?.to_bytes()?;
    /// assert!(Unit::<Tiny>::from_bytes(&bytes)?.find("main").is_some());
    /// assert!(Unit::<Tiny>::from_bytes(&bytes[..20]).is_err());
    /// # Ok(())
    /// # }
    /// ```
    ///
    /// # Errors
    ///
    /// Whatever a function that is defined lazily fails with, and
    /// [`ErrorKind::Limit`](crate::ErrorKind::Limit) past 4 GiB.
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        envelope::seal(&write::unit(&self.data)?)
    }

    /// Reads and verifies what [`to_bytes`](Self::to_bytes) wrote. The table may have changed since,
    /// but for its name and for the names and shapes of the rows, types and pools that the unit uses.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Invalid`](crate::ErrorKind::Invalid) if the bytes are damaged, are another table's
    /// or don't verify, and [`ErrorKind::Unsupported`](crate::ErrorKind::Unsupported) if a later
    /// release wrote them in a newer format.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        read::unit(M::SPEC, envelope::open(bytes)?).map(Self::from_data)
    }
}
