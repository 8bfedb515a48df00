vm_macros::machine!(opcodes);

fn main() {}
