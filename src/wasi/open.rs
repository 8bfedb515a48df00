//! `path_open`.

use cap_fs_ext::{
    DirExt, FollowSymlinks, OpenOptionsFollowExt, OpenOptionsMaybeDirExt, OpenOptionsSyncExt,
};
use cap_std::fs::{Dir, OpenOptions};

use super::Wasi;
use super::abi::{FileType, fdflags};
use super::descriptors::{Descriptor, Directory, OpenFile, Resource};
use super::errno::{Errno, Result};
use super::memory::Memory;
use super::paths::{GuestPath, follows};
use super::rights::{self, FD_READ, FD_READDIR, FD_WRITE, Rights};

const CREATE: u32 = 1;
const DIRECTORY: u32 = 2;
const EXCLUSIVE: u32 = 4;
const TRUNCATE: u32 = 8;

/// The flags of `path_open`.
pub(super) struct OpenRequest {
    pub lookup: u32,
    pub oflags: u32,
    pub rights: u64,
    pub fdflags: u32,
}

impl Wasi {
    pub(super) fn path_open(
        &mut self,
        memory: &mut Memory,
        path: GuestPath,
        request: OpenRequest,
        out: u32,
    ) -> Result {
        memory.check(out, 4)?;
        let parent = self.descriptors.get(path.0, rights::NONE)?.rights;
        let (dir, path) = self.resolve(memory, path, rights::PATH_OPEN)?;
        request.check(parent)?;
        let descriptor = Descriptor::new(request.open(dir, path)?, request.fdflags, parent);
        memory.put(out, &self.descriptors.insert(descriptor).to_le_bytes())
    }
}

impl OpenRequest {
    fn has_oflag(&self, any_of: u32) -> bool {
        self.oflags & any_of != 0
    }

    fn has_fdflag(&self, any_of: u32) -> bool {
        self.fdflags & any_of != 0
    }

    fn has_right(&self, any_of: u64) -> bool {
        self.rights & any_of != 0
    }

    /// Unlike POSIX, `OpenOptions` creates and truncates only for a writer.
    fn writes(&self) -> bool {
        self.has_right(FD_WRITE) || self.has_oflag(CREATE | TRUNCATE)
    }

    fn check(&self, parent: Rights) -> Result {
        if self.has_oflag(!(CREATE | DIRECTORY | EXCLUSIVE | TRUNCATE))
            || self.has_fdflag(!fdflags::ALL)
            || self.has_oflag(CREATE) && self.has_oflag(DIRECTORY)
        {
            return Err(Errno::INVAL);
        }
        if self.has_oflag(CREATE) {
            parent.require(rights::PATH_CREATE_FILE)?;
        }
        if self.has_oflag(TRUNCATE) {
            parent.require(rights::PATH_FILESTAT_SET_SIZE)?;
        }
        if self.has_fdflag(fdflags::DSYNC) {
            parent
                .require(rights::FD_DATASYNC)
                .or(parent.require(rights::FD_SYNC))?;
        }
        if self.has_fdflag(fdflags::RSYNC | fdflags::SYNC) {
            parent.require(rights::FD_SYNC)?;
        }
        parent.require_inheriting(self.rights)
    }

    fn open(&self, dir: &Dir, path: &str) -> Result<Resource> {
        if self.has_oflag(DIRECTORY) {
            return self.open_directory(dir, path);
        }
        if self.oflags == CREATE && !self.has_right(FD_WRITE) {
            // Creating takes write access, which a file that is already there may not allow.
            let existing = Self { oflags: 0, ..*self };
            if let Ok(file @ Resource::File(_)) = existing.open_any(dir, path) {
                return Ok(file);
            }
        }
        self.open_any(dir, path)
    }

    fn open_directory(&self, dir: &Dir, path: &str) -> Result<Resource> {
        // This opens nothing but a directory, and takes no permission to read it.
        let handle = if follows(self.lookup, path) {
            dir.open_dir(path)?
        } else {
            dir.open_dir_nofollow(path)?
        };
        if self.writes() {
            return Err(Errno::ISDIR);
        }
        if !self.has_right(FD_READ | FD_READDIR) {
            return Ok(Resource::Directory(Directory::new(handle, false)));
        }
        let readable = self.open_any(dir, path)?;
        readable.dir()?;
        Ok(readable)
    }

    fn open_any(&self, dir: &Dir, path: &str) -> Result<Resource> {
        // `OpenOptions` won't truncate for appending.
        let appends = super::system::APPENDS_BY_ITSELF && self.has_fdflag(fdflags::APPEND);
        let truncate_later = self.has_oflag(TRUNCATE) && appends;
        let mut options = OpenOptions::new();
        options
            .read(self.has_right(FD_READ) || !self.writes())
            .write(self.writes())
            .append(self.writes() && appends)
            .dsync(self.has_fdflag(fdflags::DSYNC))
            .sync(self.has_fdflag(fdflags::SYNC | fdflags::RSYNC))
            .nonblock(self.has_fdflag(fdflags::NONBLOCK))
            .create(self.has_oflag(CREATE))
            .create_new(self.has_oflag(CREATE) && self.has_oflag(EXCLUSIVE))
            .truncate(self.has_oflag(TRUNCATE) && !truncate_later)
            .follow(FollowSymlinks::follow(follows(self.lookup, path)))
            // On Windows, what is opened with this can't be removed or renamed until it is closed.
            .maybe_dir(!cfg!(windows) || dir.is_dir(path));
        let file = dir.open_with(path, &options)?;
        let file_type = FileType::of(&file.metadata()?);
        let file = file.into_std();
        match file_type {
            // Only Windows opens one for writing.
            FileType::Directory if self.writes() => return Err(Errno::ISDIR),
            FileType::Directory => {
                return Ok(Resource::Directory(Directory::new(
                    Dir::from_std_file(file),
                    true,
                )));
            }
            FileType::RegularFile if truncate_later => file.set_len(0)?,
            _ => {}
        }
        Ok(Resource::File(OpenFile {
            file,
            file_type,
            readable: self.has_right(FD_READ),
            writable: self.has_right(FD_WRITE),
        }))
    }
}
