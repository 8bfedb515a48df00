vm_macros::machine!("recursive_helper.toml");

fn main() {}
