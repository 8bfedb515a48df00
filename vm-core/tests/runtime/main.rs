//! What vm-core promises an embedder, checked on two small machines and on every engine.

mod assembly;
mod binary;
mod calls;
#[path = "../common/mod.rs"]
mod common;
#[cfg(native)]
mod compiling;
mod limits;
mod loading;
mod memories;
#[cfg(native)]
mod native_stacks;
mod panics;
mod plain;
// AArch64 is tested in an emulator, which has no seccomp, address-space limit or `exec` of itself.
#[cfg(all(target_os = "linux", target_env = "gnu", target_arch = "x86_64"))]
mod process;
mod roots;
mod scale;
#[cfg(native)]
mod templates;
mod testers;
mod tools;
mod traced;
mod verifier;
mod wide;

use common::{frames, on_every_engine, panic_of};

/// Whether machine code runs as it does on macOS: with no guard pages, and only if an engine is named.
fn is_macos() -> bool {
    cfg!(target_os = "macos") || std::env::var_os("OPFORGE_AS_ON_MACOS").is_some()
}
