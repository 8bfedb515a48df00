vm_macros::machine!("control_rows.toml");

fn main() {}
