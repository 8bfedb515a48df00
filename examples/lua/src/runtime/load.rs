//! Making a function of source text or a binary chunk.

use std::rc::Rc;

use super::{Cx, Result, text};
use crate::heap::object::Closure;
use crate::heap::value::{Gc, Value};
use crate::syntax::{self, dump};

/// The most that a tree takes, for each byte of source.
const TREE_BYTES: usize = 40;

/// The function, or a message.
pub type Loaded = std::result::Result<Gc<Closure>, Vec<u8>>;

/// `mode` has a `t` to allow text, and a `b` for binary. The function's first upvalue is `env`, which is a root.
pub fn load(cx: &mut Cx, source: &[u8], name: &[u8], mode: &[u8], env: Value) -> Result<Loaded> {
    let is_binary = source.starts_with(b"\x1b");
    let kind = if is_binary { "binary" } else { "text" };
    if !mode.contains(&kind.as_bytes()[0]) {
        return Ok(Err([
            format!("attempt to load a {kind} chunk (mode is '").as_bytes(),
            mode,
            b"')",
        ]
        .concat()));
    }
    cx.charge_fuel(source.len() as u64)?;
    text::reserve(cx, source.len().saturating_mul(TREE_BYTES))?;
    let chunk = match if is_binary {
        dump::undump(source, name)
    } else {
        syntax::parse(source, name)
    } {
        Ok(chunk) => chunk,
        Err(message) => return Ok(Err(message.into())),
    };
    let (main, heap) = (chunk.main(), &mut cx.host_mut().heap);
    let (upvalues, bytes) = (chunk[main].upvalues.len() as u8, chunk.bytes());
    let mut prototype = heap.prototype(None, Some((Rc::new(chunk), main)), upvalues)?;
    // The functions in it have no prototypes yet.
    prototype.bytes = bytes;
    heap.charge(bytes)?;
    Ok(Ok(heap.closure(prototype, &[env])?))
}

/// The chunk in a file, without a byte-order mark or a first line that starts with `#`.
pub fn chunk_of_file(contents: &[u8]) -> &[u8] {
    let text = contents.strip_prefix(b"\xef\xbb\xbf").unwrap_or(contents);
    if !text.starts_with(b"#") {
        return text;
    }
    // The line break stays in source text, so that lines keep their numbers.
    let rest = &text[memchr::memchr(b'\n', text).unwrap_or(text.len())..];
    if rest.starts_with(b"\n\x1b") {
        &rest[1..]
    } else {
        rest
    }
}
