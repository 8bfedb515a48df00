vm_macros::machine!("unknown_prediction.toml");

fn main() {}
