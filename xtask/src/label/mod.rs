//! `lenslet label`.

use anyhow::Result;

#[derive(Debug, clap::Args)]
pub(crate) struct Command {}

impl Command {
    pub(crate) fn run(self) -> Result<()> {
        todo!()
    }
}

pub(crate) fn trial(_quick: bool) -> Result<()> {
    todo!()
}
