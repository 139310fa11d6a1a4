//! What Linux knows of a process, and of the processors that it may use.

use std::{fs, time::Instant};

#[derive(Clone, Copy)]
pub(super) struct Vitals {
    pub(super) at: Instant,
    /// Without the pages of its file, which come and go.
    pub(super) memory_kb: u64,
    pub(super) descriptors: u64,
    pub(super) threads: u64,
    own_ticks: u64,
    /// Of those processors.
    idle_ticks: u64,
    all_ticks: u64,
}

impl Vitals {
    pub(super) fn of(process: u32) -> Option<Self> {
        let read = |name: &str| fs::read_to_string(format!("/proc/{name}")).ok();
        let (status, stat) = (read(&format!("{process}/status"))?, read(&format!("{process}/stat"))?);
        let field = |name: &str| status.lines().find_map(|line| line.strip_prefix(name)?.split_whitespace().next());
        let numbers = |text: &str| text.split_whitespace().map(|word| word.parse().unwrap_or(0)).collect::<Vec<u64>>();

        let mask: Vec<_> = field("Cpus_allowed:")?.chars().rev().filter_map(|digit| digit.to_digit(16)).collect();
        let (mut idle_ticks, mut all_ticks) = (0, 0);
        for line in read("stat")?.lines().filter_map(|line| line.strip_prefix("cpu")) {
            // The first line, with no number, is the sum of the others.
            if let [cpu, ref ticks @ ..] = numbers(line)[..]
                && !line.starts_with(' ')
                && mask.get(cpu as usize / 4).is_some_and(|digit| digit >> (cpu % 4) & 1 == 1)
            {
                idle_ticks += ticks.get(3..5)?.iter().sum::<u64>();
                all_ticks += ticks.get(..8)?.iter().sum::<u64>();
            }
        }
        Some(Self {
            at: Instant::now(),
            memory_kb: field("RssAnon:")?.parse().ok()?,
            descriptors: fs::read_dir(format!("/proc/{process}/fd")).ok()?.count() as u64,
            threads: field("Threads:")?.parse().ok()?,
            own_ticks: numbers(stat.rsplit_once(')')?.1).get(11..13)?.iter().sum(),
            idle_ticks,
            all_ticks,
        })
    }

    pub(super) fn cpu_seconds_since(&self, earlier: &Self) -> f64 {
        (self.own_ticks - earlier.own_ticks) as f64 / rustix::param::clock_ticks_per_second() as f64
    }

    /// The share of those processors' time that other processes left to it.
    pub(super) fn share_since(&self, earlier: &Self) -> f64 {
        let left = (self.own_ticks + self.idle_ticks).saturating_sub(earlier.own_ticks + earlier.idle_ticks);
        (left as f64 / self.all_ticks.saturating_sub(earlier.all_ticks).max(1) as f64).clamp(0.01, 1.0)
    }
}
