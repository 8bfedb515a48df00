vm_macros::machine!("rust_syntax.toml");

fn main() {}
