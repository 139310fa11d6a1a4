//! The commands for working on Lenslet itself.

mod licences;
mod lint;

use std::ffi::OsString;

use anyhow::Result;

pub(crate) use self::{licences::licences, lint::lint};
use crate::{
    process::{self, run},
    toolchain, tools,
};

const ARM64: &str = "aarch64-unknown-linux-gnu";
const WITHOUT_OS: [&str; 3] = ["-plenslet-kernels", "-plenslet-core", "-plenslet-operators"];

pub(crate) fn test(arguments: &[OsString]) -> Result<()> {
    if let Err(error) = tools::FFMPEG.ensure() {
        eprintln!("warning: {error:#}; the tests that need it are skipped");
    }
    let mut cargo = process::cargo();
    // Each test runs in the folder of its own crate.
    if let Some(data) = std::env::var_os("LENSLET_DATA").filter(|data| !data.is_empty()) {
        cargo.env("LENSLET_DATA", std::path::absolute(data)?);
    } else {
        // The tests say so too, but the harness shows that only with `--show-output`.
        eprintln!("warning: LENSLET_DATA is not set; the tests on real footage are skipped");
        cargo.env_remove("LENSLET_DATA");
    }
    // The other clients have no tests of their own, but trials against real brokers.
    run(cargo.args(["test", "--workspace", "--features=lenslet/webhook"]).args(arguments))
}

pub(crate) fn cross() -> Result<()> {
    let mut neon = toolchain::cargo("test", ARM64)?;
    if toolchain::host()? != ARM64 {
        tools::ARM64_EMULATOR.ensure()?;
        neon.env(toolchain::variable(ARM64, "RUNNER"), "qemu-aarch64 -cpu cortex-a53");
        neon.env(toolchain::variable(ARM64, "RUSTFLAGS"), "-C target-feature=+crt-static");
    }
    run(neon.args(["-plenslet-kernels", "--lib"]))?;
    run(toolchain::cargo("build", "thumbv7em-none-eabihf")?.args(WITHOUT_OS).arg("--no-default-features"))?;
    run(toolchain::cargo("check", "aarch64-apple-darwin")?.arg("--workspace"))
}
