//! The receiving end of a stream.

use std::{sync::Arc, time::Duration};

use lenslet_core::Error;

use crate::{
    Event, Origin, TakeOptions, Whom,
    net::{Shared, Step},
    protocol::{Bell, Buffer},
    wire::Channel,
};

/// The receiving end of a stream. It outlasts connections, and restarts of the sender.
pub struct Taker {
    shared: Arc<Shared>,
    channel: Channel,
    from: Whom,
    /// The bytes of the tuple that is on loan.
    held: Option<Buffer>,
}

impl Taker {
    pub(crate) fn new(shared: &Arc<Shared>, name: &str, options: TakeOptions) -> Result<Self, Error> {
        let from = options.from.clone();
        let channel = shared.act(|node, now_ns| node.take(name, options, now_ns))?;
        Ok(Self { shared: shared.clone(), channel, from, held: None })
    }

    /// The next event, or `None` after `timeout`.
    ///
    /// An error is a refusal: [bad input](Error::is_bad_input) if the two ends do not match, and otherwise the reason
    /// of the owner's code. Each is returned once, and the stream is asked for again each second, so a caller may go on.
    pub fn receive(&mut self, timeout: Duration) -> Result<Option<Event<'_>>, Error> {
        let (channel, held) = (self.channel, &mut self.held);
        let entry = self.shared.wait(Bell::of_stream(channel), timeout, |node, now_ns| {
            Step::of(node.receive(channel, held.take(), now_ns), node.session_of(channel))
        })?;
        Ok(entry.transpose()?.map(|entry| entry.lend(&mut self.held)))
    }

    /// Where the stream now flows from. If it does not, the error says why, for the user.
    pub fn origin(&self) -> Result<Origin, Error> {
        let state = self.shared.lock();
        state.node.origin(self.channel).map_err(|why| Error::failed(why.unwrap_or_else(|| state.absence(&self.from))))
    }
}

impl Drop for Taker {
    fn drop(&mut self) {
        self.shared.act(|node, _| node.leave(self.channel));
    }
}
