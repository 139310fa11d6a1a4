//! Galleries of faces.

mod enroll;
mod studio;
mod trial;

pub(crate) use self::trial::trial;

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Command {
    /// Make a gallery for face recognition, from a folder of pictures for each person
    #[command(alias = "enrol")]
    Enroll(enroll::Enroll),
}

impl Command {
    pub(crate) fn run(self) -> anyhow::Result<()> {
        let Self::Enroll(enroll) = self;
        enroll.run()
    }
}
