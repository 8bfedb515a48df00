vm_macros::machine!("window_size.toml");

fn main() {}
