//! The calls that take a path. Each hands it to cap-std with the directory that it must stay beneath.

use cap_fs_ext::{
    DirExt, FollowSymlinks, OpenOptionsFollowExt, OpenOptionsMaybeDirExt, OpenOptionsSyncExt,
};
use cap_std::fs::{Dir, OpenOptions};

use super::Wasi;
use super::descriptors::{Descriptor, Directory, OpenFile, flags, rights};
use super::errno::{Errno, Result};
use super::memory::{Memory, Span};
use super::metadata::{NewTimes, filestat};

const FOLLOW_LINK: u32 = 1;

const CREATE: u32 = 1;
const DIRECTORY: u32 = 2;
const EXCLUSIVE: u32 = 4;
const TRUNCATE: u32 = 8;

/// A path as the guest passes it: a directory's descriptor, and the address and length of the text.
#[derive(Clone, Copy)]
pub(super) struct GuestPath(pub u32, pub u32, pub u32);

/// The flags of `path_open`.
pub(super) struct OpenRequest {
    pub lookup: u32,
    pub how: u32,
    pub rights: u64,
    pub flags: u32,
}

impl Wasi {
    fn resolve<'m>(
        &self,
        memory: &'m Memory,
        GuestPath(fd, at, len): GuestPath,
    ) -> Result<(&Dir, &'m str)> {
        Ok((self.descriptors.dir(fd)?, memory.path(Span { at, len })?))
    }

    pub(super) fn path_open(
        &mut self,
        memory: &mut Memory,
        path: GuestPath,
        request: OpenRequest,
        out: u32,
    ) -> Result {
        memory.check(out, 4)?;
        let (dir, path) = self.resolve(memory, path)?;
        let descriptor = request.open(dir, path)?;
        memory.put(out, &self.descriptors.insert(descriptor).to_le_bytes())
    }

    pub(super) fn path_create_directory(&self, memory: &Memory, path: GuestPath) -> Result {
        let (dir, path) = self.resolve(memory, path)?;
        Ok(dir.create_dir(path)?)
    }

    pub(super) fn path_remove_directory(&self, memory: &Memory, path: GuestPath) -> Result {
        let (dir, path) = self.resolve(memory, path)?;
        Ok(dir.remove_dir(path)?)
    }

    pub(super) fn path_unlink_file(&self, memory: &Memory, path: GuestPath) -> Result {
        let (dir, path) = self.resolve(memory, path)?;
        Ok(dir.remove_file_or_symlink(path)?)
    }

    pub(super) fn path_rename(&self, memory: &Memory, from: GuestPath, to: GuestPath) -> Result {
        let (from_dir, from) = self.resolve(memory, from)?;
        let (to_dir, to) = self.resolve(memory, to)?;
        Ok(from_dir.rename(from, to_dir, to)?)
    }

    pub(super) fn path_link(
        &self,
        memory: &Memory,
        lookup: u32,
        from: GuestPath,
        to: GuestPath,
    ) -> Result {
        let (from_dir, from) = self.resolve(memory, from)?;
        let (to_dir, to) = self.resolve(memory, to)?;
        let from = if follows(lookup) {
            from_dir.canonicalize(from)?
        } else {
            from.into()
        };
        Ok(from_dir.hard_link(from, to_dir, to)?)
    }

    pub(super) fn path_symlink(&self, memory: &Memory, target: Span, link: GuestPath) -> Result {
        let (dir, link) = self.resolve(memory, link)?;
        Ok(DirExt::symlink(dir, memory.path(target)?, link)?)
    }

    pub(super) fn path_readlink(
        &self,
        memory: &mut Memory,
        link: GuestPath,
        buffer: Span,
        out: u32,
    ) -> Result {
        let (dir, link) = self.resolve(memory, link)?;
        let target = dir.read_link(link)?;
        memory.put_truncated(buffer, target.as_os_str().as_encoded_bytes(), out)
    }

    pub(super) fn path_filestat_get(
        &self,
        memory: &mut Memory,
        lookup: u32,
        path: GuestPath,
        out: u32,
    ) -> Result {
        let (dir, path) = self.resolve(memory, path)?;
        let metadata = if follows(lookup) {
            dir.metadata(path)?
        } else {
            dir.symlink_metadata(path)?
        };
        memory.put(out, &filestat(&metadata))
    }

    pub(super) fn path_filestat_set_times(
        &self,
        memory: &Memory,
        lookup: u32,
        path: GuestPath,
        times: NewTimes,
    ) -> Result {
        let (dir, path) = self.resolve(memory, path)?;
        if follows(lookup) {
            Ok(dir.set_times(path, times.accessed, times.modified)?)
        } else {
            Ok(dir.set_symlink_times(path, times.accessed, times.modified)?)
        }
    }
}

impl OpenRequest {
    fn open(&self, dir: &Dir, path: &str) -> Result<Descriptor> {
        if self.how & !(CREATE | DIRECTORY | EXCLUSIVE | TRUNCATE) != 0
            || self.flags & !flags::ALL != 0
        {
            return Err(Errno::INVAL);
        }
        if self.asks(DIRECTORY) {
            self.open_directory(dir, path)
        } else if self.how == CREATE && self.rights & rights::WRITE == 0 {
            // Creating takes write access, which a file that is already there may not allow.
            let existing = Self { how: 0, ..*self };
            existing
                .open_any(dir, path)
                .or_else(|_| self.open_any(dir, path))
        } else {
            self.open_any(dir, path)
        }
    }

    fn asks(&self, any_of: u32) -> bool {
        self.how & any_of != 0
    }

    fn open_directory(&self, dir: &Dir, path: &str) -> Result<Descriptor> {
        if self.asks(CREATE | EXCLUSIVE | TRUNCATE) {
            return Err(Errno::INVAL);
        }
        let opened = if follows(self.lookup) {
            dir.open_dir(path)?
        } else {
            dir.open_dir_nofollow(path)?
        };
        Ok(Descriptor::Directory(Directory::new(opened, None)))
    }

    fn open_any(&self, dir: &Dir, path: &str) -> Result<Descriptor> {
        let readable = self.rights & rights::READ != 0;
        let writable = self.rights & rights::WRITE != 0;
        // Unlike POSIX, `OpenOptions` creates only for a writer, and won't truncate for appending.
        let mut options = open_options(
            readable,
            writable || self.asks(CREATE | TRUNCATE),
            self.flags,
        );
        let truncate_later = self.asks(TRUNCATE) && self.flags & flags::APPEND != 0;
        options
            .create(self.asks(CREATE))
            .create_new(self.asks(CREATE) && self.asks(EXCLUSIVE))
            .truncate(self.asks(TRUNCATE) && !truncate_later)
            .follow(FollowSymlinks::follow(follows(self.lookup)))
            .maybe_dir(true);
        let file = dir.open_with(path, &options)?;
        let metadata = file.metadata()?;
        if metadata.is_dir() {
            let opened = Dir::from_std_file(file.into_std());
            return Ok(Descriptor::Directory(Directory::new(opened, None)));
        }
        if truncate_later && metadata.is_file() {
            file.set_len(0)?;
        }
        Ok(Descriptor::File(OpenFile {
            file,
            readable,
            writable,
            flags: self.flags,
        }))
    }
}

fn open_options(read: bool, write: bool, fd_flags: u32) -> OpenOptions {
    let has = |flag| fd_flags & flag != 0;
    let mut options = OpenOptions::new();
    options
        .read(read || !write)
        .write(write)
        .append(write && has(flags::APPEND))
        .dsync(has(flags::DSYNC))
        .sync(has(flags::SYNC | flags::RSYNC))
        .nonblock(has(flags::NONBLOCK));
    options
}

fn follows(lookup: u32) -> bool {
    lookup & FOLLOW_LINK != 0
}
