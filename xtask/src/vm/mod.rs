//! Virtual machines made of Debian's packages. Images are made and booted with the same parts.

mod apt;
mod cache;
mod clip;
mod initramfs;
mod kernel;
mod modules;
mod qemu;
mod trial;

pub(crate) use self::{
    apt::Apt,
    cache::{cached, cached_afresh, files_under},
    initramfs::Initramfs,
    modules::{Module, Modules},
    qemu::{Machine, Qemu},
    trial::Trial,
};

const TARGET: &str = "x86_64-unknown-linux-gnu";
