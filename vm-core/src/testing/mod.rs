//! Tests that any machine gets from its table: that every engine does what the Rust semantics do.
//!
//! ```
//! # vm_macros::machine!("tests/tiny.toml");
//! # fn main() {
//! vm_core::testing::self_test::<Tiny>(|| ());
//! vm_core::testing::differential::<Tiny>(|| ());
//! # }
//! ```
//!
//! Both compare results, traps, exceptions, backtraces, memory, the roots of fibers and the ends of
//! values' lives with those of `switch`, and the second also fuel. Any NaN counts as equal to any
//! other, and results that are addresses are not compared. On a disagreement they panic with the seed
//! and a shrunken `.opasm` program.
//!
//! | environment variable | meaning |
//! |---|---|
//! | `OPFORGE_TEST_PROGRAMS` | how many random programs to run |
//! | `OPFORGE_TEST_SEED` | the seed of the first; each further one adds 1 |
//! | `OPFORGE_TEST_LOG` | a file that always holds the program being run, for a crash or a hang |

mod case;
mod catalogue;
mod compare;
mod counter;
mod coverage;
mod edit;
mod generate;
mod lives;
mod observation;
mod observe;
mod random;
mod sample;
mod single_op;
mod suites;
mod tester;
mod witness;
mod writer;

pub use self::coverage::Coverage;
pub use self::tester::Tester;
pub use self::witness::Witness;
use crate::Machine;

/// [`Tester::self_test`] with nothing else to set up.
#[track_caller]
pub fn self_test<M: Machine>(make_host: impl Fn() -> M::Host + 'static) -> Coverage {
    Tester::<M>::new(make_host).self_test()
}

/// [`Tester::differential`] with nothing else to set up.
#[track_caller]
pub fn differential<M: Machine>(make_host: impl Fn() -> M::Host + 'static) -> Coverage {
    Tester::<M>::new(make_host).differential()
}
