//! The `opforge` command.

mod cli;

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    // Rust ignores SIGPIPE, so a guest that doesn't check its writes would outlive its reader.
    #[cfg(unix)]
    // SAFETY: this restores the default action, and no other thread exists yet.
    unsafe {
        libc::signal(libc::SIGPIPE, libc::SIG_DFL);
    }
    cli::Command::parse()
        .execute()
        .unwrap_or_else(|failure| failure.report().into())
}
