//! The versions of WebAssembly.

/// The version of WebAssembly that a module is held to. What it has and opforge lacks is refused
/// by the name of its proposal, as is what it doesn't have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Standard {
    /// WebAssembly 2.0.
    V2,
    /// WebAssembly 3.0, which has tail calls and exceptions.
    V3,
}
