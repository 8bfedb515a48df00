vm_macros::machine!("no_environment.toml");

fn main() {}
