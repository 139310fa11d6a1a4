//! Packages for a box.

pub(crate) mod unit;

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Command {}

impl Command {
    pub(crate) fn run(self) -> anyhow::Result<()> {
        match self {}
    }
}

pub(crate) fn trial(_quick: bool) -> anyhow::Result<()> {
    anyhow::bail!("this trial does not exist")
}

pub(crate) fn arm_trial(_quick: bool) -> anyhow::Result<()> {
    anyhow::bail!("this trial does not exist")
}
