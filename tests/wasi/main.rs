//! WASI preview 1, called from a guest as a program would call it.

mod command;
mod confinement;
mod directories;
mod files;
mod guest;
mod posix;
mod process;
mod rights;
mod special_files;
mod unstable;
