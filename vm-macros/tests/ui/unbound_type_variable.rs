vm_macros::machine!("unbound_type_variable.toml");

fn main() {}
