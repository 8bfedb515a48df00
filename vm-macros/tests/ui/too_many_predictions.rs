vm_macros::machine!("too_many_predictions.toml");

fn main() {}
