vm_macros::machine!("unknown_host_member.toml");

fn main() {}
