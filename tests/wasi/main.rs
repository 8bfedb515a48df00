//! WASI preview 1, called from a guest as a program would call it.

#![cfg_attr(not(unix), allow(unused, reason = "the tests of links need Unix"))]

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
