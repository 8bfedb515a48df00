vm_macros::machine!("hidden_primitive.toml");

/// Machine code would store four bytes in this one.
#[allow(non_camel_case_types)]
type i32 = i8;

pub struct World {
    count: i32,
}

fn main() {}
