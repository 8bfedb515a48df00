//! The calls that take a path. Each hands it to cap-std with the directory that it must stay beneath.
//!
//! In POSIX a path that ends in a slash names a directory. cap-std loses that slash in some calls,
//! and takes it for `/.` in others, so they see to it here.

use std::path::PathBuf;

use cap_fs_ext::DirExt;
use cap_std::fs::{Dir, Metadata};

use super::abi::Snapshot;
use super::errno::{Errno, Result};
use super::memory::{Memory, Span};
use super::metadata::{Filestat, NewTimes};
use super::{Wasi, rights};

const FOLLOW_LINK: u32 = 1;

/// A path as the guest passes it: a directory's descriptor, and the address and length of the text.
#[derive(Clone, Copy)]
pub(super) struct GuestPath(pub u32, pub u32, pub u32);

impl Wasi {
    pub(super) fn resolve<'m>(
        &self,
        memory: &'m Memory,
        GuestPath(fd, at, len): GuestPath,
        needs: u64,
    ) -> Result<(&Dir, &'m str)> {
        let dir = self.descriptors.resource(fd, needs)?.dir()?;
        Ok((dir, memory.path(Span { at, len })?))
    }

    pub(super) fn path_create_directory(&self, memory: &Memory, path: GuestPath) -> Result {
        let (dir, path) = self.resolve(memory, path, rights::PATH_CREATE_DIRECTORY)?;
        Ok(dir.create_dir(path)?)
    }

    pub(super) fn path_remove_directory(&self, memory: &Memory, path: GuestPath) -> Result {
        let (dir, path) = self.resolve(memory, path, rights::PATH_REMOVE_DIRECTORY)?;
        Ok(dir.remove_dir(without_trailing_slashes(path))?)
    }

    pub(super) fn path_unlink_file(&self, memory: &Memory, path: GuestPath) -> Result {
        let (dir, path) = self.resolve(memory, path, rights::PATH_UNLINK_FILE)?;
        Ok(dir.remove_file_or_symlink(path)?)
    }

    pub(super) fn path_rename(&self, memory: &Memory, from: GuestPath, to: GuestPath) -> Result {
        let (from_dir, from) = self.resolve(memory, from, rights::PATH_RENAME_SOURCE)?;
        let (to_dir, to) = self.resolve(memory, to, rights::PATH_RENAME_TARGET)?;
        let source = without_trailing_slashes(from);
        if (from.ends_with('/') || to.ends_with('/')) && !stat(from_dir, source, 0)?.is_dir() {
            return Err(Errno::NOTDIR);
        }
        Ok(from_dir.rename(source, to_dir, to)?)
    }

    pub(super) fn path_link(
        &self,
        memory: &Memory,
        lookup: u32,
        from: GuestPath,
        to: GuestPath,
    ) -> Result {
        let (from_dir, from) = self.resolve(memory, from, rights::PATH_LINK_SOURCE)?;
        let (to_dir, to) = self.resolve(memory, to, rights::PATH_LINK_TARGET)?;
        Ok(from_dir.hard_link(followed(from_dir, from, lookup)?, to_dir, to)?)
    }

    pub(super) fn path_symlink(&self, memory: &Memory, target: Span, link: GuestPath) -> Result {
        let (dir, link) = self.resolve(memory, link, rights::PATH_SYMLINK)?;
        Ok(DirExt::symlink(dir, memory.path(target)?, link)?)
    }

    pub(super) fn path_readlink(
        &self,
        memory: &mut Memory,
        link: GuestPath,
        buffer: Span,
        out: u32,
    ) -> Result {
        let (dir, link) = self.resolve(memory, link, rights::PATH_READLINK)?;
        let target = dir.read_link(link)?;
        memory.put_truncated(buffer, target.as_os_str().as_encoded_bytes(), out)
    }

    pub(super) fn path_filestat_get(
        &self,
        memory: &mut Memory,
        snapshot: Snapshot,
        lookup: u32,
        path: GuestPath,
        out: u32,
    ) -> Result {
        let (dir, path) = self.resolve(memory, path, rights::PATH_FILESTAT_GET)?;
        let filestat = Filestat::of(&stat(dir, path, lookup)?);
        memory.put(out, &filestat.encode(snapshot))
    }

    pub(super) fn path_filestat_set_times(
        &self,
        memory: &Memory,
        lookup: u32,
        path: GuestPath,
        times: NewTimes,
    ) -> Result {
        let (dir, path) = self.resolve(memory, path, rights::PATH_FILESTAT_SET_TIMES)?;
        // `set_times` would open the file for writing, which waits on a FIFO and fails on a running program.
        let path = followed(dir, path, lookup)?;
        Ok(dir.set_symlink_times(path, times.accessed, times.modified)?)
    }
}

/// Whether a link that is the last name in `path` stands for its target.
pub(super) fn follows(lookup: u32, path: &str) -> bool {
    lookup & FOLLOW_LINK != 0 || path.ends_with('/') || path.ends_with("/.")
}

fn stat(dir: &Dir, path: &str, lookup: u32) -> Result<Metadata> {
    if follows(lookup, path) {
        Ok(dir.metadata(path)?)
    } else {
        Ok(dir.symlink_metadata(path)?)
    }
}

/// The path to give a call that follows no link, for it to reach what `lookup` asks for.
fn followed(dir: &Dir, path: &str, lookup: u32) -> Result<PathBuf> {
    if lookup & FOLLOW_LINK != 0 && stat(dir, path, 0)?.is_symlink() {
        Ok(dir.canonicalize(path)?)
    } else {
        Ok(path.into())
    }
}

fn without_trailing_slashes(path: &str) -> &str {
    match path.trim_end_matches('/') {
        "" => path,
        trimmed => trimmed,
    }
}
