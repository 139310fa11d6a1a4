//! Probes, as pictures and as JSON. However many clients watch a stream, each picture is taken and encoded once.

mod looks;
mod studio;

use std::{
    sync::{
        Arc, Mutex, MutexGuard, TryLockError,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    thread,
    time::{Duration, Instant},
};

use lenslet_core::{Error, Kind, PayloadType, Plan, Probe};

use self::studio::Studios;
use crate::{graph::stream_name, limits, lock};

/// A lane rings no bell for a probe, so it is looked at this often, and less often as the wait grows.
const POLL: Duration = Duration::from_millis(2);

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
    /// The last JPEG, and when it was asked for.
    picture: Mutex<Option<(Instant, Arc<[u8]>)>>,
}

/// One of the limited number of clients that read MJPEG.
struct Viewer(Arc<AtomicUsize>);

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
                all.push(Arc::new(Stream { name, payload, is_drawn, probe: probe.into(), picture: None.into() }));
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

    /// What gives one viewer a new picture each `period`, unless there are too many.
    pub(crate) fn watch(
        &self,
        stream: Arc<Stream>,
        period: Duration,
    ) -> Option<impl FnMut() -> Option<Arc<[u8]>> + use<>> {
        let (others, viewer) = (self.viewers.fetch_add(1, Relaxed), Viewer(self.viewers.clone()));
        let (studios, mut due, mut seen) = (self.studios.clone(), Instant::now(), Instant::now());
        (others < limits::VIEWERS).then_some(move || {
            let _ = &viewer;
            thread::sleep(due.saturating_duration_since(Instant::now()));
            let now = Instant::now();
            due = now.max(due + period);
            // Another viewer's picture will do, if it is fresh enough and this one has not had it.
            let (asked, jpeg) = stream.picture(&studios, seen.max(now.checked_sub(period).unwrap_or(now))).ok()??;
            seen = asked + Duration::from_nanos(1);
            Some(jpeg)
        })
    }

    /// Gives back the memory of what nobody has looked at lately.
    pub(crate) fn tidy(&self) {
        self.studios.tidy();
        for mut picture in self.all().filter_map(|stream| stream.picture.try_lock().ok()) {
            picture.take_if(|(asked, _)| asked.elapsed() > limits::IDLE_TIME);
        }
    }
}

impl Stream {
    /// The answer of `GET /streams/NAME.json`, or `None` if no tuple comes.
    pub(crate) fn json(&self) -> Result<Option<Vec<u8>>, Error> {
        let mut wait = waiting();
        let Some(mut probe) = claim(&self.probe, &mut wait) else { return Ok(None) };
        looks::json(&mut probe, &self.name, &mut wait)
    }

    /// A picture that was asked for at `since` or later.
    fn picture(&self, studios: &Studios, since: Instant) -> Result<Option<(Instant, Arc<[u8]>)>, Error> {
        let (mut wait, fresh) = (waiting(), || lock(&self.picture).clone().filter(|(asked, _)| *asked >= since));
        let probe = claim(&self.probe, &mut || fresh().is_none() && wait());
        let (None, Some(mut probe)) = (fresh(), probe) else { return Ok(fresh()) };
        let (Some(mut studio), asked) = (studios.claim(&mut wait), Instant::now()) else { return Ok(None) };
        let taken = studio.take(&mut probe, &mut wait)?.map(|jpeg| (asked, jpeg));
        taken.iter().for_each(|taken| *lock(&self.picture) = Some(taken.clone()));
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
