//! One connection after another, each on a runtime of its own that runs only while the connector's thread waits on it.
//!
//! After any error the runtime is dropped unrun. That ends the client's tasks and closes its socket, whatever state
//! they were in, and no answer can come to a request that was given up.

use std::time::{Duration, Instant};

use lenslet_core::Error;
use tokio::{runtime::Runtime, time::timeout};

use crate::{Job, login::HEARTBEAT_S, session::Session};

const CONNECT_DEADLINE: Duration = Duration::from_secs(30);
const CLOSE_DEADLINE: Duration = Duration::from_secs(2);
/// A connection of its own that has died holds its camera until the broker has missed its heartbeats.
const OUSTED_AFTER: Duration = Duration::from_secs(5 * HEARTBEAT_S as u64);

#[derive(Default)]
pub(crate) struct Client {
    current: Option<(Runtime, Session)>,
    has_connected: bool,
    /// The camera that a keyed source has served. Its operators' state is that camera's for good.
    camera: Option<String>,
    /// Since when another worker has had that camera.
    ousted: Option<Instant>,
}

impl Client {
    pub(crate) fn connect(&mut self, job: &Job) -> Result<(), Error> {
        self.abandon();
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(Error::failed)?;
        let cameras = self.camera.as_ref().map_or(&job.cameras[..], std::slice::from_ref);
        let opened = runtime.block_on(async { timeout(CONNECT_DEADLINE, Session::open(job, cameras)).await });
        let error = match opened {
            Ok(Ok(Some(session))) => {
                log::info!("{}: connected to the queue {:?} at {}", job.operator, session.queue, job.access);
                (self.has_connected, self.camera, self.ousted) = (true, session.camera.clone(), None);
                self.current = Some((runtime, session));
                return Ok(());
            }
            Ok(Ok(None)) => self.stand_by(),
            // A broker that is shutting down refuses a login just as it does a wrong one.
            Ok(Err(error)) if self.has_connected => Error::failed(error),
            Ok(Err(error)) => error,
            Err(_) => Error::failed(format!("{} does not answer", job.access)),
        };
        runtime.shutdown_background();
        Err(error)
    }

    fn stand_by(&mut self) -> Error {
        match &self.camera {
            None => Error::failed("each of `cameras` has its worker, so this one stands by"),
            Some(camera) if self.ousted.get_or_insert_with(Instant::now).elapsed() < OUSTED_AFTER => {
                Error::failed(format!("the camera {camera:?} is taken"))
            }
            Some(camera) => Error::input(format!("another worker now serves {camera:?}; start this one afresh")),
        }
    }

    pub(crate) fn with<R>(&mut self, work: impl AsyncFnOnce(&mut Session) -> Result<R, Error>) -> Result<R, Error> {
        let Some((runtime, session)) = &mut self.current else { return Err(Error::failed("it is not connected")) };
        let result = runtime.block_on(work(session));
        if result.is_err() {
            self.abandon();
        }
        result
    }

    fn abandon(&mut self) {
        if let Some((runtime, session)) = self.current.take() {
            // The client's handles start a task as they are dropped.
            let context = runtime.enter();
            drop(session);
            drop(context);
            runtime.shutdown_background();
        }
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        if let Some((runtime, session)) = &self.current {
            runtime.block_on(async { drop(timeout(CLOSE_DEADLINE, session.close()).await) });
        }
        self.abandon();
    }
}
