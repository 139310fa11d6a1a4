//! The thread that keeps a node's bulletin in step with its neighbours', and carries commands to and from it.

use std::{
    collections::BTreeMap,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    thread,
    time::{Duration, Instant},
};

use lenslet_boards::host::allocations_in_lanes;
use lenslet_core::{Gauge, Incoming, Outgoing, Report, Stop};
use lenslet_link::{Endpoint, SideMessage, Whom};

use super::{
    bulletin::{Bulletin, Notice},
    export::Outbox,
    figures::Figures,
    lock,
};

/// The longest wait between looks at the request to stop.
pub(super) const TICK: Duration = Duration::from_millis(100);
/// Lanes wake nobody for a command, so commands are looked for this often.
const ORDERS_TICK: Duration = Duration::from_millis(5);
const FIGURES_INTERVAL: Duration = Duration::from_secs(2);
/// Nodes that start together find each other within this time, with nothing worth saying.
const QUIET: Duration = Duration::from_secs(3);

pub(super) struct Post {
    pub(super) endpoint: Endpoint,
    pub(super) bulletin: Mutex<Bulletin>,
    pub(super) stop: Stop,
    pub(super) ends: Mutex<Ends>,
    pub(super) is_closing: AtomicBool,
}

/// What the post serves of the running graph.
#[derive(Default)]
pub(super) struct Ends {
    pub(super) outboxes: Vec<(String, Arc<Mutex<Outbox>>)>,
    pub(super) outgoing: Vec<Outgoing>,
    pub(super) incoming: Vec<Incoming>,
    pub(super) gauges: Vec<Gauge>,
}

/// What is known of a neighbour.
#[derive(Default)]
struct Acquaintance {
    /// Of the last start that was seen.
    start: Option<u64>,
    is_present: bool,
    was_missed: bool,
}

impl Post {
    pub(super) fn announce(&self, notice: Notice) {
        lock(&self.bulletin).post(notice);
    }

    pub(super) fn announce_figures(&self, report: &Report, has_ended: bool) {
        let pages = Figures::pages(report, has_ended, allocations_in_lanes().unwrap_or(0) as u64).into_iter().zip(0..);
        pages.for_each(|(figures, page)| self.announce(Notice::Figures(page, figures)));
    }

    pub(super) fn is_unwanted(&self, crossing: &str) -> bool {
        lock(&self.bulletin).notices().any(|(_, notice)| matches!(notice, Notice::Unwanted(name) if name == crossing))
    }

    /// Waits until the bulletin `is_ready`, for at most `limit` if there is one, and otherwise until the run stops.
    pub(super) fn wait_until(&self, limit: Option<Duration>, is_ready: impl Fn(&Bulletin) -> bool) {
        let began = Instant::now();
        while !is_ready(&lock(&self.bulletin))
            && limit.map_or(!self.stop.is_requested(), |limit| began.elapsed() < limit)
        {
            thread::sleep(TICK / 10);
        }
    }

    /// Runs until the post is closing.
    pub(super) fn serve(&self, neighbours: Vec<String>) {
        let mut known: BTreeMap<_, _> = neighbours.into_iter().map(|name| (name, Acquaintance::default())).collect();
        let (began, mut figures_due, mut message) = (Instant::now(), Instant::now(), None::<SideMessage>);
        while !self.is_closing.load(Relaxed) {
            // Before its messages are heard, or a new start's own notices would be taken for the old one's.
            self.look_round(&mut known, began.elapsed() > QUIET && message.is_none());
            let mut ends = lock(&self.ends);
            let heard = message.and_then(|message| lock(&self.bulletin).hear(&message.from, &message.bytes));
            if let Some(notice) = heard {
                ends.obey(&notice);
            }
            ends.outboxes.iter().filter_map(|(_, outbox)| outbox.try_lock().ok()).for_each(|mut outbox| outbox.echo());
            for outgoing in &mut ends.outgoing {
                if let Some(orders) = outgoing.take() {
                    self.announce(Notice::Orders(outgoing.commander.clone(), orders.map(f32::to_bits).into()));
                }
            }
            if Instant::now() >= figures_due && !ends.gauges.is_empty() {
                figures_due = Instant::now() + FIGURES_INTERVAL;
                let operators = ends.gauges.iter_mut().map(|gauge| gauge.read().clone()).collect();
                self.announce_figures(&Report { operators, ..Report::default() }, false);
            }
            // While the graph starts or ends, it is waiting for the post.
            let is_running = !ends.gauges.is_empty();
            let tick = if !ends.outgoing.is_empty() {
                ORDERS_TICK
            } else if is_running {
                TICK
            } else {
                TICK / 5
            };
            drop(ends);

            // A message that is too large can never be sent.
            let send = |to: &str, bytes: &[u8]| {
                known[to].is_present && self.endpoint.send_message(to, bytes, Duration::ZERO) != Ok(false)
            };
            lock(&self.bulletin).deliver(send);
            message = self.endpoint.receive_message(tick);
        }
    }

    fn look_round(&self, known: &mut BTreeMap<String, Acquaintance>, may_complain: bool) {
        let peers = self.endpoint.peers();
        for (name, own) in known {
            let start = peers.iter().rfind(|peer| peer.node == *name).map(|peer| peer.start);
            // One that has only just left may have said that it ended, in a message that is yet to be heard.
            let may_complain = !std::mem::replace(&mut own.is_present, start.is_some()) && may_complain;
            if own.is_present && start != own.start {
                lock(&self.bulletin).greet(name);
                if std::mem::replace(&mut own.start, start).is_some() {
                    let ends = lock(&self.ends);
                    let outboxes = ends.outboxes.iter().filter(|(to, _)| to == name);
                    // One that is busy is about to send a tuple, which does as well.
                    outboxes
                        .filter_map(|(_, outbox)| outbox.try_lock().ok())
                        .for_each(|mut outbox| outbox.owes_echo = true);
                }
            }
            if own.is_present && std::mem::take(&mut own.was_missed) {
                log::info!("`{name}` is connected");
            } else if !own.is_present && !own.was_missed && may_complain && !lock(&self.bulletin).has_ended(name) {
                own.was_missed = true;
                if let Err(why) = self.endpoint.peer(&Whom::Node(name.clone()), Duration::ZERO) {
                    log::warn!("waiting for `{name}`: {why}");
                }
            }
        }
    }
}

impl Ends {
    pub(super) fn obey(&mut self, notice: &Notice) {
        if let Notice::Orders(commander, bits) = notice
            && let Some(incoming) = self.incoming.iter_mut().find(|incoming| incoming.commander == *commander)
        {
            incoming.put(&bits.iter().copied().map(f32::from_bits).collect::<Vec<_>>());
        }
    }
}
