//! The versions of WebAssembly.

/// The version of WebAssembly that a module is held to. What it doesn't have is refused by the name of its proposal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Standard {
    /// WebAssembly 2.0, without SIMD.
    V2,
    /// WebAssembly 3.0, with threads and the older encoding of exceptions.
    V3,
}
