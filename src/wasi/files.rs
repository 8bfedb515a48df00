//! The calls on an open descriptor that move no file contents: status, size, times and listings.

use std::io;

use cap_fs_ext::{DirExt, SystemTimeSpec};
use cap_std::fs::{Dir, File};
use fs_set_times::SetTimes;

use super::Wasi;
use super::descriptors::{Descriptor, Directory, Stream, flags, rights};
use super::errno::{Errno, Result};
use super::memory::{Memory, Span, record};
use super::metadata::{FileType, NewTimes, dirent, filestat, stream_filestat};
use super::system;

/// The last value of `advice`.
const ADVICE_NO_REUSE: u32 = 5;

impl Wasi {
    pub(super) fn fd_close(&mut self, fd: u32) -> Result {
        self.descriptors.remove(fd).map(drop)
    }

    pub(super) fn fd_renumber(&mut self, from: u32, to: u32) -> Result {
        self.descriptors.get(to)?;
        let descriptor = self.descriptors.remove(from)?;
        self.descriptors.set(to, descriptor);
        Ok(())
    }

    pub(super) fn fd_fdstat_get(&self, memory: &mut Memory, fd: u32, out: u32) -> Result {
        use rights::{ALL, ALLOCATE, POLL, READ, SEEK, SET_SIZE, STAT, TELL, WRITE};
        let (file_type, flags, own_rights, inherited_rights) = match self.descriptors.get(fd)? {
            Descriptor::Input(stream) => (
                FileType::of_stream(stream.terminal),
                0,
                READ | STAT | POLL,
                0,
            ),
            Descriptor::Output(stream) => (
                FileType::of_stream(stream.terminal),
                0,
                WRITE | STAT | POLL,
                0,
            ),
            Descriptor::File(open) => {
                let no_read = if open.readable { 0 } else { READ };
                let no_write = if open.writable {
                    0
                } else {
                    WRITE | ALLOCATE | SET_SIZE
                };
                (
                    FileType::of(&open.file.metadata()?),
                    open.flags,
                    ALL & !no_read & !no_write,
                    0,
                )
            }
            Descriptor::Directory(_) => {
                let file_only = READ | WRITE | SEEK | TELL | ALLOCATE | SET_SIZE;
                (FileType::Directory, 0, ALL & !file_only, ALL)
            }
        };
        let type_and_flags = file_type as u64 | u64::from(flags) << 16;
        memory.put(out, &record([type_and_flags, own_rights, inherited_rights]))
    }

    pub(super) fn fd_fdstat_set_flags(&mut self, fd: u32, new_flags: u32) -> Result {
        if new_flags & !flags::ALL != 0 {
            return Err(Errno::INVAL);
        }
        match self.descriptors.get_mut(fd)? {
            Descriptor::File(open) if open.flags != new_flags => {
                // As with `fcntl`, the rest stay as the file was opened.
                let fixed = flags::ALL & !(flags::APPEND | flags::NONBLOCK);
                if new_flags & fixed & !open.flags != 0 {
                    return Err(Errno::NOTSUP);
                }
                system::set_flags(&open.file, new_flags)?;
                open.flags = open.flags & fixed | new_flags;
                Ok(())
            }
            Descriptor::File(_) => Ok(()),
            _ if new_flags == 0 => Ok(()),
            _ => Err(Errno::NOTSUP),
        }
    }

    /// A descriptor's rights follow from how it was opened, and can't be narrowed later.
    pub(super) fn fd_fdstat_set_rights(&self, fd: u32) -> Result {
        self.descriptors.get(fd).and(Err(Errno::NOTSUP))
    }

    pub(super) fn fd_filestat_get(&self, memory: &mut Memory, fd: u32, out: u32) -> Result {
        let stat = match self.descriptors.get(fd)? {
            Descriptor::Input(Stream { terminal, .. })
            | Descriptor::Output(Stream { terminal, .. }) => stream_filestat(*terminal),
            Descriptor::File(open) => filestat(&open.file.metadata()?),
            Descriptor::Directory(directory) => filestat(&directory.dir.dir_metadata()?),
        };
        memory.put(out, &stat)
    }

    pub(super) fn fd_filestat_set_size(&mut self, fd: u32, size: u64) -> Result {
        Ok(self.descriptors.file(fd)?.for_writing()?.set_len(size)?)
    }

    pub(super) fn fd_filestat_set_times(&self, fd: u32, times: NewTimes) -> Result {
        let NewTimes { accessed, modified } = times;
        match self.descriptors.get(fd)? {
            Descriptor::File(open) => {
                let [accessed, modified] =
                    [accessed, modified].map(|time| time.map(SystemTimeSpec::into_std));
                Ok(open.file.set_times(accessed, modified)?)
            }
            Descriptor::Directory(directory) => {
                Ok(DirExt::set_times(&directory.dir, ".", accessed, modified)?)
            }
            Descriptor::Input(_) | Descriptor::Output(_) => Err(Errno::BADF),
        }
    }

    pub(super) fn fd_allocate(&mut self, fd: u32, offset: u64, len: u64) -> Result {
        let file = self.descriptors.file(fd)?.for_writing()?;
        let end = offset.checked_add(len).ok_or(Errno::FBIG)?;
        if end > file.metadata()?.len() {
            file.set_len(end)?;
        }
        Ok(())
    }

    /// Advice is only a hint, so checking it is all that is required.
    pub(super) fn fd_advise(&mut self, fd: u32, advice: u32) -> Result {
        self.descriptors.file(fd)?;
        if advice <= ADVICE_NO_REUSE {
            Ok(())
        } else {
            Err(Errno::INVAL)
        }
    }

    pub(super) fn fd_sync(&self, fd: u32, sync: fn(&File) -> io::Result<()>) -> Result {
        match self.descriptors.get(fd)? {
            Descriptor::File(open) => Ok(sync(&open.file)?),
            // A `Dir` may be a handle that only names its directory, and can't be synced.
            Descriptor::Directory(directory) => Ok(sync(&directory.dir.open(".")?)?),
            Descriptor::Input(_) | Descriptor::Output(_) => Err(Errno::INVAL),
        }
    }

    fn preopened_name(&self, fd: u32) -> Result<&str> {
        match self.descriptors.get(fd)? {
            Descriptor::Directory(Directory {
                preopened_as: Some(name),
                ..
            }) => Ok(name),
            _ => Err(Errno::BADF),
        }
    }

    pub(super) fn fd_prestat_get(&self, memory: &mut Memory, fd: u32, out: u32) -> Result {
        // The low half is the tag, 0 for a directory.
        memory.put(
            out,
            &record([(self.preopened_name(fd)?.len() as u64) << 32]),
        )
    }

    pub(super) fn fd_prestat_dir_name(&self, memory: &mut Memory, fd: u32, buffer: Span) -> Result {
        let name = self.preopened_name(fd)?;
        if name.len() > buffer.len as usize {
            return Err(Errno::NAMETOOLONG);
        }
        memory.put(buffer.at, name.as_bytes())
    }

    pub(super) fn fd_readdir(
        &mut self,
        memory: &mut Memory,
        fd: u32,
        buffer: Span,
        cookie: u64,
        out: u32,
    ) -> Result {
        let Descriptor::Directory(directory) = self.descriptors.get_mut(fd)? else {
            return Err(Errno::NOTDIR);
        };
        if cookie == 0 || directory.listing.is_empty() {
            directory.listing = list(&directory.dir)?;
        }
        let first = usize::try_from(cookie).unwrap_or(usize::MAX);
        // The last entry is cut off if need be: a full buffer tells the guest that there is more.
        let entries = directory.listing.iter().skip(first);
        let bytes: Vec<u8> = entries
            .flatten()
            .copied()
            .take(buffer.len as usize)
            .collect();
        memory.put_truncated(buffer, &bytes, out)
    }
}

fn list(dir: &Dir) -> Result<Vec<Vec<u8>>> {
    // The parent is out of the guest's reach, so `..` shows the directory itself, as at a root.
    let own = dir.dir_metadata()?;
    let mut listing = vec![dirent(1, b".", &own), dirent(2, b"..", &own)];
    for entry in dir.entries()? {
        let name = entry?.file_name();
        let metadata = match dir.symlink_metadata(&name) {
            Ok(metadata) => metadata,
            Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
            Err(error) => return Err(error.into()),
        };
        listing.push(dirent(
            listing.len() as u64 + 1,
            name.as_encoded_bytes(),
            &metadata,
        ));
    }
    Ok(listing)
}
