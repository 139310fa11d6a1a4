//! The figures in Prometheus's text format.

use std::{fmt::Write, fs};

use crate::figures::{Figures, Operator};

type Column = (&'static str, &'static str, fn(&Operator) -> f64);

const OF_OPERATORS: [Column; 6] = [
    ("calls_total", "Calls of an operator, or tuples of a source.", |operator| operator.calls as f64),
    ("compute_seconds_total", "Processor time of an operator.", |operator| operator.busy_s),
    ("compute_p99_seconds", "What 99% of its calls did not exceed.", |operator| f64::from(operator.p99_us) / 1e6),
    ("overflows_total", "Items left out because a fixed capacity was full.", |operator| operator.overflows as f64),
    ("faults_total", "Tuples that a source lost, or a sink failed to write; outages.", |operator| {
        operator.faults as f64
    }),
    ("outage", "1 while an operator's broker is away or refuses it.", |operator| {
        u8::from(operator.outage.is_some()).into()
    }),
];

#[derive(Default)]
struct Page {
    text: String,
    family: String,
}

impl Page {
    fn family(&mut self, name: &str, help: &str) {
        let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
        let _ = writeln!(self.text, "# HELP {name} {help}\n# TYPE {name} {kind}");
        self.family = name.into();
    }

    fn sample(&mut self, labels: &[(&str, &str)], value: f64) {
        self.text += &self.family;
        for (index, (name, text)) in labels.iter().enumerate() {
            let text = text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n");
            let _ = write!(self.text, "{}{name}=\"{text}\"", if index == 0 { '{' } else { ',' });
        }
        let _ = writeln!(self.text, "{} {value}", if labels.is_empty() { "" } else { "}" });
    }

    fn single(&mut self, name: &str, help: &str, value: f64) {
        self.family(name, help);
        self.sample(&[], value);
    }
}

pub(crate) fn page(name: &str, figures: &Figures, viewers: usize) -> String {
    let mut page = Page::default();
    page.family("lenslet_build_info", "The firmware's name, and the version of Lenslet.");
    page.sample(&[("name", name), ("version", env!("CARGO_PKG_VERSION"))], 1.0);
    page.single("lenslet_healthy", "1 while frames flow.", u8::from(figures.trouble().is_none()).into());
    page.single("lenslet_uptime_seconds", "Since the firmware started.", figures.uptime_s);
    page.single("lenslet_viewers", "Clients that read MJPEG.", viewers as f64);
    for (column, help, value) in OF_OPERATORS {
        page.family(&format!("lenslet_operator_{column}"), help);
        figures.operators.iter().for_each(|operator| page.sample(&[("operator", &operator.name)], value(operator)));
    }
    page.family("lenslet_drops_total", "Tuples that did not reach a reader.");
    for drops in figures.drops() {
        page.sample(&[("from", drops.from), ("to", drops.to), ("reason", drops.reason)], drops.count as f64);
    }
    page.family("lenslet_lane_load_ratio", "The share of a core that a lane used in the last second.");
    figures.lanes().into_iter().for_each(|(lane, load)| page.sample(&[("lane", lane)], load));
    page.family("lenslet_steered_value", "What a tuner or a controller has set a value to.");
    figures.steered().for_each(|(key, number, _)| page.sample(&[("key", key)], number.into()));
    if let Some(bytes) = resident_bytes() {
        page.single("process_resident_memory_bytes", "Resident memory.", bytes as f64);
    }
    if let Ok(descriptors) = fs::read_dir("/proc/self/fd") {
        page.single("process_open_fds", "Open file descriptors.", descriptors.count() as f64);
    }
    page.text
}

fn resident_bytes() -> Option<usize> {
    let pages: usize = fs::read_to_string("/proc/self/statm").ok()?.split(' ').nth(1)?.parse().ok()?;
    Some(pages * rustix::param::page_size())
}

#[test]
fn a_name_cannot_leave_its_label() {
    let mut page = Page { family: "a".into(), ..Page::default() };
    page.sample(&[("name", "x\"} 1\nb\\"), ("other", "")], 2.5);
    assert_eq!(page.text, "a{name=\"x\\\"} 1\\nb\\\\\",other=\"\"} 2.5\n");
}
