vm_macros::machine!("helper_items.toml");

fn main() {}
