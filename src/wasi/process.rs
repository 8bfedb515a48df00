//! Arguments, environment and randomness, and the calls that have nothing behind them.

use super::errno::{Errno, Result};
use super::memory::{Memory, Span};
use super::{Wasi, rights};

impl Wasi {
    pub(super) fn args_sizes_get(&self, memory: &mut Memory, count: u32, bytes: u32) -> Result {
        put_sizes(memory, &self.arguments, count, bytes)
    }

    pub(super) fn args_get(&self, memory: &mut Memory, pointers: u32, text: u32) -> Result {
        put_strings(memory, &self.arguments, pointers, text)
    }

    pub(super) fn environ_sizes_get(&self, memory: &mut Memory, count: u32, bytes: u32) -> Result {
        put_sizes(memory, &self.environment, count, bytes)
    }

    pub(super) fn environ_get(&self, memory: &mut Memory, pointers: u32, text: u32) -> Result {
        put_strings(memory, &self.environment, pointers, text)
    }

    /// What every socket call answers: a guest is never given a socket.
    pub(super) fn not_a_socket(&self, fd: u32) -> Result {
        self.descriptors
            .get(fd, rights::NONE)
            .and(Err(Errno::NOTSOCK))
    }
}

pub(super) fn random_get(memory: &mut Memory, buffer: Span) -> Result {
    getrandom::fill(memory.get_mut(buffer)?).map_err(|_| Errno::IO)
}

pub(super) fn sched_yield() -> Result {
    std::thread::yield_now();
    Ok(())
}

fn put_sizes(memory: &mut Memory, strings: &[String], count: u32, bytes: u32) -> Result {
    memory.put_size(count, strings.len())?;
    memory.put_size(bytes, strings.iter().map(|string| string.len() + 1).sum())
}

fn put_strings(memory: &mut Memory, strings: &[String], pointers: u32, text: u32) -> Result {
    let mut addresses = Vec::new();
    let mut bytes = Vec::new();
    for string in strings {
        // If this wraps, the text doesn't fit, and storing it fails first.
        addresses.extend(text.wrapping_add(bytes.len() as u32).to_le_bytes());
        bytes.extend(string.as_bytes());
        bytes.push(0);
    }
    memory.put(text, &bytes)?;
    memory.put(pointers, &addresses)
}
