vm_macros::machine!("family_unbound.toml");

fn main() {}
