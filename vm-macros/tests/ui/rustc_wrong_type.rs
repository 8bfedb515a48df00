vm_macros::machine!("rustc_wrong_type.toml");

fn describe(a: i32, b: i32) -> String {
    format!("{a} {b}")
}

fn main() {}
