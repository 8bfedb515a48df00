//! What tells stored units from other bytes, and from damaged ones.
//!
//! ```text
//! | "\0opu" | version: u8 | length of the body: u32 | body | CRC-32 of all before it: u32 |
//! ```

use alloc::format;
use alloc::vec::Vec;

use crate::{Error, ErrorKind};

const MAGIC: &[u8] = b"\0opu";
const VERSION: u8 = 1;

pub fn seal(body: &[u8]) -> Result<Vec<u8>, Error> {
    let len = u32::try_from(body.len())
        .map_err(|_| Error::new(ErrorKind::Limit, "a stored unit has at most 4 GiB"))?;
    let mut bytes = [MAGIC, &[VERSION], &len.to_le_bytes(), body, &[0; 4]].concat();
    let (covered, checksum) = bytes
        .split_last_chunk_mut()
        .expect("it has just been added");
    *checksum = crc32fast::hash(covered).to_le_bytes();
    Ok(bytes)
}

/// The body, if the bytes are whole.
pub fn open(bytes: &[u8]) -> Result<&[u8], Error> {
    let cut_short = || Error::invalid("the stored unit is cut short");
    let Some(rest) = bytes.strip_prefix(MAGIC) else {
        return Err(match MAGIC.starts_with(bytes) {
            true => cut_short(),
            false => Error::invalid("the bytes are not a stored unit"),
        });
    };
    let (&version, rest) = rest.split_first().ok_or_else(cut_short)?;
    if version > VERSION {
        let message = format!(
            "the stored unit has version {version}, and this release reads up to {VERSION}"
        );
        return Err(Error::new(ErrorKind::Unsupported, message));
    }
    let (len, rest) = rest.split_first_chunk().ok_or_else(cut_short)?;
    let (body, rest) = rest
        .split_at_checked(u32::from_le_bytes(*len) as usize)
        .ok_or_else(cut_short)?;
    let (checksum, excess) = rest.split_first_chunk().ok_or_else(cut_short)?;
    if version == 0
        || crc32fast::hash(&bytes[..bytes.len() - rest.len()]) != u32::from_le_bytes(*checksum)
    {
        return Err(Error::invalid(
            "the stored unit is damaged: its checksum is wrong",
        ));
    } else if !excess.is_empty() {
        return Err(Error::invalid("other bytes follow the stored unit"));
    }
    Ok(body)
}
