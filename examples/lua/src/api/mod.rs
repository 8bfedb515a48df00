//! What embedders use. Nothing here lets safe code hold a value that is not a root.

mod callback;
mod chunk;
mod convert;
mod error;
mod function;
mod future;
mod handle;
mod lua;
mod multi;
mod options;
mod table;
mod thread;
mod userdata;
mod value;

pub use chunk::Chunk;
pub use convert::{FromLua, IntoLua};
pub use error::{Error, Result};
pub use function::Function;
pub use lua::{Lua, Stats};
pub use multi::{FromLuaMulti, IntoLuaMulti, MultiValue, Variadic};
pub use options::Options;
pub use table::Table;
pub use thread::{Thread, ThreadStatus};
pub use userdata::{AnyUserData, UserData, UserDataMethods};
pub use value::{LuaString, Value};
