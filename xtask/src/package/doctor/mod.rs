//! `lenslet doctor`: what stands between a config and a running box, each thing with its remedy.

#[cfg(any(test, fuzzing))]
pub(super) mod fuzz;
mod host;
mod processor;
mod remote;
#[cfg(test)]
mod tests;

use anyhow::{Result, bail};

use crate::{
    board::Board,
    cli::print,
    deploy::{
        facts::Facts,
        ssh::{self, Ssh, Unreachable},
    },
    firmware,
};

const PROBE: &str = include_str!("probe.sh");

#[derive(Debug, clap::Args)]
pub(crate) struct Command {
    /// A box to check too, as ssh names it
    #[arg(value_name = "USER@HOST")]
    pub(super) host: Option<String>,
    /// The board to build for [default: that of the box, or else this machine]
    #[arg(long, value_name = "NAME")]
    pub(super) board: Option<String>,
    #[command(flatten)]
    pub(super) ssh: ssh::Options,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Verdict {
    Fine,
    /// Some uses will fail.
    Warning,
    /// Nothing can be built, or run.
    Blocks,
}

#[derive(Debug)]
struct Finding {
    verdict: Verdict,
    subject: &'static str,
    fact: String,
    remedy: String,
}

impl Finding {
    fn fine(subject: &'static str, fact: impl Into<String>) -> Self {
        Self { verdict: Verdict::Fine, subject, fact: fact.into(), remedy: String::new() }
    }

    fn warning(subject: &'static str, fact: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { verdict: Verdict::Warning, subject, fact: fact.into(), remedy: remedy.into() }
    }

    fn blocks(subject: &'static str, fact: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { verdict: Verdict::Blocks, ..Self::warning(subject, fact, remedy) }
    }
}

impl Command {
    pub(super) fn run(self) -> Result<()> {
        let chosen = self.board.as_deref().map(Board::load).transpose()?;
        let facts = self.host.as_deref().map(|host| probe(host, &self.ssh)).transpose()?;
        let detected = || facts.as_ref()?.as_ref().ok()?.board().ok();
        let board = chosen.clone().or_else(detected).unwrap_or_else(Board::this_machine);

        let title = if board.target.is_some() { format!(", building for {}", board.name) } else { String::new() };
        let mut findings = host::examine(&board);
        // With a box or a board in view, the camera is elsewhere.
        if self.host.is_none() && chosen.is_none() && cfg!(target_os = "linux") {
            findings.push(host::camera(!firmware::lacks_cameras()));
        }
        let mut blocking = show(&format!("This machine{title}"), &findings)?;
        if let Some((host, facts)) = self.host.zip(facts) {
            blocking +=
                show(&host, &facts.map_or_else(|silence| vec![silence], |facts| facts.examine(chosen.as_ref())))?;
        }
        match blocking {
            0 => print("Nothing blocks.\n"),
            1 => bail!("one finding blocks; its remedy is above"),
            several => bail!("{several} findings block; their remedies are above"),
        }
    }
}

/// A box that does not answer is a finding, not an error.
fn probe(host: &str, options: &ssh::Options) -> Result<Result<Facts, Finding>> {
    match Ssh::connect(host, options) {
        Err(error) if error.is::<Unreachable>() => {
            let remedy = format!("check its name, power and network; `ssh-copy-id {host}` gives it your key");
            Ok(Err(Finding::blocks("ssh", error.to_string(), remedy)))
        }
        connected => Facts::of(&connected?, PROBE).map(Ok),
    }
}

/// Returns how many block.
fn show(title: &str, findings: &[Finding]) -> Result<usize> {
    let mut text = format!("{title}\n");
    for Finding { verdict, subject, fact, remedy } in findings {
        let word = match verdict {
            Verdict::Fine => "ok",
            Verdict::Warning => "warning",
            Verdict::Blocks => "BLOCKS",
        };
        text += &format!("  {word:9}{subject:11}{fact}\n");
        text.extend((!remedy.is_empty()).then(|| format!("{:22}-> {remedy}\n", "")));
    }
    print(&(text + "\n"))?;
    Ok(findings.iter().filter(|finding| finding.verdict == Verdict::Blocks).count())
}
