//! One node's links: whom it dials, and the ends of its streams.

use std::{
    collections::BTreeMap,
    hash::{BuildHasher, RandomState},
    sync::{Arc, Mutex, atomic::Ordering::Relaxed},
    thread::{self, JoinHandle},
    time::Duration,
};

use lenslet_core::{Border, Crossing, Error, Export, Import, Plan, Report, Run, Started};
use lenslet_link::{Config, Delivery, Endpoint, OfferOptions, Peer};
use serde_json::{Value, json};

use super::{
    Carried,
    bulletin::{Bulletin, Notice},
    export::{Exporter, Outbox},
    import::Importer,
    lives::Lives,
    lock,
    post::Post,
    routes::Routes,
    values::NodeValues,
};
use crate::link::{Codec, describe};

/// How long a node that writes statistics waits for the last figures of the others.
const FIGURES_PATIENCE: Duration = Duration::from_secs(3);
const FAREWELL: Duration = Duration::from_millis(500);

pub(super) struct Links {
    here: String,
    post: Arc<Post>,
    thread: Option<JoinHandle<()>>,
    carried: Vec<Carried>,
    quality: Option<u8>,
    /// The id of this start.
    life: u64,
    /// By the operator that gives the numbers.
    lives: BTreeMap<String, Arc<Mutex<Lives>>>,
    frames: Option<u64>,
}

impl Links {
    pub(super) fn open(
        here: &str,
        values: &NodeValues,
        carried: Vec<Carried>,
        plan: &Plan,
        run: &Run,
    ) -> Result<Self, Error> {
        let routes = Routes::of(&plan.crossings());
        let neighbours: Vec<String> = routes.neighbours(here).map(String::from).collect();
        let (listen, dial) = values.addresses(here, &neighbours)?;
        let endpoint = Endpoint::start(Config { listen, dial, security: values.security(here)?, ..Config::new(here) })?;
        let (bulletin, stop) = (Mutex::new(Bulletin::new(here, routes)), run.stop.clone());
        let post = Arc::new(Post { endpoint, bulletin, stop, ends: Mutex::default(), is_closing: false.into() });

        let life = RandomState::new().hash_one(here);
        post.announce(Notice::Start { life, has_limit: run.frames.is_some() });
        let served = post.clone();
        let thread = thread::Builder::new().name("post".into()).spawn(move || served.serve(neighbours));
        Ok(Self {
            here: here.into(),
            post,
            thread: Some(thread.map_err(|error| Error::failed(format!("cannot start a thread: {error}")))?),
            carried,
            quality: values.quality(here),
            life,
            lives: BTreeMap::new(),
            frames: run.frames,
        })
    }

    /// Takes over the commands and the gauges of the graph.
    pub(super) fn attend(&self, started: &mut Started) {
        let mut ends = lock(&self.post.ends);
        (ends.outgoing, ends.incoming) = (std::mem::take(&mut started.outgoing), std::mem::take(&mut started.incoming));
        ends.gauges = std::mem::take(&mut started.gauges);
        lock(&self.post.bulletin).notices().for_each(|(_, notice)| ends.obey(notice));
    }

    pub(super) fn arrivals(&self) -> Vec<(String, u32)> {
        let mut ends = lock(&self.post.ends);
        let reports = ends.gauges.iter_mut().map(|gauge| gauge.read());
        reports
            .filter_map(|report| {
                Some((
                    report.name.strip_suffix(".receive").filter(|name| name.contains('@'))?.into(),
                    report.count as u32,
                ))
            })
            .collect()
    }

    /// Tells the others this node's last figures. If `is_curious`, it returns theirs, and those of the link.
    pub(super) fn conclude(&self, plan: &Plan, own: &Report, is_curious: bool) -> (Vec<Report>, Value, u64) {
        lock(&self.post.ends).gauges.clear();
        self.post.announce_figures(own, true);
        let peers = self.post.endpoint.peers();
        if is_curious {
            let all_ended =
                |bulletin: &Bulletin| bulletin.routes.tree(&self.here).iter().all(|(_, node)| bulletin.has_ended(node));
            self.post
                .wait_until(Some(if self.post.stop.is_requested() { FAREWELL } else { FIGURES_PATIENCE }), all_ended);
        }
        // A peer that has ended may still be waiting for these figures.
        self.post.wait_until(Some(FAREWELL), |bulletin| {
            self.post.endpoint.peers().iter().all(|peer| !bulletin.owes(&peer.node))
        });

        let bulletin = lock(&self.post.bulletin);
        let pages = || {
            bulletin
                .notices()
                .filter_map(|(_, notice)| if let Notice::Figures(_, page) = notice { Some(page) } else { None })
        };
        let peer = |peer: &Peer| json!({ "node": peer.node, "clock_offset_us": peer.clock_offset_ns as f64 / 1e3 });
        let peers: Value = peers.iter().map(peer).collect();
        let link = json!({ "node": self.here, "counters": self.post.endpoint.counters(), "peers": peers });
        (
            pages().map(|page| page.report(plan)).collect(),
            link,
            pages().fold(0, |sum: u64, page| sum.saturating_add(page.allocations)),
        )
    }

    fn codec(&self, crossing: &Crossing) -> Result<Codec, Error> {
        let codec = self.carried.iter().map(|codec| codec()).find(|codec| codec.payload == crossing.payload);
        codec.ok_or_else(|| {
            Error::input(format!("`{}` passes between nodes; give its stream to `Nodes::carry`", crossing.name))
        })
    }

    fn lives(&mut self, Crossing { numbered_by: (operator, home), .. }: &Crossing) -> Arc<Mutex<Lives>> {
        let new = || Arc::new(Mutex::new(if *home == self.here { Lives::own(self.life) } else { Lives::abroad() }));
        self.lives.entry(operator.clone()).or_insert_with(new).clone()
    }
}

impl Border for Links {
    fn paces(&mut self, own: &[(&str, bool)], abroad: &[&str], must_know: bool) -> Vec<Option<bool>> {
        own.iter().for_each(|&(source, live)| self.post.announce(Notice::Pace(source.into(), live)));
        let heard = |bulletin: &Bulletin| {
            let pace = |&source: &&str| {
                bulletin.notices().find_map(|(_, notice)| match notice {
                    Notice::Pace(name, live) if name == source => Some(*live),
                    _ => None,
                })
            };
            abroad.iter().map(pace).collect::<Vec<_>>()
        };
        crate::firmware::Heartbeat::during(|| {
            self.post.wait_until(None, |bulletin| !must_know || heard(bulletin).iter().any(Option::is_some))
        });
        // Nodes that start together need not guess.
        self.post.wait_until(Some(FAREWELL), |bulletin| heard(bulletin).iter().all(Option::is_some));
        heard(&lock(&self.post.bulletin))
    }

    fn export(&mut self, crossing: &Crossing, live: bool) -> Result<Box<dyn Export>, Error> {
        let description = describe(crossing.payload, crossing.shape, self.quality.is_some(), live);
        let is_latest_wins = live && crossing.is_sampled;
        let delivery =
            if is_latest_wins { Delivery::Latest } else { Delivery::Lossless { taker: Some(crossing.to.clone()) } };
        let options = OfferOptions { delivery, queue: crossing.queue() as u32, ..OfferOptions::latest(description) };
        let outbox = Arc::new(Mutex::new(Outbox {
            offer: self.post.endpoint.offer(&crossing.name, options)?,
            last: None,
            owes_echo: false,
        }));
        lock(&self.post.ends).outboxes.push((crossing.to.clone(), outbox.clone()));
        let (post, lives, codec) = (self.post.clone(), self.lives(crossing), self.codec(crossing)?);
        Ok(Box::new(Exporter {
            post,
            crossing: crossing.clone(),
            outbox,
            lives,
            codec,
            quality: self.quality,
            is_latest_wins,
            stopped: None,
        }))
    }

    fn import(&mut self, crossing: &Crossing, live: bool) -> Result<Box<dyn Import>, Error> {
        Ok(Box::new(Importer::new(
            self.post.clone(),
            crossing.clone(),
            self.lives(crossing),
            self.codec(crossing)?,
            live,
            self.frames,
        )))
    }
}

impl Drop for Links {
    fn drop(&mut self) {
        self.post.is_closing.store(true, Relaxed);
        drop(self.thread.take().map(JoinHandle::join));
    }
}
