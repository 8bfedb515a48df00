vm_macros::machine!("wrong_argument_count.toml");

fn main() {}
