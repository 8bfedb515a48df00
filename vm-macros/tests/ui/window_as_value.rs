vm_macros::machine!("window_as_value.toml");

fn main() {}
