//! Looking at a box from a terminal.

pub(crate) mod client;
mod table;
pub(crate) mod terminal;
mod top;
mod trial;

pub(crate) use self::trial::trial;

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Command {
    /// Show a running box's operators by lane, with their rates, times and drops
    Top(top::Top),
}

impl Command {
    pub(crate) fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Top(top) => top.run(),
        }
    }
}
