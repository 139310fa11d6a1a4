//! `cargo xtask bench`: runs the harness in `runtime/benches/performance`, and makes tables of what it measures.

mod lint;
mod machine;
mod page;
mod tables;

use std::{
    env, fs,
    io::{BufRead, BufReader},
    path::{self, PathBuf},
    process::Stdio,
};

use anyhow::{Context, Result, ensure};
use indicatif::ProgressBar;

pub(crate) use self::lint::lint_python;
use self::tables::Figures;
use crate::process;

const PAGE: &str = "docs/performance.md";

#[derive(Debug, clap::Args)]
pub(crate) struct Command {
    /// Only the cases whose family, name and size hold all of these words, such as `slic 640x480`, or `lanes`
    filter: Vec<String>,
    /// A smoke test: every case briefly, at the smallest size
    #[arg(long)]
    quick: bool,
    /// Put the tables into docs/performance.md
    #[arg(long, conflicts_with_all = ["filter", "quick"])]
    write: bool,
    /// The Python that has the peers [default: $LENSLET_PEER_PYTHON, or python3]
    #[arg(long, value_name = "PROGRAM")]
    python: Option<PathBuf>,
}

impl Command {
    pub(crate) fn run(self) -> Result<()> {
        let figures = self.measure()?;
        if figures.is_empty() {
            let words = self.filter.join(" ");
            let remedy = format!("give words from the tables of {PAGE}; --quick has only 320x240");
            return Err(lenslet::Error::input(format!("no case matches `{words}`; {remedy}")).into());
        }
        let tables = figures.tables(&machine::describe());
        for table in tables.iter().filter(|table| !table.rows.is_empty()) {
            println!("{}\n\n{}", table.name, table.aligned());
        }
        if figures.lacks_peers() {
            eprintln!("Some peers are not installed; {PAGE} says how to get them");
        }
        if self.write {
            let file = crate::checkout().join(PAGE);
            let old = fs::read_to_string(&file).with_context(|| format!("cannot read {PAGE}"))?;
            fs::write(&file, page::fill(&old, &tables)?).with_context(|| format!("cannot write {PAGE}"))?;
            eprintln!("Wrote {PAGE}");
        }
        Ok(())
    }

    fn measure(&self) -> Result<Figures> {
        let harness = || {
            let mut cargo = process::cargo();
            // One unit, as in firmware.
            cargo.args(["bench", "-plenslet", "--bench=performance", "--config=profile.bench.codegen-units=1"]);
            cargo
        };
        process::run(harness().arg("--no-run"))?;
        let mut harness = harness();
        harness.args(["--quiet", "--", "--python"]).arg(self.python()?).args(self.quick.then_some("--quick"));
        let mut child = harness.args(&self.filter).stdout(Stdio::piped()).spawn().context("cannot start cargo")?;

        let (mut figures, progress) = (Figures::default(), ProgressBar::new_spinner());
        for line in BufReader::new(child.stdout.take().expect("it is piped")).lines() {
            progress.set_message(figures.add(&line?)?);
        }
        progress.finish_and_clear();
        ensure!(child.wait()?.success(), "the harness failed; its messages are above");
        Ok(figures)
    }

    fn python(&self) -> Result<PathBuf> {
        let python = self.python.clone().unwrap_or_else(peer_python);
        // The harness runs in another folder. A bare name is looked for on the path.
        Ok(if python.components().count() > 1 { path::absolute(python)? } else { python })
    }
}

/// The Python that has the peers.
pub(crate) fn peer_python() -> PathBuf {
    env::var_os("LENSLET_PEER_PYTHON").filter(|name| !name.is_empty()).map_or_else(|| "python3".into(), PathBuf::from)
}
