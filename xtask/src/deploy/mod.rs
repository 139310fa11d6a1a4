//! Updating boxes over ssh.

pub(crate) mod ssh;
pub(crate) mod sshd;

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Command {}

impl Command {
    pub(crate) fn run(self) -> anyhow::Result<()> {
        match self {}
    }
}

pub(crate) fn trial(_quick: bool) -> anyhow::Result<()> {
    let folder = tempfile::tempdir()?;
    let sshd = sshd::Sshd::start(folder.path())?;
    let ssh = ssh::Ssh::connect(sshd::Sshd::HOST, &sshd.options())?;
    anyhow::ensure!(ssh.run_with("cat", b"it's")? == "it's");
    println!("{}", crate::firmware::build_servant("keeper", &crate::board::Board::this_machine())?.display());
    Ok(())
}
