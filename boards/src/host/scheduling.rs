//! Which CPU a thread runs on, and how it ranks there.

use std::time::Duration;

use lenslet_core::{Error, Place};

/// The CPUs of a run. A plan's core `n` is the `n`th of the fast ones, counting round.
#[derive(Clone, Debug)]
pub struct Cpus {
    numbers: Vec<usize>,
    /// No main lane runs on these, since it would set the pace of all.
    slow: Vec<usize>,
    must_pin: bool,
}

impl Cpus {
    /// Keeps the calling thread, and all that it starts, on the `wanted` CPUs, or else takes all that it may use.
    /// All that are `wanted` count as fast.
    /// With `must_pin`, a refusal by the system is an error and not a warning.
    pub fn claim(wanted: Option<&[usize]>, must_pin: bool) -> Result<Self, Error> {
        let allowed = system::allowed();
        let Some(wanted) = wanted.filter(|wanted| !wanted.is_empty()) else {
            return Ok(Self::by_speed(&allowed, capacity, must_pin));
        };
        if let Some(missing) = wanted.iter().find(|cpu| !allowed.contains(cpu)) {
            let allowed: Vec<_> = allowed.iter().map(usize::to_string).collect();
            return Err(Error::input(format!("there is no CPU {missing} to use; choose from {}", allowed.join(","))));
        }
        let cpus = Self { numbers: wanted.into(), slow: Vec::new(), must_pin };
        cpus.pin(wanted)?;
        Ok(cpus)
    }

    /// A CPU is slow if it has under two thirds of the greatest capacity.
    fn by_speed(allowed: &[usize], capacity: impl Fn(usize) -> Option<usize>, must_pin: bool) -> Self {
        let greatest = allowed.iter().filter_map(|&cpu| capacity(cpu)).max().unwrap_or(0);
        let (slow, numbers) = allowed.iter().partition(|&&cpu| capacity(cpu).is_some_and(|own| 3 * own < 2 * greatest));
        Self { numbers, slow, must_pin }
    }

    /// How many fast ones there are.
    pub fn count(&self) -> usize {
        self.numbers.len()
    }

    /// Makes the calling thread one of `place`.
    pub(super) fn enter(&self, place: Place, thread_core: Option<usize>) -> Result<(), Error> {
        if let Place::Background(_) = place
            && let Err(error) = system::lower_priority()
        {
            log::warn!("cannot lower the priority of background work, so it may delay the rest: {error}");
        }
        self.of(place, thread_core).map_or(Ok(()), |cpus| self.pin(&cpus))
    }

    /// Where a thread may run, unless that is anywhere.
    fn of(&self, place: Place, thread_core: Option<usize>) -> Option<Vec<usize>> {
        let (core, others) = match place {
            Place::Main(core) => (core, &[][..]),
            // The kernel leaves it on its own core while that has time, and else moves it to a slow one.
            Place::Background(core) => (core, &self.slow[..]),
            Place::Thread => (thread_core?, &[][..]),
        };
        Some([&self.numbers[core..=core], others].concat())
    }

    fn pin(&self, cpus: &[usize]) -> Result<(), Error> {
        match system::pin(cpus) {
            Err(error) if self.must_pin => {
                Err(Error::failed(format!("cannot pin to CPU {cpus:?}: {error}; allow it, or leave out --must-pin")))
            }
            Err(error) if cfg!(target_os = "linux") => {
                log::warn!("cannot pin to CPU {cpus:?}, so timing may be less even: {error}");
                Ok(())
            }
            _ => Ok(()),
        }
    }
}

/// Another thread of this process, as the scheduler knows it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Task(Option<i32>);

impl Task {
    pub(super) fn current() -> Self {
        Self(system::thread_id())
    }

    /// For how long it has been ready to run with no CPU to run on, where the system tells.
    pub(super) fn time_without_cpu(self) -> Option<Duration> {
        let figures = std::fs::read_to_string(format!("/proc/self/task/{}/schedstat", self.0?)).ok()?;
        figures.split(' ').nth(1)?.parse().ok().map(Duration::from_nanos)
    }
}

/// A CPU's speed, out of 1024 for the machine's fastest, where the system tells.
fn capacity(cpu: usize) -> Option<usize> {
    std::fs::read_to_string(format!("/sys/devices/system/cpu/cpu{cpu}/cpu_capacity")).ok()?.trim_ascii().parse().ok()
}

fn every_cpu() -> Vec<usize> {
    (0..std::thread::available_parallelism().map_or(1, usize::from)).collect()
}

#[cfg(target_os = "linux")]
mod system {
    use std::io;

    use rustix::thread::{CpuSet, gettid, sched_getaffinity, sched_setaffinity};

    pub(super) fn allowed() -> Vec<usize> {
        let listed = |set: CpuSet| (0..CpuSet::MAX_CPU).filter(|&cpu| set.is_set(cpu)).collect();
        sched_getaffinity(None).map_or_else(|_| super::every_cpu(), listed)
    }

    pub(super) fn pin(cpus: &[usize]) -> io::Result<()> {
        let mut set = CpuSet::new();
        cpus.iter().for_each(|&cpu| set.set(cpu));
        Ok(sched_setaffinity(None, &set)?)
    }

    pub(super) fn lower_priority() -> io::Result<()> {
        // On Linux each thread has a nice value of its own.
        rustix::process::setpriority_process(Some(gettid()), 19)?;
        // However nice, an ordinary thread may take the CPU as it wakes. A batch thread never does.
        // SAFETY: all zeros is a valid `sched_param`, and the call only reads it.
        match unsafe { libc::sched_setscheduler(0, libc::SCHED_BATCH, &std::mem::zeroed()) } {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        }
    }

    pub(super) fn thread_id() -> Option<i32> {
        Some(gettid().as_raw_nonzero().get())
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use std::io;

    pub(super) use super::every_cpu as allowed;

    pub(super) fn pin(_: &[usize]) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub(super) fn lower_priority() -> io::Result<()> {
        Ok(())
    }

    pub(super) fn thread_id() -> Option<i32> {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Four Cortex-A55s, and two pairs of A76s that are clocked a little apart.
    const RK3588: [usize; 8] = [414, 414, 414, 414, 1024, 1024, 1002, 1002];

    fn rk3588(allowed: &[usize]) -> Cpus {
        Cpus::by_speed(allowed, |cpu| Some(RK3588[cpu]), false)
    }

    #[test]
    fn main_lanes_get_the_fast_cores_and_background_work_the_slow_ones_too() {
        let cpus = rk3588(&[0, 1, 2, 3, 4, 5, 6, 7]);
        let mains: Vec<_> = (0..cpus.count()).flat_map(|core| cpus.of(Place::Main(core), None).unwrap()).collect();
        assert_eq!(mains, [4, 5, 6, 7]);
        assert_eq!(cpus.of(Place::Background(1), None), Some(vec![5, 0, 1, 2, 3]));
        assert_eq!((cpus.of(Place::Thread, Some(2)), cpus.of(Place::Thread, None)), (Some(vec![6]), None));
    }

    #[test]
    fn cores_that_are_alike_or_of_unknown_speed_are_all_fast() {
        for cpus in [rk3588(&[1, 2]), Cpus::by_speed(&[1, 2], |_| None, false)] {
            assert_eq!((cpus.count(), cpus.of(Place::Background(1), None)), (2, Some(vec![2])));
        }
    }
}
