//! WASI preview 1, called from a guest as a program would call it.

mod confinement;
mod directories;
mod files;
mod guest;
mod process;
