vm_macros::machine!("host_not_implemented.toml");

pub struct World;

fn main() {}
