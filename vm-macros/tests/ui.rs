//! The full text of each error. `TRYBUILD=overwrite cargo test -p vm-macros --test ui` renews them.

#[test]
fn each_mistake_has_its_message() {
    // The cases have a build of their own, in which optimising the macro takes longer than it saves.
    // SAFETY: no other thread of this test reads the environment.
    unsafe { std::env::set_var("CARGO_PROFILE_DEV_BUILD_OVERRIDE_OPT_LEVEL", "0") };
    // trybuild cuts the lines out of what is said of other files. So these are the messages for when no folder can be written.
    // SAFETY: the same.
    unsafe {
        std::env::set_var(
            "OPFORGE_SHADOWS",
            concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.toml"),
        )
    };
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}
