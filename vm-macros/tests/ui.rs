//! The full text of each error. `TRYBUILD=overwrite cargo test -p vm-macros --test ui` renews them.

#[test]
fn each_mistake_has_its_message() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}
