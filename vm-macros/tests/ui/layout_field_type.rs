vm_macros::machine!("layout_field_type.toml");

pub struct Pair {
    pub first: i64,
}

fn main() {}
