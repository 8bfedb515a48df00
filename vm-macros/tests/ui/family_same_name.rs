vm_macros::machine!("family_same_name.toml");

fn main() {}
