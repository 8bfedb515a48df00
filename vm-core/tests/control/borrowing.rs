//! A host with a lifetime.

use vm_core::{Config, Error, Event, HostContext, Instance, Unit, Vm};

use crate::common::on_every_engine;

vm_macros::machine!("tests/control/scene.toml");

pub type Context<'a, 'w> = HostContext<'a, Scenery, Scene<'w>>;

/// It is given an event, or none for `attach`.
pub type Debugger<'w> = &'w dyn Fn(&mut Context<'_, 'w>, Option<Event>) -> Result<(), Error>;

pub struct Scene<'w> {
    frames: i32,
    drawn: &'w mut Vec<i32>,
    debugger: Debugger<'w>,
}

impl<'w> Host for Scene<'w> {
    fn draw(cx: &mut Context<'_, 'w>, value: i32) {
        cx.host_mut().drawn.push(value);
    }

    fn attach(cx: &mut Context<'_, 'w>) {
        (cx.host().debugger)(cx, None).unwrap();
    }

    fn hook(cx: &mut Context<'_, 'w>, event: Event) -> Result<(), Error> {
        (cx.host().debugger)(cx, Some(event))
    }
}

pub fn load<'w>(
    config: &Config,
    text: &str,
    drawn: &'w mut Vec<i32>,
    debugger: Debugger<'w>,
) -> (Vm<Scenery, Scene<'w>>, Instance) {
    let mut vm = Vm::borrowing(
        Scene {
            frames: 0,
            drawn,
            debugger,
        },
        config,
    )
    .unwrap();
    let instance = vm
        .load(&Unit::assemble(&text.replace('|', "\n")).unwrap())
        .unwrap();
    (vm, instance)
}

#[test]
fn a_host_changes_what_it_has_borrowed() {
    on_every_engine(|config| {
        let mut drawn = vec![1];
        let (mut vm, instance) = load(
            &config,
            "push 2 | draw | push 3 | draw | push 0 | return",
            &mut drawn,
            &|_, _| Ok(()),
        );
        vm.call::<(), i32>(instance.find("main").unwrap(), ())
            .unwrap();
        assert_eq!(vm.into_host().frames, 2);
        assert_eq!(drawn, [1, 2, 3]);
    });
}
