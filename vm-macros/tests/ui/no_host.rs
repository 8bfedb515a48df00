vm_macros::machine!("no_host.toml");

fn main() {}
