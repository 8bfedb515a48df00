vm_macros::machine!("value_type_not_copy.toml");

pub struct Value(String);

fn main() {}
