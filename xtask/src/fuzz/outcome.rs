//! What libFuzzer's log says of one run.

use std::fmt;

pub(super) const HEADING: &str = "parser                    seconds  executions   edges  peak MB  finding";

pub(super) struct Outcome {
    parser: String,
    /// Of processor time, unless a finding ended it sooner.
    seconds: f64,
    executions: u64,
    edges: u64,
    peak_mb: u64,
    pub(super) finding: Option<String>,
}

impl Outcome {
    pub(super) fn read(parser: &str, seconds: f64, log: &str, finding: Option<String>) -> Self {
        let last = |label: &str| log.rsplit_once(label)?.1.split_whitespace().next()?.parse().ok();
        let [executions, edges, peak_mb] =
            ["number_of_executed_units:", " cov:", "peak_rss_mb:"].map(|label| last(label).unwrap_or(0));
        Self { parser: parser.into(), seconds, executions, edges, peak_mb, finding }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { parser, seconds, executions, edges, peak_mb, finding } = self;
        let (seconds, finding) =
            if finding.is_some() { ("-".into(), "yes") } else { (format!("{seconds:.0}"), "none") };
        write!(formatter, "{parser:25} {seconds:>7} {executions:11} {edges:7} {peak_mb:8}  {finding}")
    }
}

#[test]
fn the_last_figures_of_a_log_make_the_row() {
    let log =
        "#2 INITED cov: 5 ft: 6\n#9 NEW cov: 70 ft: 80\nstat::number_of_executed_units: 900\nstat::peak_rss_mb:  41\n";
    let row = Outcome::read("a/b", 20.0, log, None).to_string();
    assert_eq!(row.split_whitespace().collect::<Vec<_>>(), ["a/b", "20", "900", "70", "41", "none"]);
}
