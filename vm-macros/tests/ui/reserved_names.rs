vm_macros::machine!("reserved_names.toml");

fn main() {}
