//! Running a graph to its end.

use std::{
    sync::{Arc, OnceLock},
    thread::{self, JoinHandle, Thread},
    time::{Duration, Instant},
};

use lenslet_core::*;

struct Threads {
    began: Instant,
    is_aged: bool,
}

impl Platform for Threads {
    fn now_ns(&self) -> u64 {
        self.began.elapsed().as_nanos() as u64
    }

    fn cpu_ns(&self) -> u64 {
        self.now_ns()
    }

    fn parker(&self) -> Box<dyn Parker> {
        Box::new(Sleeper::default())
    }

    fn is_aged(&self) -> bool {
        self.is_aged
    }
}

#[derive(Default)]
struct Sleeper(OnceLock<Thread>);

impl Parker for Sleeper {
    fn attach(&self) {
        self.0.set(thread::current()).unwrap();
    }

    fn park(&self, timeout: Option<Duration>) {
        timeout.map_or_else(thread::park, thread::park_timeout);
    }

    fn unpark(&self) {
        self.0.get().unwrap().unpark();
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Mode {
    Lockstep,
    Cores(usize),
}

pub(crate) const MODES: [Mode; 3] = [Mode::Lockstep, Mode::Cores(1), Mode::Cores(3)];

pub(crate) struct Running {
    pub(crate) control: Control,
    pub(crate) blueprint: Blueprint,
    pub(crate) places: Vec<Place>,
    pub(crate) pinned: Vec<(String, usize)>,
    pub(crate) stop: Stop,
    plan: Plan,
    threads: Vec<JoinHandle<Report>>,
}

pub(crate) fn begin(graph: Graph, mode: Mode) -> Running {
    begin_at_age(graph, mode, false)
}

pub(crate) fn begin_at_age(graph: Graph, mode: Mode, is_aged: bool) -> Running {
    let mut run = Run::default();
    run.lockstep = mode == Mode::Lockstep;
    let cores = if let Mode::Cores(cores) = mode { cores } else { 1 };
    let blueprint = Blueprint::try_from(graph).unwrap();
    let plan = Plan::new(blueprint.clone(), cores).unwrap();
    let platform: Arc<dyn Platform> = Arc::new(Threads { began: Instant::now(), is_aged });
    let Started { lanes, control, .. } = start(&plan, &run, cores, &platform).unwrap();
    let places = lanes.iter().map(|lane| lane.place).collect();
    let pinned = lanes.iter().filter_map(|lane| Some((lane.name.clone(), lane.thread_core?))).collect();
    let threads = lanes.into_iter().map(|lane| thread::spawn(|| lane.run())).collect();
    Running { control, blueprint, places, pinned, stop: run.stop, plan, threads }
}

impl Running {
    pub(crate) fn end(self) -> Report {
        wait_until("the lanes end", || self.threads.iter().all(JoinHandle::is_finished));
        self.plan.report(self.threads.into_iter().map(|thread| thread.join().unwrap()))
    }
}

pub(crate) fn run(graph: Graph, mode: Mode) -> Report {
    let report = begin(graph, mode).end();
    assert_eq!(report.error, None, "{mode:?}");
    report
}

/// The deadline only turns a deadlock into a failure.
pub(crate) fn wait_until(what: &str, condition: impl Fn() -> bool) {
    let began = Instant::now();
    while !condition() {
        assert!(began.elapsed() < Duration::from_secs(60), "waited in vain until {what}");
        thread::sleep(Duration::from_micros(200));
    }
}

pub(crate) fn figures<'a>(report: &'a Report, name: &str) -> &'a OperatorReport {
    report.operators.iter().find(|operator| operator.name == name).unwrap()
}

pub(crate) fn dropped(report: &Report, to: &str, reason: Reason) -> u64 {
    report.drops.iter().filter(|drops| drops.to == to && drops.reason == reason).map(|drops| drops.count).sum()
}
