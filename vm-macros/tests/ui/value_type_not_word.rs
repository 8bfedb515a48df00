vm_macros::machine!("value_type_not_word.toml");

#[derive(Clone, Copy)]
pub struct Value(pub u64);

pub struct World;

impl Host for World {
    fn negate(_: &mut vm_core::HostContext<'_, Calc>, a: Value) -> Value {
        Value(!a.0)
    }
}

fn main() {}
