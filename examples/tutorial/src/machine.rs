use std::io::{self, Write};

use vm_core::{Error, HostContext};

vm_macros::machine!("opcodes.toml");

/// Where a program's numbers go. The self-test's host has nowhere.
#[derive(Default)]
pub struct Output(pub Option<io::Stdout>);

impl Host for Output {
    fn print(cx: &mut HostContext<Mini>, n: i64) -> Result<(), Error> {
        match &mut cx.host_mut().0 {
            Some(stdout) => writeln!(stdout, "{n}").map_err(Error::host),
            None => Ok(()),
        }
    }
}
