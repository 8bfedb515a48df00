vm_macros::machine!("computing_with_type_variable.toml");

fn main() {}
