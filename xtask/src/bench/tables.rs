//! From the harness's lines to tables.

use anyhow::{Context, Result};
use serde::Deserialize;

use super::page::Table;

const SIZES: [[usize; 2]; 3] = [[320, 240], [640, 480], [1920, 1080]];

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Line {
    Peers(String),
    Kernel(Kernel),
    Lanes(Vec<String>),
}

/// One case at one size. Times are in microseconds.
#[derive(Deserialize)]
struct Kernel {
    name: String,
    size: Option<[usize; 2]>,
    /// The level that firmware uses comes last.
    levels: Vec<(String, f64)>,
    /// One that is not installed has no time.
    peers: Vec<(String, Option<f64>)>,
}

impl Kernel {
    fn us(&self) -> f64 {
        self.levels.last().map_or(f64::NAN, |&(_, us)| us)
    }

    /// A row for each peer, of which the first has the kernel's own times.
    fn rows(&self) -> impl Iterator<Item = Vec<String>> {
        (0..self.peers.len().max(1)).map(|row| {
            let own = [self.name.clone()].into_iter().chain(self.levels.iter().map(|&(_, us)| rounded(us)));
            let peer = match self.peers.get(row) {
                Some((name, Some(us))) => [name.clone(), rounded(*us), format!("{:.1}×", us / self.us())],
                Some((name, None)) => [format!("{name}: not installed"), String::new(), String::new()],
                None => Default::default(),
            };
            own.map(|cell| if row == 0 { cell } else { String::new() }).chain(peer).collect()
        })
    }
}

/// All that the harness has said.
#[derive(Default)]
pub(super) struct Figures {
    peers: String,
    kernels: Vec<Kernel>,
    lanes: Vec<Vec<String>>,
}

impl Figures {
    /// Takes in a line, and returns what it was about.
    pub(super) fn add(&mut self, line: &str) -> Result<String> {
        match serde_json::from_str(line).with_context(|| format!("the harness printed `{line}`"))? {
            Line::Peers(peers) => self.peers = peers,
            Line::Kernel(kernel) => self.kernels.push(kernel),
            Line::Lanes(row) => self.lanes.push(row),
        }
        let last = self.kernels.last().filter(|_| self.lanes.is_empty());
        Ok(last.map_or("Measuring".into(), |kernel| format!("{}: {}", title(kernel.size), kernel.name)))
    }

    pub(super) fn is_empty(&self) -> bool {
        self.kernels.is_empty() && self.lanes.is_empty()
    }

    pub(super) fn lacks_peers(&self) -> bool {
        self.kernels.iter().flat_map(|kernel| &kernel.peers).any(|(_, us)| us.is_none())
    }

    pub(super) fn tables(&self, machine: &[[String; 2]]) -> Vec<Table> {
        let facts = machine.iter().map(Vec::from).chain([vec!["Peers".into(), self.peers.clone()]]);
        let mut tables = vec![table("Machine", ["", ""], facts)];
        tables.extend(SIZES.map(Some).into_iter().chain([None]).map(|size| self.times(size)));
        tables.extend([self.scaling(), table("Lanes", ["Case", "Result"], self.lanes.iter().cloned())]);
        tables
    }

    fn at(&self, size: Option<[usize; 2]>) -> impl Iterator<Item = &Kernel> {
        self.kernels.iter().filter(move |kernel| kernel.size == size)
    }

    fn times(&self, size: Option<[usize; 2]>) -> Table {
        let levels = self.kernels.iter().take(1).flat_map(|kernel| &kernel.levels).map(|(name, _)| name.as_str());
        let head = ["Kernel, µs"].into_iter().chain(levels).chain(["Peer", "µs", "Speed-up"]);
        table(&title(size), head, self.at(size).flat_map(Kernel::rows))
    }

    fn scaling(&self) -> Table {
        let row = |large: &Kernel| {
            let per_pixel = |size @ [width, height]: [usize; 2]| {
                let kernel = self.at(Some(size)).find(|kernel| kernel.name == large.name)?;
                Some(1e3 * kernel.us() / (width * height) as f64)
            };
            let [small, middle, large_ns] = SIZES.map(per_pixel);
            let times = [small, middle, large_ns].map(|ns| ns.map(rounded).unwrap_or_default());
            Some([&[large.name.clone()][..], &times, &[format!("{:.2}×", large_ns? / middle?)]].concat())
        };
        let [small, middle, large] = SIZES.map(|size| title(Some(size)));
        let head = ["Kernel, ns a pixel", &small, &middle, &large, &format!("{large} over {middle}")];
        table("Time per pixel", head, self.at(Some(SIZES[2])).filter_map(row))
    }
}

fn table<'a>(name: &str, head: impl IntoIterator<Item = &'a str>, rows: impl Iterator<Item = Vec<String>>) -> Table {
    Table { name: name.into(), head: head.into_iter().map(String::from).collect(), rows: rows.collect() }
}

fn title(size: Option<[usize; 2]>) -> String {
    size.map_or("Without a size".into(), |[width, height]| format!("{width}×{height}"))
}

/// To three significant digits, or to a whole number.
fn rounded(number: f64) -> String {
    let decimals = (2.0 - number.log10().floor()).clamp(0.0, 3.0) as usize;
    format!("{number:.decimals$}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn peers_and_sizes_are_compared_with_the_best_level() {
        let mut figures = Figures::default();
        for (size, us) in [([640, 480], 307.2), ([1920, 1080], 2488.32)] {
            let (levels, peers) = ([("scalar", 5.0 * us), ("neon", us)], [("A", Some(3.0 * us)), ("B", None)]);
            let line = serde_json::json!({ "kernel": { "name": "k", "size": size, "levels": levels, "peers": peers } });
            figures.add(&line.to_string()).unwrap();
        }
        let tables = figures.tables(&[]);
        let rows = |name: &str| tables.iter().find(|table| table.name == name).unwrap().rows.clone();
        assert_eq!(
            rows("640×480"),
            [["k", "1536", "307", "A", "922", "3.0×"], ["", "", "", "B: not installed", "", ""]]
        );
        assert_eq!(rows("Time per pixel"), [["k", "", "1.00", "1.20", "1.20×"]]);
        assert!(figures.lacks_peers() && rows("320×240").is_empty());
    }
}
