//! The sending end of a stream.

use std::{sync::Arc, time::Duration};

use lenslet_core::Error;

use crate::{
    Header, OfferOptions, Request,
    limits::MAX_TUPLE_BYTES,
    net::{Shared, Step},
    protocol::{Bell, FeedId, Node},
};

/// The sending end of a stream. Dropping it without [`finish`](Self::finish) leaves its takers waiting, as a crash would.
pub struct Offer {
    shared: Arc<Shared>,
    name: String,
    number: u32,
}

impl Offer {
    pub(crate) fn new(shared: &Arc<Shared>, name: &str, listed: bool, options: OfferOptions) -> Result<Self, Error> {
        let number = shared.act(|node, _| node.offer(name, listed, options))?;
        Ok(Self { shared: shared.clone(), name: name.into(), number })
    }

    /// Sends a copy of `bytes`, or says with `None` that there is no result of this number.
    ///
    /// False if the stream is lossless and still had no room after `timeout`: nothing was sent, so call again. A
    /// latest-wins stream never waits.
    pub fn send(&self, header: Header, bytes: Option<&[u8]>, timeout: Duration) -> Result<bool, Error> {
        if let Some(bytes) = bytes {
            return self.send_with(header, timeout, |buffer| {
                buffer.extend_from_slice(bytes);
                Ok(())
            });
        }
        let room = self.wait(timeout, |node| node.has_room(self.number).then_some(()))?;
        room.map_or(Ok(false), |()| {
            self.shared.act(|node, now_ns| node.push(self.number, header, None, now_ns)).map(|()| true)
        })
    }

    /// Like [`send`](Self::send), but `encode` writes the bytes into an empty, reused buffer that all takers share.
    /// It is called only once there is room, and not at all if the tuple could reach nobody.
    pub fn send_with(
        &self,
        header: Header,
        timeout: Duration,
        encode: impl FnOnce(&mut Vec<u8>) -> Result<(), Error>,
    ) -> Result<bool, Error> {
        let number = self.number;
        let room = self.wait(timeout, |node| match node.is_wanted(number) {
            true => node.has_room(number).then(|| Ok(Some(node.buffer(number)))),
            // It is only counted. That must happen now, before a taker can arrive and see it as empty.
            false => Some(node.push(number, header, None, 0).map(|()| None)),
        })?;
        let Some(room) = room else { return Ok(false) };
        let Some(mut bytes) = room? else { return Ok(true) };
        let buffer = Arc::make_mut(&mut bytes);
        buffer.clear();
        encode(buffer)?;
        if buffer.len() > MAX_TUPLE_BYTES {
            let (name, size) = (&self.name, buffer.len());
            let limit = format_args!("a link carries at most {MAX_TUPLE_BYTES}; send smaller ones");
            return Err(Error::input(format_args!("a tuple of `{name}` has {size} bytes, and {limit}")));
        }
        self.shared.act(|node, now_ns| node.push(number, header, Some(bytes), now_ns)).map(|()| true)
    }

    /// Ends the stream, and waits until its lossless taker has received the end; or, if it is latest-wins, until the
    /// end was sent to each taker. False after `timeout`: call again to wait on.
    pub fn finish(&self, timeout: Duration) -> Result<bool, Error> {
        self.shared.act(|node, _| node.end(self.number));
        Ok(self.wait(timeout, |node| node.is_finished(self.number).then_some(()))?.is_some())
    }

    /// How many takers are connected. A sub-stream whose count has fallen to 0 can be dropped: only a grant raises it.
    pub fn takers(&self) -> usize {
        self.shared.lock().node.takers(self.number)
    }

    /// Waits until at least `takers` are connected. False after `timeout`.
    pub fn wait_for_takers(&self, takers: usize, timeout: Duration) -> bool {
        let enough = |node: &mut Node, _| Step::of((node.takers(self.number) >= takers).then_some(()), None);
        matches!(self.shared.wait(Bell::of_stream(self.number), timeout, enough), Ok(Some(())))
    }

    /// The next taker that came with a request, or `None` after `timeout`. See [`OfferOptions::on_request`].
    pub fn next_petition(&self, timeout: Duration) -> Option<Petition> {
        let next = |node: &mut Node, _| Step::of(node.next_request(self.number), None);
        let (id, request, node) = self.shared.wait(Bell::of_stream(self.number), timeout, next).ok()??;
        Some(Petition { request, node, shared: self.shared.clone(), id })
    }

    /// A stream that is not listed, to grant petitions with.
    pub fn sub_stream(&self, options: OfferOptions) -> Result<Self, Error> {
        Self::new(&self.shared, &self.name, false, options)
    }

    /// Waits for something that the lossless taker's acknowledgement brings about.
    fn wait<T>(&self, timeout: Duration, mut look: impl FnMut(&mut Node) -> Option<T>) -> Result<Option<T>, Error> {
        self.shared.wait(Bell::of_stream(self.number), timeout, |node, _| match look(node) {
            Some(found) => Step::Ready(found),
            None => Step::Wait(node.seated(self.number).map(|(session, _)| session)),
        })
    }
}

impl Drop for Offer {
    fn drop(&mut self) {
        self.shared.act(|node, _| node.withdraw(self.number));
    }
}

/// A taker's request, which waits for the owner's answer. Dropping it refuses. A taker that reconnects asks again.
pub struct Petition {
    /// What is asked for.
    pub request: Request,
    /// The node that asks.
    pub node: String,
    shared: Arc<Shared>,
    id: FeedId,
}

impl Petition {
    /// Makes it a taker of `stream`, if it is still there and the types agree. Equal requests can share a stream.
    ///
    /// # Panics
    /// If `stream` belongs to another endpoint.
    pub fn grant(self, stream: &Offer) {
        assert!(Arc::ptr_eq(&self.shared, &stream.shared), "a petition is granted with a stream of its own endpoint");
        self.shared.act(|node, now_ns| node.answer(self.id, Ok(stream.number), now_ns));
        self.answered();
    }

    /// Tells the taker why not. It asks again each second for as long as it stays.
    pub fn refuse(self, reason: &str) {
        self.shared.act(|node, now_ns| node.answer(self.id, Err(reason), now_ns));
        self.answered();
    }

    /// Keeps the drop from refusing the same taker's next request. No session has the number 0.
    fn answered(mut self) {
        self.id.0 = 0;
    }
}

impl Drop for Petition {
    fn drop(&mut self) {
        self.shared.act(|node, now_ns| node.answer(self.id, Err("it gave no answer"), now_ns));
    }
}
