//! Names the one condition under which machine code can be generated: `cfg(native)`.

use std::env::var;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(native)");
    let target = |key: &str| var(format!("CARGO_CFG_TARGET_{key}")).unwrap_or_default();
    let is_known = matches!(
        (target("OS").as_str(), target("ARCH").as_str()),
        ("linux" | "macos", "x86_64" | "aarch64") | ("windows", "x86_64")
    );
    let supported = is_known && target("POINTER_WIDTH") == "64" && target("ENDIAN") == "little";
    if supported && var("CARGO_FEATURE_JIT").is_ok() {
        println!("cargo::rustc-cfg=native");
    }
}
