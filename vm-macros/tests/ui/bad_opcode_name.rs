vm_macros::machine!("bad_opcode_name.toml");

fn main() {}
