//! Counts of what programs run, which steer the generated interpreters.

/// How often opcodes, and runs of them, occur and run.
#[derive(Clone, Debug, Default)]
pub struct Profile {}
