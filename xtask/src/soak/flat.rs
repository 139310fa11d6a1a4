//! The rule by which a figure is flat.
//!
//! The first quarter of the samples is warm-up. Of the rest, the last third is held against the first. Each third is
//! summed up by a quantile, so that a burst of other work, or a rare peak, decides nothing.

use super::sample::Sample;

pub(super) struct Rule {
    pub(super) name: &'static str,
    figure: fn(&Sample) -> f64,
    quantile: f64,
    /// It may rise by the sum of these: an amount, a share of itself, and an amount for each frame in between.
    allowance: [f64; 3],
    /// Whether a few rounds are enough to tell.
    pub(super) shows_soon: bool,
}

const fn count(name: &'static str, figure: fn(&Sample) -> f64, amount: f64) -> Rule {
    Rule { name, figure, quantile: 0.5, allowance: [amount, 0.0, 0.0], shows_soon: true }
}

/// Other work only ever adds to a time, so the quickest samples are the truest.
const fn time(name: &'static str, figure: fn(&Sample) -> f64, amount: f64) -> Rule {
    Rule { name, figure, quantile: 0.1, allowance: [amount, 0.5, 0.0], shows_soon: false }
}

pub(super) const RULES: [Rule; 6] = [
    Rule {
        name: "Memory, kB",
        figure: |sample| sample.memory_kb as f64,
        quantile: 0.5,
        allowance: [1000.0, 0.0, 0.001],
        shows_soon: false,
    },
    count("Descriptors", |sample| sample.descriptors as f64, 4.0),
    count("Threads", |sample| sample.threads as f64, 1.0),
    time("Latency, ms", |sample| sample.latency_ms * sample.share, 2.0),
    time("Time for a frame, µs", |sample| sample.frame_us * sample.share, 0.0),
    time("Processor time for a frame, µs", |sample| sample.cpu_us, 0.0),
];

pub(super) struct Levels {
    pub(super) early: f64,
    pub(super) late: f64,
    pub(super) limit: f64,
}

impl Levels {
    pub(super) fn is_flat(&self) -> bool {
        self.late <= self.limit
    }
}

impl Rule {
    /// It needs four samples.
    pub(super) fn apply(&self, samples: &[Sample]) -> Levels {
        let warm = &samples[samples.len() / 4..];
        let thirds = [&warm[..warm.len() / 3], &warm[warm.len() - warm.len() / 3..]];
        let [early, late] = thirds.map(|third| quantile(third.iter().map(self.figure).collect(), self.quantile));
        let [from, to] = thirds.map(|third| third[third.len() / 2].frames as f64);
        let [amount, share, per_frame] = self.allowance;
        Levels { early, late, limit: early + amount + share * early + per_frame * (to - from) }
    }
}

/// Of at least one value.
pub(super) fn quantile(mut values: Vec<f64>, share: f64) -> f64 {
    values.sort_by(f64::total_cmp);
    values[(values.len() as f64 * share) as usize]
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The rules that fail on a million frames in 100 noisy rounds, each of which gets a `change`.
    fn failures(change: impl Fn(u64, &mut Sample)) -> Vec<&'static str> {
        let sample = |round: u64| {
            let noise = round * 7919 % 10;
            let mut sample = Sample {
                frames: 10_000 * round,
                memory_kb: 20_000 + 30 * noise,
                descriptors: 20 + noise / 4,
                threads: 18,
                frame_us: 900.0 + 20.0 * noise as f64,
                cpu_us: 800.0 + 10.0 * noise as f64,
                latency_ms: 5.0 + noise as f64,
                share: 0.9,
                ..Sample::default()
            };
            change(round, &mut sample);
            sample
        };
        let samples: Vec<_> = (0..100).map(sample).collect();
        RULES.iter().filter(|rule| !rule.apply(&samples).is_flat()).map(|rule| rule.name).collect()
    }

    #[test]
    fn noise_warming_up_and_rare_peaks_are_flat() {
        assert_eq!(failures(|_, _| {}), [""; 0]);
        assert_eq!(failures(|round, sample| sample.memory_kb += 400 * round.min(25)), [""; 0]);
        assert_eq!(failures(|round, sample| sample.memory_kb += 9000 * u64::from(round > 94)), [""; 0]);
    }

    #[test]
    fn so_is_a_machine_that_gets_busy() {
        let crowded = |round, sample: &mut Sample| {
            let crowd = if round > 50 { 4.0 } else { 1.0 };
            (sample.frame_us, sample.latency_ms) = (sample.frame_us * crowd, sample.latency_ms * crowd);
            sample.share /= crowd;
        };
        assert_eq!(failures(crowded), [""; 0]);
    }

    #[test]
    fn small_leaks_are_not() {
        assert_eq!(failures(|_, sample| sample.memory_kb += 4 * sample.frames / 1000), ["Memory, kB"]);
        assert_eq!(failures(|round, sample| sample.descriptors += round / 10), ["Descriptors"]);
        assert_eq!(failures(|round, sample| sample.threads += round / 20), ["Threads"]);
    }

    #[test]
    fn nor_is_slowing_down() {
        assert_eq!(failures(|round, sample| sample.latency_ms += round as f64 / 2.0), ["Latency, ms"]);
        assert_eq!(failures(|round, sample| sample.frame_us += 20.0 * round as f64), ["Time for a frame, µs"]);
        assert_eq!(failures(|round, sample| sample.cpu_us += 20.0 * round as f64), ["Processor time for a frame, µs"]);
    }
}
