//! Giving each lane its thread, and watching over them until they end.

use std::{
    cell::OnceCell,
    panic, process,
    sync::{Arc, OnceLock, mpsc},
    thread,
    time::Duration,
};

use lenslet_core::{Error, Lane, Place, Pulse, Report, Stop};
use log::Level;

use super::{
    Cpus, logger,
    scheduling::Task,
    watch::{self, Look, News, Watch},
};

const TICK: Duration = Duration::from_millis(100);
/// After the request to stop, a lane that makes no headway for this long is given up.
const PATIENCE: Duration = Duration::from_secs(10);

thread_local! {
    static PULSE: OnceCell<Arc<Pulse>> = const { OnceCell::new() };
}

struct Ward {
    name: String,
    pulse: Arc<Pulse>,
    task: Arc<OnceLock<Task>>,
    watch: Watch,
    running: bool,
}

/// Runs `lanes` and returns what each handed over. `tick` is called about ten times a second meanwhile.
///
/// After an error threads may still be running, and the process should exit.
pub fn supervise(lanes: Vec<Lane>, cpus: &Cpus, stop: &Stop, mut tick: impl FnMut()) -> Result<Vec<Report>, Error> {
    let (sender, ended) = mpsc::channel();
    let spawned = lanes.into_iter().enumerate().map(|(index, lane)| {
        let sender = sender.clone();
        spawn(lane, cpus.clone(), move |outcome| drop(sender.send((index, outcome))))
    });
    let mut wards = spawned.collect::<Result<Vec<_>, _>>()?;

    let (mut reports, mut since_look, mut stalled, mut last_beats) = (Vec::new(), Duration::ZERO, Duration::ZERO, 0);
    while reports.len() < wards.len() {
        let message = ended.recv_timeout(TICK);
        log::logger().flush();
        tick();
        if let Ok((index, outcome)) = message {
            wards[index].running = false;
            reports.push(outcome?);
            continue;
        }
        since_look += TICK;
        if since_look >= watch::PERIOD {
            since_look = Duration::ZERO;
            wards.iter_mut().filter(|ward| ward.running).try_for_each(Ward::look)?;
        }
        let beats = wards.iter().fold(0, |sum: u32, ward| sum.wrapping_add(ward.pulse.beats()));
        stalled = if stop.is_requested() && beats == last_beats { stalled + TICK } else { Duration::ZERO };
        last_beats = beats;
        if stalled >= PATIENCE {
            let stuck: Vec<_> = wards.iter().filter_map(|ward| Some(ward.pulse.operator()?.0)).collect();
            let stuck = stuck.join("`, `");
            return Err(Error::failed(format!("`{stuck}` did not finish, so the last results may be missing")));
        }
    }
    Ok(reports)
}

fn spawn(lane: Lane, cpus: Cpus, ended: impl FnOnce(Result<Report, Error>) + Send + 'static) -> Result<Ward, Error> {
    let (name, pulse, task) = (lane.name.clone(), lane.pulse.clone(), Arc::new(OnceLock::new()));
    let ward =
        Ward { name: name.clone(), pulse: pulse.clone(), task: task.clone(), watch: Watch::default(), running: true };
    let run = move || {
        task.get_or_init(Task::current);
        PULSE.with(|own| drop(own.set(pulse.clone())));
        cpus.enter(lane.place, lane.thread_core)?;
        if lane.place != Place::Thread {
            logger::defer_this_thread();
        }
        panic::catch_unwind(panic::AssertUnwindSafe(|| lane.run())).map_err(|_| Error::failed(blame(&pulse)))
    };
    let thread = thread::Builder::new().name(name).spawn(move || ended(run()));
    thread.map_err(|error| Error::failed(format!("cannot start a thread: {error}; raise the limit on threads")))?;
    Ok(ward)
}

impl Ward {
    fn look(&mut self) -> Result<(), Error> {
        let (name, operator) = (&self.name, self.pulse.operator());
        let without_cpu = self.task.get().and_then(|task| task.time_without_cpu()).unwrap_or_default();
        let computing = operator.is_some_and(|(_, blocks)| !blocks);
        match (self.watch.observe(Look { beats: self.pulse.beats(), computing, without_cpu }), operator) {
            (Some(News::Hung), Some((operator, _))) => {
                let limit = watch::LONGEST_CALL.as_secs();
                return Err(Error::failed(format!("`{operator}` hangs: one call has taken over {limit} s")));
            }
            (Some(News::Starved), _) => {
                log::warn!("`{name}` gets almost no CPU, so its results lag; give its operators another `core`");
            }
            (Some(News::Recovered), _) => log::info!("`{name}` gets the CPU again"),
            _ => {}
        }
        Ok(())
    }
}

fn blame(pulse: &Pulse) -> String {
    format!("`{}` panicked", pulse.operator().map_or("a lane", |(operator, _)| operator))
}

/// Makes a panic in a lane name its operator and end the process, for a service manager to start it again.
pub fn name_panicking_operators() {
    let usual = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        log::logger().flush();
        // Firmware has neither the names nor the tables for a backtrace, and asking for one would crash.
        if cfg!(panic = "abort") {
            logger::print(Level::Error, &info.to_string())
        } else {
            usual(info)
        }
        if let Some(pulse) = PULSE.with(|pulse| pulse.get().cloned()) {
            logger::print(Level::Error, &blame(&pulse));
            process::exit(1);
        }
    }));
}
