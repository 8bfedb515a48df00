vm_macros::machine!("wrong_toml_type.toml");

fn main() {}
