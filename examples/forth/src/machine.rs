//! The generated machine, and its host.
//!
//! ```text
//! memory ->  | data stack | return stack | here | variables ... |
//! ```

use std::convert::Infallible;
use std::fmt;
use std::io::{self, Write};

use vm_core::{Entry, Error, HostContext, Trap};

vm_macros::machine!("opcodes.toml");

pub const CELL: u32 = 8;
const STACK_BYTES: u32 = 1024 * CELL;
pub const DATA_STACK: u32 = 0;
const RETURN_STACK: u32 = DATA_STACK + STACK_BYTES;
/// The cell that holds the first free address.
pub const HERE: u32 = RETURN_STACK + STACK_BYTES;
pub const MEMORY_BYTES: u64 = 16 << 20;

pub struct State {
    pub data_bytes: u32,
    return_bytes: u32,
    /// An execution token is a position in this, counted from 1.
    pub tokens: Vec<Entry>,
    pub output: Box<dyn Write>,
}

impl Default for State {
    fn default() -> Self {
        Self {
            data_bytes: 0,
            return_bytes: 0,
            tokens: Vec::new(),
            output: Box::new(io::sink()),
        }
    }
}

#[derive(Debug)]
struct Thrown(i64);

impl fmt::Display for Thrown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "uncaught exception {}", self.0)
    }
}

impl std::error::Error for Thrown {}

const NOT_A_TOKEN: &str = "is not an execution token";

/// The number that `catch` gives for an error, if it is the program's own.
fn exception_code(error: &Error) -> Option<i64> {
    if let Some(Thrown(code)) = error.downcast_ref() {
        return Some(*code);
    }
    match error.trap()? {
        Trap::StackOverflow => Some(-5),
        Trap::OutOfBounds => Some(-9),
        Trap::Message(message) => match &**message {
            "data stack overflow" => Some(-3),
            "data stack underflow" => Some(-4),
            "return stack overflow" => Some(-5),
            "return stack underflow" => Some(-6),
            "division by zero" => Some(-10),
            other if other.ends_with(NOT_A_TOKEN) => Some(-9),
            _ => None,
        },
        _ => None,
    }
}

type Context<'a> = HostContext<'a, Forth>;

impl Host for State {
    fn print(cx: &mut Context, n: i64) -> Result<(), Error> {
        write!(cx.host_mut().output, "{n} ").map_err(Error::host)
    }

    fn print_byte(cx: &mut Context, byte: u8) -> Result<(), Error> {
        cx.host_mut().output.write_all(&[byte]).map_err(Error::host)
    }

    fn entry(cx: &mut Context, token: i64) -> Result<Entry, Error> {
        let entry = cx.host().tokens.get((token as usize).wrapping_sub(1));
        let refusal = || Trap::message(format!("{token} {NOT_A_TOKEN}")).into();
        entry.copied().ok_or_else(refusal)
    }

    fn catch(cx: &mut Context, token: i64) -> Result<i64, Error> {
        let depths = (cx.host().data_bytes, cx.host().return_bytes);
        let Err(error) = Self::entry(cx, token).and_then(|word| cx.call::<(), ()>(word, ())) else {
            return Ok(0);
        };
        let code = exception_code(&error).ok_or(error)?;
        let state = cx.host_mut();
        (state.data_bytes, state.return_bytes) = depths;
        Ok(code)
    }

    fn throw(_: &mut Context, code: i64) -> Result<Infallible, Error> {
        Err(Error::host(Thrown(code)))
    }

    fn empty_stacks(cx: &mut Context) {
        let state = cx.host_mut();
        (state.data_bytes, state.return_bytes) = (0, 0);
    }
}
