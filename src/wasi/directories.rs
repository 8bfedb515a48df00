//! The calls on an open directory: its name, if the embedder gave it, and its entries.

use std::io;

use cap_fs_ext::MetadataExt;

use super::abi::FileType;
use super::descriptors::{Directory, Resource};
use super::errno::{Errno, Result};
use super::memory::{Memory, Span, record};
use super::{Wasi, rights, system};

impl Wasi {
    fn preopened_name(&self, fd: u32) -> Result<&str> {
        match self.descriptors.resource(fd, rights::NONE)? {
            Resource::Directory(Directory {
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
        let Resource::Directory(directory) =
            &mut self.descriptors.get_mut(fd, rights::FD_READDIR)?.resource
        else {
            return Err(Errno::NOTDIR);
        };
        if cookie == 0 || directory.listing.is_empty() {
            directory.listing = list(directory)?;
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

fn list(directory: &Directory) -> Result<Vec<Vec<u8>>> {
    // The parent is out of the guest's reach, so `..` shows the directory itself, as at a root.
    let own = directory.dir.dir_metadata()?.ino();
    let mut listing = vec![
        dirent(1, b".", own, FileType::Directory),
        dirent(2, b"..", own, FileType::Directory),
    ];
    for (name, inode, file_type) in system::entries(directory.for_reading()?)? {
        // An entry may lack its type, and at a mount point has another inode than `stat` gives.
        // But without permission to search, it is all that there is.
        let (inode, file_type) = match directory.dir.symlink_metadata(&name) {
            Ok(metadata) => (metadata.ino(), FileType::of(&metadata)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
            Err(_) => (inode, file_type),
        };
        let next = listing.len() as u64 + 1;
        listing.push(dirent(next, name.as_encoded_bytes(), inode, file_type));
    }
    Ok(listing)
}

/// `next` is the cookie of the entry after it.
fn dirent(next: u64, name: &[u8], inode: u64, file_type: FileType) -> Vec<u8> {
    let mut entry = record([next, inode, name.len() as u64 | (file_type as u64) << 32]);
    entry.extend(name);
    entry
}
