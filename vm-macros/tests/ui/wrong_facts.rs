vm_macros::machine!("wrong_facts.toml");

fn main() {}
