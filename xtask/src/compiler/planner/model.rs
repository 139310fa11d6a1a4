//! How fast a graph runs in a given layout. It knows only numbers, and all of its times are in microseconds.

/// The processor time that each side spends when a tuple changes threads.
const HOP_US: f64 = 3.0;
/// How long a sleeping thread takes to start on a tuple.
const WAKE_US: f64 = 20.0;
/// How fast a core reads what another has just written.
const BYTES_PER_US: f64 = 20_000.0;
/// The length of a queue, for each replica that it must keep busy.
const USUAL_CAPACITY: usize = 2;

/// One node, as far as time goes.
#[derive(Clone, Debug)]
pub(super) struct Task {
    /// The processor time of one call.
    pub(super) call_us: f64,
    /// Its calls for each frame.
    pub(super) rate: f64,
    /// The size of a result.
    pub(super) bytes: usize,
    /// It has a thread of its own, which the system moves to whichever core has time.
    pub(super) blocks: bool,
    /// A live source never waits for it.
    pub(super) background: bool,
    pub(super) inputs: Vec<Link>,
}

#[derive(Clone, Debug)]
pub(super) struct Link {
    /// An earlier task, unless the edge closes a cycle.
    pub(super) from: usize,
    /// Whether the reader waits for it.
    pub(super) drives: bool,
    pub(super) bypass: Option<Bypass>,
}

/// A queue in which tuples wait for their partners to come by a longer way.
#[derive(Clone, Debug)]
pub(super) struct Bypass {
    /// Its length, if the config gives one.
    pub(super) capacity: Option<usize>,
    /// The tasks on the longer way.
    pub(super) skipped: Vec<usize>,
}

/// Where a task runs. Its replicas take the cores from `core` on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Seat {
    pub(super) core: usize,
    pub(super) replicas: usize,
}

/// What sets the period.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::compiler) enum Limit {
    Core(usize),
    /// The thread of this task.
    Thread(usize),
    /// The queue from one task to another.
    Queue(usize, usize),
    /// The loop that comes back to this task.
    Loop(usize),
    AllCores,
}

/// The work of one core for each frame.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::compiler) struct Load {
    pub(in crate::compiler) main_us: f64,
    pub(in crate::compiler) background_us: f64,
}

impl Load {
    pub(in crate::compiler) fn total_us(&self) -> f64 {
        self.main_us + self.background_us
    }
}

#[derive(Clone, Debug)]
pub(in crate::compiler) struct Forecast {
    /// The least time between frames on the main path, without starving background work that shares its cores.
    pub(in crate::compiler) period_us: f64,
    pub(in crate::compiler) limit: Limit,
    /// The least time between frames at which all background work keeps up too.
    pub(in crate::compiler) full_period_us: f64,
    /// From capture to the end of the main path, for a frame that finds the pipeline empty.
    pub(in crate::compiler) latency_us: f64,
    pub(in crate::compiler) loads: Vec<Load>,
    /// The work of all threads of their own, for each frame.
    pub(in crate::compiler) threads_us: f64,
    /// By task: the time from capture to its result.
    pub(super) finishes_us: Vec<f64>,
    /// The edges between lanes.
    pub(super) crossings: usize,
}

/// Tasks, writers before their readers, and the cores that they have.
#[derive(Clone, Debug)]
pub(super) struct Model {
    pub(super) tasks: Vec<Task>,
    pub(super) cores: usize,
}

impl Model {
    pub(super) fn forecast(&self, seats: &[Seat]) -> Forecast {
        let mut forecast = Forecast {
            period_us: 0.0,
            limit: Limit::Core(0),
            full_period_us: 0.0,
            latency_us: 0.0,
            loads: vec![Load::default(); self.cores],
            threads_us: 0.0,
            finishes_us: vec![0.0; seats.len()],
            crossings: 0,
        };
        let main_threads_us = self.share_out(seats, &mut forecast);
        self.follow_a_frame(seats, &mut forecast);
        self.count_tuples_under_way(seats, &mut forecast);

        let (mut main_us, mut all_us) = (main_threads_us, forecast.threads_us);
        for core in 0..self.cores {
            let load = forecast.loads[core];
            forecast.bound(load.total_us(), Limit::Core(core), load.main_us == 0.0);
            main_us += if load.main_us == 0.0 { 0.0 } else { load.total_us() };
            all_us += load.total_us();
        }
        forecast.bound(main_us / self.cores as f64, Limit::AllCores, false);
        forecast.bound(all_us / self.cores as f64, Limit::AllCores, true);
        forecast
    }

    /// Whether a tuple changes threads between two tasks.
    fn hops(&self, seats: &[Seat], from: usize, to: usize) -> bool {
        let (writer, reader) = (&self.tasks[from], &self.tasks[to]);
        writer.blocks || reader.blocks || writer.background != reader.background || seats[from].core != seats[to].core
    }

    /// Adds up the loads. Returns that of the main path's threads.
    fn share_out(&self, seats: &[Seat], forecast: &mut Forecast) -> f64 {
        let mut main_threads_us = 0.0;
        for (index, (task, seat)) in self.tasks.iter().zip(seats).enumerate() {
            let (mut own_us, mut fetch_us) = (0.0, 0.0);
            for link in &task.inputs {
                let writer = &self.tasks[link.from];
                let (rate, read_us) = (task.rate.min(writer.rate), writer.bytes as f64 / BYTES_PER_US);
                fetch_us += read_us;
                if self.hops(seats, link.from, index) {
                    forecast.crossings += 1;
                    own_us += rate * (HOP_US + read_us);
                    forecast.charge(writer, seats[link.from].core, rate * HOP_US);
                }
            }
            let rate = task.rate / seat.replicas as f64;
            if task.blocks {
                own_us += task.rate * task.call_us;
                forecast.threads_us += own_us;
                main_threads_us += if task.background { 0.0 } else { own_us };
                forecast.bound(own_us / seat.replicas as f64, Limit::Thread(index), task.background);
                continue;
            }
            forecast.charge(task, seat.core, own_us + rate * task.call_us);
            // The other replicas' tuples hop there and back.
            for replica in 1..seat.replicas {
                let core = (seat.core + replica) % self.cores;
                forecast.charge(task, core, rate * (task.call_us + 2.0 * HOP_US + fetch_us));
                forecast.charge(task, seat.core, rate * (2.0 * HOP_US + task.bytes as f64 / BYTES_PER_US));
                forecast.crossings += 2;
            }
        }
        main_threads_us
    }

    /// Each task starts when its inputs have come and its lane is free.
    fn follow_a_frame(&self, seats: &[Seat], forecast: &mut Forecast) {
        let mut free_us = vec![0.0; 2 * self.cores];
        for (index, (task, seat)) in self.tasks.iter().zip(seats).enumerate() {
            if task.rate == 0.0 {
                continue;
            }
            let lane = 2 * seat.core + usize::from(task.background);
            let mut start_us: f64 = if task.blocks { 0.0 } else { free_us[lane] };
            for link in &task.inputs {
                if link.drives && link.from < index {
                    let wake_us = if self.hops(seats, link.from, index) { WAKE_US } else { 0.0 };
                    start_us = start_us.max(forecast.finishes_us[link.from] + wake_us);
                }
            }
            let finish_us = start_us + task.call_us + if seat.replicas > 1 { 2.0 * WAKE_US } else { 0.0 };
            forecast.finishes_us[index] = finish_us;
            if !task.blocks {
                free_us[lane] = finish_us;
            }
            if !task.background {
                forecast.latency_us = forecast.latency_us.max(finish_us);
            }
        }
    }

    /// More cores do not help where only a few tuples can be under way at once: one in a loop, and beside a bypass as
    /// many as that holds.
    fn count_tuples_under_way(&self, seats: &[Seat], forecast: &mut Forecast) {
        for (index, task) in self.tasks.iter().enumerate() {
            for link in &task.inputs {
                let (first, last, tuples, limit) = match &link.bypass {
                    Some(Bypass { capacity, skipped }) => {
                        let replicas = skipped.iter().map(|&task| seats[task].replicas).max().unwrap_or(1);
                        let tuples = capacity.unwrap_or(USUAL_CAPACITY * replicas);
                        (link.from, index, tuples, Limit::Queue(link.from, index))
                    }
                    None if link.drives && link.from >= index => (index, link.from, 1, Limit::Loop(index)),
                    None => continue,
                };
                let way_us = forecast.finishes_us[last] - forecast.finishes_us[first] + self.tasks[first].call_us;
                forecast.bound(task.rate * way_us / tuples as f64, limit, task.background);
            }
        }
    }
}

impl Forecast {
    fn charge(&mut self, task: &Task, core: usize, time_us: f64) {
        match (task.blocks, task.background) {
            (true, _) => {}
            (false, true) => self.loads[core].background_us += time_us,
            (false, false) => self.loads[core].main_us += time_us,
        }
    }

    fn bound(&mut self, period_us: f64, limit: Limit, only_background: bool) {
        self.full_period_us = self.full_period_us.max(period_us);
        if !only_background && period_us > self.period_us {
            (self.period_us, self.limit) = (period_us, limit);
        }
    }
}
