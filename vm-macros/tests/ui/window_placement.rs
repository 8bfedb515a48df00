vm_macros::machine!("window_placement.toml");

fn main() {}
