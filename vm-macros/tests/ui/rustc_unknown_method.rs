vm_macros::machine!("rustc_unknown_method.toml");

fn main() {}
