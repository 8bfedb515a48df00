vm_macros::machine!("no_name.toml");

fn main() {}
