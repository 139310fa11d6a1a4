//! Probes, as pictures and as JSON. However many clients watch a stream, each picture is taken and encoded once.

mod looks;
mod studio;

use std::{
    sync::{
        Arc, Mutex, MutexGuard, TryLockError,
        atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    },
    thread,
    time::{Duration, Instant},
};

use lenslet_core::{Error, Kind, PayloadType, Plan, Probe};

use self::studio::Studios;
use crate::{graph::stream_name, limits, lock};

/// A lane rings no bell for a probe, so it is looked at this often, and less often as the wait grows.
const POLL: Duration = Duration::from_millis(2);

/// An answer, and when its tuple was seen.
type Taken = (Instant, Arc<[u8]>);
type Take<'a> = dyn Fn(&mut Probe, &mut dyn FnMut() -> bool) -> Result<Option<Taken>, Error> + 'a;
type Last = Mutex<Option<Taken>>;

pub(crate) struct Streams {
    all: Vec<Arc<Stream>>,
    studios: Arc<Studios>,
    viewers: Arc<AtomicUsize>,
}

pub(crate) struct Stream {
    pub(crate) name: String,
    pub(crate) payload: PayloadType,
    /// Whether it is a picture that is drawn for people.
    pub(crate) is_drawn: bool,
    probe: Mutex<Probe>,
    picture: Last,
    json: Last,
    /// Whether the last wait for a picture was in vain.
    is_silent: AtomicBool,
}

/// One of the limited number of clients that read MJPEG.
pub(crate) struct Viewer(Arc<AtomicUsize>);

impl Drop for Viewer {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Relaxed);
    }
}

impl Streams {
    pub(crate) fn new(plan: &Plan, probes: Vec<Probe>) -> Self {
        let mut all: Vec<Arc<Stream>> = Vec::new();
        for probe in probes {
            let node = plan.node(probe.node);
            let writer = &plan.blueprint_as_written().nodes[node.origin];
            // What comes from another box is the stream that its sender reads.
            let sent = (node.function().kind == Kind::Receive).then(|| plan.node(node.inputs[0].from).inputs[0].branch);
            let rejected = probe.rejected || writer.function().kind == Kind::Filter && sent == Some(Some(1));
            let name = stream_name(&writer.operator, rejected);
            if all.iter().all(|known| known.name != name) {
                let (payload, is_drawn) = (probe.payload, writer.function().about.only_draws);
                let (picture, json, is_silent) = Default::default();
                all.push(Arc::new(Stream { name, payload, is_drawn, probe: probe.into(), picture, json, is_silent }));
            }
        }
        Self { all, studios: Arc::default(), viewers: Arc::default() }
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &Stream> {
        self.all.iter().map(|stream| &**stream)
    }

    pub(crate) fn find(&self, name: &str) -> Option<&Arc<Stream>> {
        self.all.iter().find(|stream| stream.name == name)
    }

    pub(crate) fn viewers(&self) -> usize {
        self.viewers.load(Relaxed)
    }

    /// A picture that is taken from now on.
    pub(crate) fn snapshot(&self, stream: &Stream) -> Result<Option<Arc<[u8]>>, Error> {
        Ok(stream.picture(&self.studios, Instant::now())?.map(|(_, jpeg)| jpeg))
    }

    /// One more viewer, unless there are too many.
    pub(crate) fn admit(&self) -> Option<Viewer> {
        let (others, viewer) = (self.viewers.fetch_add(1, Relaxed), Viewer(self.viewers.clone()));
        (others < limits::VIEWERS).then_some(viewer)
    }

    /// What gives `viewer` a new picture each `period`.
    pub(crate) fn watch(
        &self,
        viewer: Viewer,
        stream: Arc<Stream>,
        period: Duration,
    ) -> impl Iterator<Item = Option<Arc<[u8]>>> + use<> {
        let (studios, mut due, mut seen) = (self.studios.clone(), Instant::now(), Instant::now());
        std::iter::repeat_with(move || {
            let _ = &viewer;
            thread::sleep(due.saturating_duration_since(Instant::now()));
            let now = Instant::now();
            due = now.max(due + period);
            // Another viewer's picture will do, if it is fresh enough and this one has not had it.
            let (taken, jpeg) = stream.picture(&studios, seen.max(now.checked_sub(period).unwrap_or(now))).ok()??;
            seen = taken + Duration::from_nanos(1);
            Some(jpeg)
        })
    }

    /// Gives back the memory of what nobody has looked at lately.
    pub(crate) fn tidy(&self) {
        self.studios.tidy();
        for last in self.all().flat_map(|stream| [&stream.picture, &stream.json]) {
            lock(last).take_if(|(taken, _)| taken.elapsed() > limits::IDLE_TIME);
        }
    }
}

impl Stream {
    /// The answer of `GET /streams/NAME.json`, or `None` if no tuple comes.
    pub(crate) fn json(&self) -> Result<Option<Arc<[u8]>>, Error> {
        let taken = self.shared(&self.json, Instant::now(), &|probe, wait| {
            Ok(looks::json(probe, &self.name, wait)?.map(|json| (Instant::now(), json.into())))
        });
        Ok(taken?.map(|(_, json)| json))
    }

    fn picture(&self, studios: &Studios, since: Instant) -> Result<Option<Taken>, Error> {
        self.shared(&self.picture, since, &|probe, wait| {
            let Some(mut studio) = studios.claim(self.is_silent.load(Relaxed), wait) else { return Ok(None) };
            studio.take(probe, wait).inspect(|taken| self.is_silent.store(taken.is_none(), Relaxed))
        })
    }

    /// An answer for a tuple that was seen at `since` or later: another client's, or else what `take` gives.
    fn shared(&self, last: &Last, since: Instant, take: &Take<'_>) -> Result<Option<Taken>, Error> {
        let (mut wait, fresh) = (waiting(), || lock(last).clone().filter(|(seen, _)| *seen >= since));
        let probe = claim(&self.probe, &mut || fresh().is_none() && wait());
        let (None, Some(mut probe)) = (fresh(), probe) else { return Ok(fresh()) };
        let taken = take(&mut probe, &mut wait)?;
        taken.iter().for_each(|taken| *lock(last) = Some(taken.clone()));
        Ok(taken)
    }
}

/// Sleeps a little at each call, and says whether there is time left.
fn waiting() -> impl FnMut() -> bool {
    let began = Instant::now();
    move || {
        thread::sleep(POLL + began.elapsed() / 32);
        began.elapsed() < limits::PROBE_TIME
    }
}

fn claim<'a, T>(mutex: &'a Mutex<T>, wait: &mut dyn FnMut() -> bool) -> Option<MutexGuard<'a, T>> {
    loop {
        match mutex.try_lock() {
            Ok(guard) => return Some(guard),
            Err(TryLockError::WouldBlock) if wait() => {}
            Err(_) => return None,
        }
    }
}
