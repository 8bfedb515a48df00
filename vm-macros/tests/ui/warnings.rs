//! Warnings are shown, and stay warnings. The one error only makes this test see them.

#![deny(warnings, deprecated)]

vm_macros::machine!("warnings.toml");

fn main() {
    let () = 0;
}
