//! What only Unix can do to a descriptor, and what stands in for it elsewhere.

pub(super) use imp::{set_flags, unbuffered};

#[cfg(unix)]
mod imp {
    use std::io::{self, IoSlice, Read, Write};
    use std::os::fd::AsFd;

    use cap_std::fs::File;
    use rustix::fs::{OFlags, fcntl_setfl};

    use crate::wasi::descriptors::flags;
    use crate::wasi::errno::Result;

    pub fn set_flags(file: &File, fd_flags: u32) -> Result {
        let mut wanted = OFlags::empty();
        wanted.set(OFlags::APPEND, fd_flags & flags::APPEND != 0);
        wanted.set(OFlags::NONBLOCK, fd_flags & flags::NONBLOCK != 0);
        Ok(fcntl_setfl(file, wanted).map_err(io::Error::from)?)
    }

    pub struct Unbuffered<T>(T);

    /// Rust's buffers would take input that the guest never asked for, and keep output that it
    /// was told had failed.
    pub fn unbuffered<T>(stream: T) -> Unbuffered<T> {
        Unbuffered(stream)
    }

    impl<T: AsFd> Read for Unbuffered<T> {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            Ok(rustix::io::read(&self.0, buffer)?)
        }
    }

    impl<T: AsFd + Write> Write for Unbuffered<T> {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.write_vectored(&[IoSlice::new(bytes)])
        }

        fn write_vectored(&mut self, slices: &[IoSlice]) -> io::Result<usize> {
            // What the host has printed comes first.
            self.0.flush()?;
            Ok(rustix::io::writev(&self.0, slices)?)
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
}

#[cfg(not(unix))]
mod imp {
    use crate::wasi::errno::{Errno, Result};

    pub fn set_flags(_: &cap_std::fs::File, _: u32) -> Result {
        Err(Errno::NOTSUP)
    }

    pub fn unbuffered<T>(stream: T) -> T {
        stream
    }
}
