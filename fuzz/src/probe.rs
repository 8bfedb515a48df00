//! The machine of this crate's `opcodes.toml`.

use vm_core::{HostContext, Word};

vm_macros::machine!("opcodes.toml");

/// Stands for a pointer: bytecode can't make one, so a token that isn't marked was forged.
#[derive(Clone, Copy, Debug)]
pub struct Token(u64);

impl Token {
    const MARK: u64 = 0x70ce_0000_0000_0000;
    pub const DEFAULT: Self = Self::new(0);

    pub const fn new(number: u32) -> Self {
        Self(Self::MARK | number as u64)
    }

    fn number(self) -> u32 {
        assert_eq!(self.0 & !0xffff_ffff, Self::MARK, "forged token");
        self.0 as u32
    }
}

impl Word for Token {
    fn to_bits(self) -> u64 {
        self.0
    }

    fn from_bits(bits: u64) -> Self {
        Self(bits)
    }
}

/// All that the host has seen.
#[derive(Debug, Default, PartialEq)]
pub struct Log(Vec<i64>);

impl Host for Log {
    fn record(cx: &mut HostContext<'_, Probe>, value: i64) {
        cx.host_mut().0.push(value);
    }

    fn collect(cx: &mut HostContext<'_, Probe>, tokens: &[Token]) -> Token {
        let mut roots = Vec::new();
        cx.roots(|_, _, bits| roots.push(Token(bits).number()));
        roots.sort_unstable();
        let log = &mut cx.host_mut().0;
        log.extend(
            tokens
                .iter()
                .map(|token| token.number())
                .chain(roots)
                .map(i64::from),
        );
        Token::new(log.len() as u32)
    }
}
