vm_macros::machine!("enum_declarations.toml");

fn main() {}
