//! The machine that `opcodes.toml` describes, with the names that the table uses in scope.

use crate::error::RuntimeError;
use crate::runtime::caches::{self, Cache};
use crate::runtime::heap::{self, Run};
use crate::runtime::object::{BoundMethod, Class, Closure, Instance, Upvalue};
use crate::runtime::text::Text;
use crate::runtime::value::{self, Value};
use crate::runtime::{Global, Runtime};

vm_macros::machine!("opcodes.toml");

#[cfg(test)]
mod tests {
    use std::io;

    use vm_core::testing::Tester;

    use super::{Lox, Runtime};

    /// The opcodes that need operands of a particular kind are left to the language's tests.
    fn tester() -> Tester<Lox> {
        let tester = Tester::new(|| Runtime::new(false, Box::new(io::sink())))
            .skip("inherit", "it needs a new class")
            .skip("method", "it needs a class and a closure")
            .skip("get_super", "it needs a class")
            .skip(
                "class",
                "it needs a known name, and engines give objects different addresses",
            );
        // SAFETY: `equal` reads only strings, and the samples hold none.
        unsafe { tester.trust("equal") }
    }

    #[test]
    fn every_engine_agrees_on_each_opcode() {
        let tested = tester().self_test().tested;
        for opcode in ["add", "divide", "less", "equal", "and", "boolean"] {
            assert!(tested.contains(&opcode), "{opcode}");
        }
    }

    #[test]
    fn every_engine_agrees_on_random_programs() {
        assert!(tester().differential().programs > 0);
    }
}
