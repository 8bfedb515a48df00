vm_macros::machine!("long_dash.toml");

fn main() {}
