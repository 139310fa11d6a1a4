//! The spread of a duration, in fixed memory however long the run.

use alloc::{boxed::Box, vec};

/// Each doubling is cut into 32 buckets, so a quantile is off by under 2%.
const FINE_BITS: u32 = 5;
/// About 18 minutes. Longer durations count as this in quantiles.
const MAX_NS: u64 = (1 << 40) - 1;
const BUCKETS: usize = bucket(MAX_NS) + 1;

const fn bucket(ns: u64) -> usize {
    let shift = (ns | 1).ilog2().saturating_sub(FINE_BITS);
    ((shift as usize) << FINE_BITS) + (ns >> shift) as usize
}

fn middle_ns(bucket: usize) -> f64 {
    let shift = (bucket >> FINE_BITS).saturating_sub(1);
    let least = ((bucket - (shift << FINE_BITS)) as u64) << shift;
    least as f64 + ((1u64 << shift) - 1) as f64 / 2.0
}

/// A duration over a run, in microseconds. All are zero if it was never measured.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Summary {
    /// The mean.
    pub mean: f64,
    /// The standard deviation.
    pub std: f64,
    /// The median.
    pub p50: f64,
    /// What 99% did not exceed.
    pub p99: f64,
    /// The longest.
    pub max: f64,
}

pub(crate) struct Histogram {
    counts: Box<[u32]>,
    samples: u64,
    mean_ns: f64,
    squared_deviations: f64,
    max_ns: u64,
}

impl Histogram {
    pub(crate) fn new() -> Self {
        Self { counts: vec![0; BUCKETS].into(), samples: 0, mean_ns: 0.0, squared_deviations: 0.0, max_ns: 0 }
    }

    pub(crate) fn record(&mut self, ns: u64) {
        let bucket = bucket(ns.min(MAX_NS));
        if self.counts[bucket] == u32::MAX {
            // Halving keeps the proportions, on a box that has run for years.
            self.counts.iter_mut().for_each(|count| *count = count.div_ceil(2));
        }
        self.counts[bucket] += 1;
        self.samples += 1;
        self.max_ns = self.max_ns.max(ns);
        // Welford's update, which loses no precision as the sums grow.
        let deviation = ns as f64 - self.mean_ns;
        self.mean_ns += deviation / self.samples as f64;
        self.squared_deviations += deviation * (ns as f64 - self.mean_ns);
    }

    pub(crate) fn summary(&self) -> Summary {
        let std_ns = libm::sqrt(self.squared_deviations / self.samples.max(1) as f64);
        let [mean, std, p50, p99, max] =
            [self.mean_ns, std_ns, self.quantile_ns(50), self.quantile_ns(99), self.max_ns as f64].map(|ns| ns / 1e3);
        Summary { mean, std, p50, p99, max }
    }

    fn quantile_ns(&self, percent: u64) -> f64 {
        let rank = (self.counts.iter().map(|&count| u64::from(count)).sum::<u64>() * percent).div_ceil(100);
        let mut seen = 0;
        let bucket = self.counts.iter().position(|&count| {
            seen += u64::from(count);
            seen >= rank
        });
        middle_ns(bucket.unwrap_or(0)).min(self.max_ns as f64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn summarises_an_even_spread() {
        let mut histogram = Histogram::new();
        (1..=1000).for_each(|us| histogram.record(us * 1000));
        let Summary { mean, std, p50, p99, max } = histogram.summary();
        for (found, exact) in [(mean, 500.5), (std, 288.67), (p50, 500.0), (p99, 990.0), (max, 1000.0)] {
            assert!((found / exact - 1.0).abs() < 0.02, "{found} for {exact}");
        }
    }

    #[test]
    fn every_duration_is_near_the_middle_of_its_bucket() {
        for ns in (0..200).chain((8..40).flat_map(|bits| [(1 << bits) - 1, 1 << bits, 3 << (bits - 1)])) {
            assert!((middle_ns(bucket(ns)) - ns as f64).abs() <= ns as f64 / 64.0, "{ns}");
        }
    }

    #[test]
    fn takes_nothing_and_the_extremes() {
        let mut histogram = Histogram::new();
        assert_eq!(histogram.summary(), Summary::default());
        histogram.counts[0] = u32::MAX;
        histogram.record(0);
        histogram.record(u64::MAX);
        assert_eq!((histogram.summary().p99, histogram.summary().max), (0.0, u64::MAX as f64 / 1e3));
    }
}
