vm_macros::machine!("nowhere.toml");

fn main() {}
