vm_macros::machine!("rustc_unknown_function.toml");

fn main() {}
