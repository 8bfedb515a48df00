vm_macros::machine!("toml_syntax.toml");

fn main() {}
