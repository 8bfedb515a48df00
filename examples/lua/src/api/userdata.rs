//! Rust values that scripts use.

use std::any::{TypeId, type_name};
use std::cell::{Ref, RefCell, RefMut};
use std::collections::HashMap;
use std::rc::Rc;

use super::callback::{self, Callback};
use super::handle::Handle;
use super::multi::into_values;
use super::{
    Error, FromLua, FromLuaMulti, Function, IntoLua, IntoLuaMulti, Lua, Result, Table, Value,
};
use crate::heap::value::Value as Raw;
use crate::runtime::collect;

/// A type whose values scripts can hold.
///
/// ```
/// use opforge_lua::{Lua, UserData, UserDataMethods};
///
/// struct Counter(i64);
///
/// impl UserData for Counter {
///     fn add_methods(methods: &mut UserDataMethods<Self>) {
///         methods.add_method_mut("add", |_, counter, amount: i64| Ok(counter.0 += amount));
///         methods.add_field_method_get("total", |_, counter| Ok(counter.0));
///     }
/// }
///
/// let total: i64 = Lua::new().load("local c = ... c:add(2) return c.total").call(Counter(40))?;
/// assert_eq!(total, 42);
/// # Ok::<(), opforge_lua::Error>(())
/// ```
pub trait UserData: Sized + 'static {
    /// Lists what scripts can do with one. It is called once for each state.
    fn add_methods(_methods: &mut UserDataMethods<Self>) {}
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Member {
    Method,
    Metamethod,
    Getter,
    Setter,
}

type Maker = Box<dyn FnOnce(&Lua) -> Result<Function>>;

/// The methods and fields of a [`UserData`].
pub struct UserDataMethods<T> {
    members: Vec<(Member, String, Maker)>,
    owner: std::marker::PhantomData<fn(T)>,
}

/// A userdata of any type.
#[derive(Clone, Debug, PartialEq)]
pub struct AnyUserData(pub(super) Handle);

/// Each type's metatable.
#[derive(Default)]
struct Metatables(RefCell<HashMap<TypeId, Table>>);

/// It is given a type's metatable, methods, getters and setters. An `__index` or `__newindex` of its own comes last.
const ADD_FIELDS: &str = "
    local meta, methods, getters, setters, refuse = ...
    local index, new_index = meta.__index, meta.__newindex or refuse
    meta.__index = not getters and not index and methods or function(self, key)
        local get = getters and getters[key]
        if get then return get(self) end
        return methods[key] or index and index(self, key)
    end
    meta.__newindex = function(self, key, value)
        local set = setters[key]
        if set then return set(self, value) end
        return new_index(self, key, value)
    end";

const BORROWED: Error = Error::Usage("the userdata is already borrowed");

fn borrow<T>(cell: &RefCell<T>) -> Result<Ref<'_, T>> {
    cell.try_borrow().map_err(|_| BORROWED)
}

fn borrow_mut<T>(cell: &RefCell<T>) -> Result<RefMut<'_, T>> {
    cell.try_borrow_mut().map_err(|_| BORROWED)
}

fn short_name<T>() -> &'static str {
    type_name::<T>()
        .split('<')
        .next()
        .and_then(|path| path.rsplit("::").next())
        .unwrap_or_default()
}

/// The first argument of a method.
struct Receiver<T>(Rc<RefCell<T>>);

impl<T: UserData> FromLua for Receiver<T> {
    fn from_lua(value: Value, _: &Lua) -> Result<Self> {
        match value {
            Value::UserData(userdata) => userdata.cell().map(Self),
            _ => Err(Error::Conversion {
                expected: short_name::<T>(),
                found: value.type_name(),
            }),
        }
    }
}

impl<T: UserData> UserDataMethods<T> {
    fn add<A: FromLuaMulti, R: IntoLuaMulti>(
        &mut self,
        member: Member,
        name: &str,
        closure: impl Fn(&Lua, A) -> Result<R> + 'static,
    ) {
        let callback: Callback = Box::new(move |lua, args| {
            into_values(lua, closure(lua, super::multi::from_values(lua, args)?)?)
        });
        self.members.push((
            member,
            name.into(),
            Box::new(|lua| callback::create_function(lua, callback)),
        ));
    }

    /// `value:name(..)`
    pub fn add_method<A: FromLuaMulti, R: IntoLuaMulti>(
        &mut self,
        name: &str,
        method: impl Fn(&Lua, &T, A) -> Result<R> + 'static,
    ) {
        self.add(
            Member::Method,
            name,
            move |lua, (this, args): (Receiver<T>, A)| method(lua, &*borrow(&this.0)?, args),
        );
    }

    /// `value:name(..)`, which changes the value. Using the value again meanwhile is an error.
    pub fn add_method_mut<A: FromLuaMulti, R: IntoLuaMulti>(
        &mut self,
        name: &str,
        method: impl Fn(&Lua, &mut T, A) -> Result<R> + 'static,
    ) {
        self.add(
            Member::Method,
            name,
            move |lua, (this, args): (Receiver<T>, A)| {
                method(lua, &mut *borrow_mut(&this.0)?, args)
            },
        );
    }

    /// `value:name(..)`, which waits for a future. That borrows the value for only as long as it needs to.
    pub fn add_async_method<A, R, F>(
        &mut self,
        name: &str,
        method: impl Fn(Lua, Rc<RefCell<T>>, A) -> F + 'static,
    ) where
        A: FromLuaMulti,
        R: IntoLuaMulti,
        F: Future<Output = Result<R>> + 'static,
    {
        let make = move |lua: &Lua| {
            lua.create_async_function(move |lua, (this, args): (Receiver<T>, A)| {
                method(lua, this.0, args)
            })
        };
        self.members
            .push((Member::Method, name.into(), Box::new(make)));
    }

    /// `value.name(..)`
    pub fn add_function<A: FromLuaMulti, R: IntoLuaMulti>(
        &mut self,
        name: &str,
        function: impl Fn(&Lua, A) -> Result<R> + 'static,
    ) {
        self.add(Member::Method, name, function);
    }

    /// A metamethod such as `__tostring`, whose first argument is the value.
    pub fn add_meta_method<A: FromLuaMulti, R: IntoLuaMulti>(
        &mut self,
        name: &str,
        method: impl Fn(&Lua, &T, A) -> Result<R> + 'static,
    ) {
        self.add(
            Member::Metamethod,
            name,
            move |lua, (this, args): (Receiver<T>, A)| method(lua, &*borrow(&this.0)?, args),
        );
    }

    /// The same for one that changes the value, such as `__close`.
    pub fn add_meta_method_mut<A: FromLuaMulti, R: IntoLuaMulti>(
        &mut self,
        name: &str,
        method: impl Fn(&Lua, &mut T, A) -> Result<R> + 'static,
    ) {
        self.add(
            Member::Metamethod,
            name,
            move |lua, (this, args): (Receiver<T>, A)| {
                method(lua, &mut *borrow_mut(&this.0)?, args)
            },
        );
    }

    /// A metamethod such as `__add`, either of whose arguments may be the value.
    pub fn add_meta_function<A: FromLuaMulti, R: IntoLuaMulti>(
        &mut self,
        name: &str,
        function: impl Fn(&Lua, A) -> Result<R> + 'static,
    ) {
        self.add(Member::Metamethod, name, function);
    }

    /// `value.name`
    pub fn add_field_method_get<R: IntoLua>(
        &mut self,
        name: &str,
        get: impl Fn(&Lua, &T) -> Result<R> + 'static,
    ) {
        self.add(Member::Getter, name, move |lua, this: Receiver<T>| {
            get(lua, &*borrow(&this.0)?)
        });
    }

    /// `value.name = ..`
    pub fn add_field_method_set<A: FromLua>(
        &mut self,
        name: &str,
        set: impl Fn(&Lua, &mut T, A) -> Result<()> + 'static,
    ) {
        self.add(
            Member::Setter,
            name,
            move |lua, (this, value): (Receiver<T>, A)| set(lua, &mut *borrow_mut(&this.0)?, value),
        );
    }

    fn into_metatable(self, lua: &Lua) -> Result<Table> {
        let [methods, meta, getters, setters] = [
            lua.create_table()?,
            lua.create_table()?,
            lua.create_table()?,
            lua.create_table()?,
        ];
        let has_getters = self.members.iter().any(|member| member.0 == Member::Getter);
        for (member, name, make) in self.members {
            [&methods, &meta, &getters, &setters][member as usize].raw_set(name, make(lua)?)?;
        }
        meta.raw_set("__name", short_name::<T>())?;
        meta.raw_set("__metatable", false)?;
        let refuse = lua.create_function(|_, (_, key): (Value, String)| {
            Err::<(), _>(Error::runtime(format!(
                "{} has no field '{key}' to set",
                short_name::<T>()
            )))
        })?;
        lua.load(ADD_FIELDS).set_name("=[userdata]").call::<()>((
            &meta,
            methods,
            has_getters.then_some(getters),
            setters,
            refuse,
        ))?;
        Ok(meta)
    }
}

impl Lua {
    /// Moves a value into the state. It is dropped once the collector has found it dead, or with the state.
    pub fn create_userdata<T: UserData>(&self, value: T) -> Result<AnyUserData> {
        let metatables = self.with_context(|cx| cx.host_mut().extension::<Metatables>());
        let known = metatables.0.borrow().get(&TypeId::of::<T>()).cloned();
        let meta = known.map(Ok).unwrap_or_else(|| {
            let mut methods = UserDataMethods {
                members: Vec::new(),
                owner: std::marker::PhantomData,
            };
            T::add_methods(&mut methods);
            methods.into_metatable(self).inspect(|meta| {
                _ = metatables
                    .0
                    .borrow_mut()
                    .insert(TypeId::of::<T>(), meta.clone())
            })
        })?;
        let data = Rc::new(RefCell::new(value));
        let made = self.attempt([&Value::Table(meta)], |cx, [meta]| {
            let userdata = collect::allocating(cx, |state| {
                state.heap.userdata(data.clone(), Some(Raw::Nil))
            })?
            .into();
            cx.host_mut().set_metatable(userdata, meta.as_table());
            Ok(userdata)
        });
        AnyUserData::from_lua(made?, self)
    }
}

impl AnyUserData {
    /// The value, if it is a `T`.
    pub fn cell<T: UserData>(&self) -> Result<Rc<RefCell<T>>> {
        let _alive = self.0.lua()?;
        self.0.raw().downcast().ok_or(Error::Conversion {
            expected: short_name::<T>(),
            found: "another userdata",
        })
    }

    /// Whether it is a `T`.
    pub fn is<T: UserData>(&self) -> bool {
        self.cell::<T>().is_ok()
    }

    /// Looks at the value, if it is a `T` that no method is changing.
    pub fn borrow_scoped<T: UserData, R>(&self, look: impl FnOnce(&T) -> R) -> Result<R> {
        borrow(&*self.cell()?).map(|value| look(&value))
    }

    /// Changes the value, if it is a `T` that no method is using.
    pub fn borrow_mut_scoped<T: UserData, R>(&self, change: impl FnOnce(&mut T) -> R) -> Result<R> {
        borrow_mut(&*self.cell()?).map(|mut value| change(&mut value))
    }
}
