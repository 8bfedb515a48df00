//! The API, as an embedder uses it.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

use opforge_lua::{
    AnyUserData, Error, Function, Lua, LuaString, MultiValue, Options, StdLib, Table, ThreadStatus,
    UserData, UserDataMethods, Value, Variadic,
};

use crate::support::states;

/// Collecting at each allocation shows a value that the API has left with no root.
fn stressed() -> impl Iterator<Item = Lua> {
    states(Options::new().gc_stress(1))
}

#[test]
fn values_go_in_and_come_out() {
    for lua in stressed() {
        let echo: Function = lua.load("function(...) return ... end").eval().unwrap();
        let sent = (
            1,
            2.5,
            "three".to_owned(),
            true,
            None,
            vec![4, 5],
            BTreeMap::from([("six".to_owned(), 6)]),
        );
        assert_eq!(
            echo.call::<(
                u8,
                f64,
                String,
                bool,
                Option<i32>,
                Vec<i64>,
                BTreeMap<String, i32>
            )>(sent.clone())
                .unwrap(),
            sent
        );
        assert_eq!(
            echo.call::<LuaString>(LuaString::new(b"\xff\0"))
                .unwrap()
                .as_bytes(),
            b"\xff\0"
        );
        assert_eq!(
            echo.call::<(i64, String)>(("0x10", 1.0)).unwrap(),
            (16, "1.0".into())
        );
        assert_eq!(
            echo.call::<Variadic<u32>>(Variadic::from_iter(0..500))
                .unwrap(),
            Variadic::from_iter(0..500)
        );
        assert_eq!(echo.call::<MultiValue>(()).unwrap().len(), 0);
        assert_eq!(
            echo.call::<u8>(256).unwrap_err().to_string(),
            "bad value #1 (u8 expected, got a number that is not one)"
        );
    }
}

#[test]
fn tables_use_metamethods_unless_raw() {
    for lua in stressed() {
        let table = lua.create_sequence_from(["a", "b"]).unwrap();
        table.push("c").unwrap();
        table.set("name", "letters").unwrap();
        table.set_metatable(Some(lua.load("{ __index = function(_, key) return key .. '?' end, __len = function() return 9 end }").eval().unwrap())).unwrap();
        assert_eq!(table.get::<String>("other").unwrap(), "other?");
        assert_eq!(table.raw_get::<Value>("other").unwrap(), Value::Nil);
        assert_eq!((table.len().unwrap(), table.raw_len().unwrap()), (9, 3));
        assert_eq!(
            table
                .sequence_values::<String>()
                .collect::<Result<String, _>>()
                .unwrap(),
            "abc"
        );
        assert_eq!(table.pairs::<Value, String>().count(), 4);
        assert_eq!(
            table.set(Value::Nil, 1).unwrap_err().to_string(),
            "table index is nil"
        );
    }
}

#[test]
fn rust_and_lua_call_each_other() {
    for lua in stressed() {
        let apply = lua
            .create_function(|_, (function, n): (Function, i64)| function.call::<i64>(n - 1))
            .unwrap();
        lua.globals().set("apply", apply).unwrap();
        let depth = "local function depth(n) return n == 0 and 0 or 1 + apply(depth, n) end return depth(...)";
        assert_eq!(lua.load(depth).call::<i64>(50).unwrap(), 50);

        let mut total = 0;
        let add = lua.create_function_mut(move |_, n: i64| {
            total += n;
            Ok(total)
        });
        assert_eq!(
            lua.load("local add = ... add(1) return add(2)")
                .call::<i64>(add.unwrap())
                .unwrap(),
            3
        );
        let message = lua.load("apply(print, {})").exec().unwrap_err().to_string();
        assert_eq!(
            message,
            "chunk:1: bad argument #2 to 'apply' (number expected, got table)"
        );
    }
}

#[test]
fn errors_say_what_and_where() {
    let lua = Lua::new();
    let failure = lua
        .load("local function f(t)\n  return t.x.y\nend\nf({})")
        .set_name("@game.lua")
        .exec()
        .unwrap_err();
    let Error::Runtime {
        message,
        traceback: Some(traceback),
    } = failure
    else {
        panic!("{failure:?}")
    };
    assert_eq!(
        message,
        "game.lua:2: attempt to index a nil value (field 'x')"
    );
    assert!(
        traceback.contains("game.lua:2: in local 'f'\n\tgame.lua:4: in main chunk"),
        "{traceback}"
    );

    assert!(matches!(
        lua.load("if x then").exec(),
        Err(Error::Syntax {
            is_incomplete: true,
            ..
        })
    ));
    assert!(matches!(
        lua.load("x = = 1").exec(),
        Err(Error::Syntax {
            is_incomplete: false,
            ..
        })
    ));
    assert!(matches!(
        lua.load("pcall(os.exit, 3)").exec(),
        Err(Error::Exit { status: 3, .. })
    ));
    assert_eq!(
        lua.load("error({})").exec().unwrap_err().to_string(),
        "(error object is a table value)"
    );
    assert_eq!(lua.load("1 + 1").eval::<i64>().unwrap(), 2);
}

#[test]
fn a_rust_error_passes_through_lua_whole() {
    for lua in stressed() {
        let parse = lua
            .create_function(|_, text: String| text.parse::<i64>().map_err(Error::external))
            .unwrap();
        let caught: String = lua
            .load("return tostring(select(2, pcall(..., 'x')))")
            .call(&parse)
            .unwrap();
        assert_eq!(caught, "invalid digit found in string");
        let passed = lua
            .load("error(select(2, pcall(..., 'x')))")
            .call::<()>(&parse)
            .unwrap_err();
        assert!(passed.downcast_ref::<std::num::ParseIntError>().is_some());
    }
}

#[test]
fn a_panic_passes_pcall_and_leaves_the_state_usable() {
    for lua in states(Options::new()) {
        let explode = lua
            .create_function(|_, ()| -> opforge_lua::Result<()> {
                std::panic::resume_unwind(Box::new(7))
            })
            .unwrap();
        let call = || {
            lua.load("coroutine.wrap(pcall)(...) reached = true")
                .call::<()>(&explode)
        };
        assert_eq!(
            catch_unwind(AssertUnwindSafe(call))
                .unwrap_err()
                .downcast_ref(),
            Some(&7)
        );
        assert_eq!(
            lua.load("reached, coroutine.isyieldable()")
                .eval::<(bool, bool)>()
                .unwrap(),
            (false, false)
        );
    }
}

struct Account {
    balance: i64,
    dropped: Rc<Cell<u32>>,
}

impl Drop for Account {
    fn drop(&mut self) {
        self.dropped.set(self.dropped.get() + 1);
    }
}

impl UserData for Account {
    fn add_methods(methods: &mut UserDataMethods<Self>) {
        methods.add_method_mut("update", |_, account, change: Function| {
            change
                .call(account.balance)
                .map(|balance| account.balance = balance)
        });
        methods.add_field_method_get("balance", |_, account| Ok(account.balance));
        methods.add_field_method_set("balance", |_, account, balance| {
            account.balance = balance;
            Ok(())
        });
        methods.add_meta_method("__tostring", |_, account, ()| {
            Ok(format!("${}", account.balance))
        });
    }
}

#[test]
fn userdata_has_methods_and_fields_and_is_dropped_once() {
    for lua in stressed() {
        let dropped = Rc::new(Cell::new(0));
        let open = || {
            lua.create_userdata(Account {
                balance: 1,
                dropped: dropped.clone(),
            })
            .unwrap()
        };
        let account: AnyUserData = open();
        let run = |source| {
            lua.load(&format!("local a = ... {source}"))
                .call::<String>(&account)
                .unwrap_or_else(|error| error.to_string())
        };
        assert_eq!(
            run("a.balance = 20 a:update(function(b) return b + 1 end) return tostring(a)"),
            "$21"
        );
        assert_eq!(
            run("a:update(function() return a.balance end)"),
            "the userdata is already borrowed"
        );
        assert_eq!(run("a.owner = 1"), "Account has no field 'owner' to set");
        assert_eq!(
            run("a.update(io.stdout)"),
            "chunk:1: bad argument #1 to 'update' (Account expected, got another userdata)"
        );
        assert_eq!(
            account
                .borrow_scoped(|account: &Account| account.balance)
                .unwrap(),
            21
        );

        drop(open());
        lua.gc_collect().unwrap();
        assert_eq!(dropped.get(), 1);
        drop(lua);
        assert_eq!(dropped.get(), 2);
    }
}

#[test]
fn rust_drives_a_coroutine() {
    for lua in stressed() {
        let body = "function(a) local guard <close> = setmetatable({}, { __close = function() closed = true end })
            local b = coroutine.yield(a + 1) coroutine.yield(a + b) error('late', 0) end";
        let start = || lua.create_thread(lua.load(body).eval().unwrap()).unwrap();
        let thread = start();
        assert_eq!(
            (
                thread.resume::<i64>(1).unwrap(),
                thread.resume::<i64>(10).unwrap()
            ),
            (2, 11)
        );
        assert_eq!(thread.status().unwrap(), ThreadStatus::Resumable);
        thread.close().unwrap();
        assert!(lua.globals().get::<bool>("closed").unwrap());
        assert_eq!(
            thread.resume::<()>(()).unwrap_err().to_string(),
            "cannot resume dead coroutine"
        );

        let thread = start();
        (0..2).for_each(|_| thread.resume::<()>(0).unwrap());
        assert_eq!(thread.resume::<()>(()).unwrap_err().to_string(), "late");
        assert_eq!(thread.status().unwrap(), ThreadStatus::Error);
    }
}

#[test]
fn a_sandbox_has_no_way_out() {
    let lua = Lua::with(Options::new().libraries(StdLib::SANDBOX)).unwrap();
    assert!(
        lua.load("not (io or os or debug or package or require or dofile or loadfile)")
            .eval::<bool>()
            .unwrap()
    );
    let environment = lua.create_table_from([("x", 2)]).unwrap();
    assert_eq!(
        lua.load("x, print")
            .set_environment(environment)
            .eval::<(i64, Value)>()
            .unwrap(),
        (2, Value::Nil)
    );
}

#[test]
fn a_handle_belongs_to_one_live_state() {
    let (first, second) = (Lua::new(), Lua::new());
    let table: Table = first.create_table().unwrap();
    assert_eq!(
        second.globals().set("t", &table).unwrap_err().to_string(),
        "the value belongs to another Lua state"
    );
    drop(first);
    assert_eq!(
        table.get::<Value>(1).unwrap_err().to_string(),
        "the Lua state has been dropped"
    );
}
