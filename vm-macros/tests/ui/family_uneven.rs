vm_macros::machine!("family_uneven.toml");

fn main() {}
