//! The names of the engines.

use alloc::format;
use core::fmt;
use core::str::FromStr;

use crate::error::{Error, ErrorKind};

/// A way to run a machine's programs. All give the same results, traps, backtraces and roots.
///
/// ```
/// use vm_core::Engine;
///
/// assert_eq!("direct".parse::<Engine>()?, Engine::Direct);
/// assert_eq!(Engine::default().to_string(), "tiered");
/// # Ok::<(), vm_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Engine {
    /// One `match` loop over the bytecode.
    Switch,
    /// Handlers that each end in their own jump through the opcode table.
    Token,
    /// Handler addresses linked into the code, with operands folded. It is the fastest engine
    /// that needs no executable memory.
    Direct,
    /// An interpreter in machine code, built at start-up.
    Template,
    /// One native call for each instruction, and native branches.
    Subroutine,
    /// The templates of hot blocks, copied end to end.
    Inline,
    /// Whole functions compiled on their first call.
    Jit,
    /// `Direct`, then `Jit` for hot code. Where there is no JIT it stays in `Direct`.
    #[default]
    Tiered,
}

impl Engine {
    /// Every engine, whether or not it [can run here](Self::is_available).
    pub const ALL: &[Self] = &[
        Self::Switch,
        Self::Token,
        Self::Direct,
        Self::Template,
        Self::Subroutine,
        Self::Inline,
        Self::Jit,
        Self::Tiered,
    ];

    /// Its name on a command line.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Switch => "switch",
            Self::Token => "token",
            Self::Direct => "direct",
            Self::Template => "template",
            Self::Subroutine => "subroutine",
            Self::Inline => "inline",
            Self::Jit => "jit",
            Self::Tiered => "tiered",
        }
    }
}

impl fmt::Display for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Engine {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::ALL
            .iter()
            .copied()
            .find(|engine| engine.name() == name)
            .ok_or_else(|| {
                let names: alloc::vec::Vec<_> =
                    Self::ALL.iter().map(|engine| engine.name()).collect();
                let (name, names) = (name.escape_debug(), names.join(", "));
                Error::new(
                    ErrorKind::Usage,
                    format!("no engine is called `{name}`; there are {names}"),
                )
            })
    }
}
