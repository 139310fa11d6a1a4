//! What `check` prints: where each operator runs, how fast it is expected to be, and the most memory that it can claim.

use std::fmt;

use lenslet_core::{Place, Plan, Share};

use super::{
    Pipeline,
    nodes::Spread,
    planner::{Forecast, Limit, Prediction, Step, workers},
};

/// An amount of memory, for people.
pub(super) struct Bytes(pub(super) usize);

impl fmt::Display for Bytes {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&match self.0 {
            0 => "-".into(),
            bytes @ ..1_000_000 => format!("{} kB", bytes.div_ceil(1000)),
            bytes @ ..10_000_000_000 => format!("{:.1} MB", bytes as f64 / 1e6),
            bytes => format!("{:.1} GB", bytes as f64 / 1e9),
        })
    }
}

/// Microseconds, for people.
struct Time(f64);

impl fmt::Display for Time {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&match self.0 {
            0.0 => "-".into(),
            us @ ..0.9995 => format!("{:.0} ns", us * 1e3),
            us @ ..999.5 => format!("{us:.0} us"),
            us @ ..99_995.0 => format!("{:.2} ms", us / 1e3),
            us => format!("{:.0} ms", us / 1e3),
        })
    }
}

/// Lines up `rows`. The first `words` columns keep left, and the others right.
pub(super) fn table<const N: usize>(rows: &[[String; N]], words: usize) -> String {
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
    let line = |row: &[String; N]| {
        let cells = row.iter().zip(widths).enumerate().map(|(column, (cell, width))| {
            if column < words { format!("{cell:width$}  ") } else { format!("{cell:>width$}  ") }
        });
        cells.collect::<String>().trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}

impl Pipeline {
    /// The placement, the predicted speed and the memory budget.
    pub fn summary(&self) -> String {
        let Some(spread) = &self.spread else {
            return Sheet { pipeline: self, plan: &self.plan, prediction: &self.prediction, home: None }.text();
        };
        let sheets = spread.parts.iter().map(|part| {
            let sheet =
                Sheet { pipeline: self, plan: &part.plan, prediction: &part.prediction, home: Some(&part.name) };
            format!("Node `{}`\n\n{}\n", part.name, sheet.text())
        });
        sheets.chain([links(spread)]).collect()
    }

    /// The least time between frames that the main path is expected to allow, in microseconds.
    pub fn period_us(&self) -> f64 {
        self.prediction.whole.period_us
    }
}

fn links(spread: &Spread) -> String {
    let (mut rows, mut notes) =
        (vec![["link", "from", "to", "carries", "delivers", "at most"].map(String::from)], Vec::new());
    for crossing in spread.crossings() {
        if !spread.can_link(&crossing) {
            let (from, to) = (&crossing.from, &crossing.to);
            notes.push(format!(
                "Outside `run`, set `nodes.{to}.address` or `nodes.{from}.address`, for the other to dial.\n"
            ));
        }
        let delivers = if crossing.is_sampled { "the newest" } else { "every tuple" };
        let bytes = Bytes(crossing.payload.bytes(crossing.shape)).to_string();
        rows.push([crossing.name, crossing.from, crossing.to, crossing.payload.name.into(), delivers.into(), bytes]);
    }
    notes.sort();
    notes.dedup();
    table(&rows, 5) + &notes.concat()
}

/// The summary of one node, or of a pipeline that has none.
struct Sheet<'a> {
    pipeline: &'a Pipeline,
    plan: &'a Plan,
    prediction: &'a Prediction,
    home: Option<&'a str>,
}

impl Sheet<'_> {
    fn text(&self) -> String {
        let mut rows =
            vec![["operator", "function", "runs on", "gives", "period", "latency", "pool", "state"].map(String::from)];
        let is_here = |step: &&Step| self.pipeline.planner.nodes()[step.node].home.as_deref() == self.home;
        rows.extend(self.prediction.steps.iter().filter(is_here).map(|step| self.row(step)));
        format!("{}\n{}\n{}{}", table(&rows, 4), self.loads(), self.speed(), self.memory())
    }

    /// A replicated operator is several nodes of the plan, and one row.
    fn row(&self, step: &Step) -> [String; 8] {
        let node = &self.pipeline.planner.nodes()[step.node];
        let workers = workers(self.plan, step.node, node);
        let cores = workers.iter().filter_map(|share| match share.place {
            Place::Main(core) | Place::Background(core) => Some(core.to_string()),
            Place::Thread => None,
        });
        let (plural, cores) = (if workers.len() > 1 { "s" } else { "" }, cores.collect::<Vec<_>>().join("+"));
        let place = match workers[0].place {
            Place::Main(_) => format!("core{plural} {cores}"),
            Place::Background(_) => format!("core{plural} {cores}, background"),
            Place::Thread => format!("own thread{plural}"),
        };
        let sum = |part: fn(&Share) -> usize| workers.iter().copied().map(part).sum::<usize>();
        let gives = match (node.function().output, sum(|share| share.slots)) {
            (Some(output), slots @ 1..) => format!("{slots} x {}", output.name),
            _ => "-".into(),
        };
        let [period, latency] = [step.period_us, step.latency_us].map(|us| Time(us).to_string());
        let [pool, state] =
            [sum(|share| share.pool_bytes), sum(|share| share.needs.state_bytes)].map(|bytes| Bytes(bytes).to_string());
        [node.label(), node.function().about.name.into(), place, gives, period, latency, pool, state]
    }

    /// The work of each core for a frame, and its share of the time when all of the pipeline runs flat out.
    fn loads(&self) -> String {
        let Forecast { loads, threads_us, full_period_us, .. } = &self.prediction.whole;
        let row = |name: String, main_us: f64, background_us: f64| {
            let load = format!("{:.0}%", 100.0 * (main_us + background_us) / full_period_us.max(f64::MIN_POSITIVE));
            [name, Time(main_us).to_string(), Time(background_us).to_string(), load]
        };
        let mut rows = vec![["", "work", "background", "load"].map(String::from)];
        let busy = loads.iter().enumerate().filter(|(_, load)| load.total_us() > 0.0);
        rows.extend(busy.map(|(core, load)| row(format!("core {core}"), load.main_us, load.background_us)));
        rows.extend((*threads_us > 0.0).then(|| row("own threads".into(), *threads_us, 0.0)));
        table(&rows, 1)
    }

    fn speed(&self) -> String {
        let Forecast { period_us, limit, full_period_us, latency_us, .. } = self.prediction.whole;
        let name = |task: usize| self.pipeline.planner.nodes()[self.prediction.steps[task].node].label();
        let limit = match limit {
            Limit::Core(core) => format!("core {core}"),
            Limit::Thread(task) => format!("`{}`", name(task)),
            Limit::Queue(from, to) => format!("the `capacity` from `{}` to `{}`", name(from), name(to)),
            Limit::Loop(task) => format!("the loop through `{}`", name(task)),
            Limit::AllCores => "all cores together".into(),
        };
        let (period, latency, rate) = (Time(period_us), Time(latency_us), 1e6 / period_us.max(1e-3));
        let digits = usize::from(rate < 10.0);
        let mut text = format!("Period {period} ({rate:.digits$} a second), set by {limit}. Latency {latency}.\n");
        if full_period_us > period_us * 1.05 {
            text += &format!("Background work keeps up, as it must for a file, at {}.\n", Time(full_period_us));
        }
        text + &match &self.pipeline.profile {
            Some(path) => format!("These are predicted from {}.\n", path.display()),
            None => "These are predicted from a fast PC's costs; --profile takes the box's own.\n".into(),
        }
    }

    fn memory(&self) -> String {
        let scratch = match self.plan.scratch_bytes() {
            0 => String::new(),
            bytes => format!(" with {} of scratch", Bytes(bytes)),
        };
        let (needed, budget, board) =
            (Bytes(self.plan.bytes()), Bytes(self.pipeline.board.budget_bytes()), &self.pipeline.board.name);
        format!("At most {needed}{scratch}, of a budget of {budget} on {board}.\n")
    }
}
