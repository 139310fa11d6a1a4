//! Looking at one tuple of any stream, from outside the graph.
//!
//! A probe is a Cut that holds nothing of the stream's. The onlooker lends the lane a [`Look`], which copies what it
//! wants from the next tuple and is handed back. Until one is lent, the lane pays one load for each tuple.

use alloc::{boxed::Box, sync::Arc};
use core::{
    any::Any,
    sync::atomic::{AtomicU32, Ordering::Relaxed},
};

use crate::{Header, PayloadType, Shape, sync::cell, tuple::Mark};

/// What is done to a tuple in its lane. It must neither block nor allocate.
pub trait Look: Any + Send {
    /// `payload` is of the probe's type.
    fn look(&mut self, header: Header, payload: &dyn Any);
}

/// How many probes wait for a picture that is drawn for nobody else.
#[derive(Clone, Default)]
pub(super) struct Audience(Arc<AtomicU32>);

impl Audience {
    #[inline]
    pub(super) fn is_absent(&self) -> bool {
        self.0.load(Relaxed) == 0
    }
}

/// The onlooker's end.
pub struct Probe {
    /// The stream's writer, by its index in the plan.
    pub node: usize,
    /// Whether it is what a filter rejects.
    pub rejected: bool,
    /// The stream's type.
    pub payload: PayloadType,
    /// Its largest payload.
    pub shape: Shape,
    /// `None` takes a request back.
    requests: cell::Writer<Option<Box<dyn Look>>>,
    answers: cell::Reader<Box<dyn Look>>,
    audience: Option<Audience>,
}

/// The lane's end.
pub(super) struct Tap {
    /// Of a filter. Without one, it sees every branch.
    pub(super) branch: Option<usize>,
    requests: cell::Reader<Option<Box<dyn Look>>>,
    answers: cell::Writer<Box<dyn Look>>,
}

pub(super) fn new(
    node: usize,
    branch: Option<usize>,
    (payload, shape): (PayloadType, Shape),
    audience: Option<Audience>,
) -> (Probe, Tap) {
    let ((ask, asked), (answer, answered)) = (cell::new(), cell::new());
    let rejected = branch == Some(1);
    let probe = Probe { node, rejected, payload, shape, requests: ask, answers: answered, audience };
    (probe, Tap { branch, requests: asked, answers: answer })
}

impl Probe {
    /// Shows `look` the next tuple, and hands it back. `wait` is called until one comes, or it returns false; then
    /// `look` has seen nothing.
    pub fn ask(&mut self, look: Box<dyn Look>, mut wait: impl FnMut() -> bool) -> Box<dyn Look> {
        self.audience.iter().for_each(|audience| _ = audience.0.fetch_add(1, Relaxed));
        self.requests.put(Some(look));
        let look = loop {
            // A look that cannot be taken back is in the lane, and about to return.
            let withdrawn = if wait() { None } else { self.requests.put(None).flatten() };
            if let Some(look) = withdrawn.or_else(|| self.answers.take()) {
                break look;
            }
        };
        self.audience.iter().for_each(|audience| _ = audience.0.fetch_sub(1, Relaxed));
        look
    }
}

impl Tap {
    #[inline]
    pub(super) fn show(&mut self, mark: &Mark, payload: &dyn Any) {
        if self.requests.is_fresh() {
            self.answer(mark, payload);
        }
    }

    #[cold]
    fn answer(&mut self, mark: &Mark, payload: &dyn Any) {
        if let Some(mut look) = self.requests.take().flatten() {
            look.look(mark.header(), payload);
            self.answers.put(look);
        }
    }
}
