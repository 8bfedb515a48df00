//! The calls on an open descriptor that move no file contents: flags, rights, status, size and times.

use std::fs::File;
use std::io;

use cap_fs_ext::{DirExt, SystemTimeSpec};
use cap_std::fs::Metadata;
use fs_set_times::SetTimes;

use super::abi::{Snapshot, check_offset, fdflags};
use super::descriptors::Resource;
use super::errno::{Errno, Result};
use super::memory::{Memory, record};
use super::metadata::{Filestat, NewTimes};
use super::{Wasi, rights, system};

/// The last value of `advice`.
const ADVICE_NO_REUSE: u32 = 5;

impl Wasi {
    pub(super) fn fd_close(&mut self, fd: u32) -> Result {
        self.descriptors.remove(fd).map(drop)
    }

    pub(super) fn fd_renumber(&mut self, from: u32, to: u32) -> Result {
        self.descriptors.get(to, rights::NONE)?;
        let descriptor = self.descriptors.remove(from)?;
        self.descriptors.set(to, descriptor);
        Ok(())
    }

    pub(super) fn fd_fdstat_get(&self, memory: &mut Memory, fd: u32, out: u32) -> Result {
        let descriptor = self.descriptors.get(fd, rights::NONE)?;
        let type_and_flags =
            descriptor.resource.file_type() as u64 | u64::from(descriptor.flags) << 16;
        let rights = descriptor.rights;
        memory.put(
            out,
            &record([type_and_flags, rights.base, rights.inheriting]),
        )
    }

    pub(super) fn fd_fdstat_set_flags(&mut self, fd: u32, flags: u32) -> Result {
        /// As with `fcntl`, these stay as the file was opened.
        const FIXED: u32 = fdflags::DSYNC | fdflags::RSYNC | fdflags::SYNC;
        let descriptor = self.descriptors.get_mut(fd, rights::FD_FDSTAT_SET_FLAGS)?;
        if flags & !fdflags::ALL != 0 {
            return Err(Errno::INVAL);
        }
        if flags & FIXED & !descriptor.flags != 0 {
            return Err(Errno::NOTSUP);
        }
        if let Resource::File(open) = &descriptor.resource
            && flags != descriptor.flags
        {
            system::set_flags(&open.file, flags)?;
        }
        descriptor.flags = descriptor.flags & FIXED | flags;
        Ok(())
    }

    pub(super) fn fd_fdstat_set_rights(&mut self, fd: u32, base: u64, inheriting: u64) -> Result {
        self.descriptors
            .get_mut(fd, rights::NONE)?
            .rights
            .narrow(base, inheriting)
    }

    pub(super) fn fd_filestat_get(
        &self,
        memory: &mut Memory,
        snapshot: Snapshot,
        fd: u32,
        out: u32,
    ) -> Result {
        let filestat = match self.descriptors.resource(fd, rights::FD_FILESTAT_GET)? {
            Resource::File(open) => Filestat::of(&Metadata::from_file(&open.file)?),
            Resource::Directory(directory) => Filestat::of(&directory.dir.dir_metadata()?),
            stream => Filestat::of_stream(stream.file_type()),
        };
        memory.put(out, &filestat.encode(snapshot))
    }

    pub(super) fn fd_filestat_set_size(&self, fd: u32, size: u64) -> Result {
        match self
            .descriptors
            .resource(fd, rights::FD_FILESTAT_SET_SIZE)?
        {
            Resource::File(open) => Ok(open.for_writing()?.set_len(size)?),
            Resource::Directory(_) => Err(Errno::BADF),
            Resource::Input(_) | Resource::Output(_) => Err(Errno::INVAL),
        }
    }

    pub(super) fn fd_filestat_set_times(&self, fd: u32, times: NewTimes) -> Result {
        let NewTimes { accessed, modified } = times;
        match self
            .descriptors
            .resource(fd, rights::FD_FILESTAT_SET_TIMES)?
        {
            Resource::File(open) => {
                let [accessed, modified] =
                    [accessed, modified].map(|time| time.map(SystemTimeSpec::into_std));
                Ok(SetTimes::set_times(&open.file, accessed, modified)?)
            }
            Resource::Directory(directory) => {
                Ok(DirExt::set_times(&directory.dir, ".", accessed, modified)?)
            }
            Resource::Input(_) | Resource::Output(_) => Err(Errno::BADF),
        }
    }

    pub(super) fn fd_allocate(&self, fd: u32, offset: u64, len: u64) -> Result {
        let resource = self.descriptors.resource(fd, rights::FD_ALLOCATE)?;
        let file = resource.seekable_file()?.for_writing()?;
        check_offset(offset)?;
        check_offset(len)?;
        if len == 0 {
            return Err(Errno::INVAL);
        }
        let end = offset + len;
        check_offset(end).map_err(|_| Errno::FBIG)?;
        system::reserve(file, offset, len)?;
        if end > file.metadata()?.len() {
            file.set_len(end)?;
        }
        Ok(())
    }

    /// Advice is only a hint, so checking it is all that is required.
    pub(super) fn fd_advise(&self, fd: u32, len: u64, advice: u32) -> Result {
        self.descriptors
            .resource(fd, rights::FD_ADVISE)?
            .seekable_file()?;
        if advice > ADVICE_NO_REUSE {
            return Err(Errno::INVAL);
        }
        check_offset(len)
    }

    pub(super) fn fd_datasync(&self, fd: u32) -> Result {
        self.sync(fd, rights::FD_DATASYNC, File::sync_data)
    }

    pub(super) fn fd_sync(&self, fd: u32) -> Result {
        self.sync(fd, rights::FD_SYNC, File::sync_all)
    }

    fn sync(&self, fd: u32, needs: u64, sync: fn(&File) -> io::Result<()>) -> Result {
        match self.descriptors.resource(fd, needs)? {
            Resource::File(open) => Ok(sync(&open.file)?),
            Resource::Directory(directory) => Ok(sync(&directory.for_reading()?.into_std_file())?),
            Resource::Input(_) | Resource::Output(_) => Err(Errno::INVAL),
        }
    }
}
