//! The taker's side: finding a peer that offers a stream, and receiving it.

use lenslet_core::Error;
use log::Level;

use super::{
    Bell, Buffer, Node, SessionId,
    inbox::Entry,
    inlet::{Inlet, State},
    offering::check_queue,
    session::Session,
};
use crate::{
    Origin, TakeOptions,
    counters::Fault,
    limits::{MAX_STREAMS, MS},
    stream::check_name,
    wire::{Channel, Grant, Message, Refusal},
};

impl Node {
    pub(crate) fn take(&mut self, stream: &str, options: TakeOptions, now_ns: u64) -> Result<Channel, Error> {
        check_name("stream", stream)?;
        options.type_name.as_deref().map_or(Ok(()), |name| check_name("type", name))?;
        check_queue(options.queue)?;
        if options.request.is_some_and(|request| !request.is_sound()) {
            return Err(Error::input(format_args!(
                "the request for `{stream}` needs finite numbers and a rate above 0"
            )));
        }
        if self.inlets.len() >= MAX_STREAMS {
            return Err(Error::input(format_args!("a node can take at most {MAX_STREAMS} streams")));
        }
        self.last_stream += 1;
        self.inlets.insert(self.last_stream, Inlet::new(stream.into(), options));
        self.seek(now_ns);
        Ok(self.last_stream)
    }

    pub(crate) fn leave(&mut self, channel: Channel) {
        let Some(mut inlet) = self.inlets.remove(&channel) else { return };
        let Some(id) = inlet.session() else { return };
        if let Some(consumed) = inlet.acknowledge(id, true) {
            self.post(id, Message::Ack { channel, consumed });
        }
        self.post(id, Message::Leave { channel });
    }

    /// Asks for each stream that is not flowing: from the start that sent it before, or else the newest connection.
    pub(super) fn seek(&mut self, now_ns: u64) {
        for (&channel, inlet) in &mut self.inlets {
            if !matches!(inlet.state, State::Seeking { after_ns } if after_ns <= now_ns) || !inlet.has_room() {
                continue;
            }
            let offers = |session: &Session| session.streams.iter().flatten().any(|it| it.name == inlet.stream);
            let candidates = self.sessions.iter_mut().filter(|(_, it)| it.is(&inlet.options.from) && offers(it));
            let known = inlet.offer.map(|offer| offer.start);
            if let Some((&id, session)) = candidates.max_by_key(|(_, session)| Some(session.start) == known) {
                session.outbox.push_back(Message::Take { channel, ask: Box::new(inlet.ask()) });
                inlet.state = State::Asked(id);
                self.effects.flush(id);
            }
        }
    }

    /// The inlet, unless it has left: chunks that were already on their way are then passed over.
    pub(super) fn flowing(&mut self, id: SessionId, channel: Channel) -> Option<&mut Inlet> {
        self.inlets.get_mut(&channel).filter(|inlet| inlet.state == State::Flowing(id))
    }

    pub(super) fn on_accept(&mut self, id: SessionId, channel: Channel, grant: Grant) -> Result<(), Fault> {
        let Some(inlet) = self.inlets.get_mut(&channel) else { return Ok(()) };
        let typed = inlet.options.type_name.as_ref().is_none_or(|name| *name == grant.description.type_name);
        if inlet.state != State::Asked(id) || !typed {
            return Err(Fault::Protocol("a stream that was not asked for"));
        }
        let session = &self.sessions[&id];
        inlet.attach(id, &session.node, session.start, grant);
        self.effects.ring(Bell::of_stream(channel));
        self.effects.flush(id);
        Ok(())
    }

    pub(super) fn on_refuse(&mut self, id: SessionId, channel: Channel, kind: Refusal, reason: String, now_ns: u64) {
        let Some(inlet) = self.inlets.get_mut(&channel).filter(|inlet| inlet.session() == Some(id)) else { return };
        inlet.detach(id);
        inlet.state = State::Seeking { after_ns: now_ns + if kind == Refusal::Later { 100 * MS } else { 1000 * MS } };
        if inlet.refusal.as_ref().is_none_or(|(_, before, _)| *before != reason) {
            if kind == Refusal::Later {
                self.effects.log(Level::Info, now_ns, format_args!("waiting for `{}`: {reason}", inlet.stream));
            }
            inlet.refusal = Some((kind, reason, kind != Refusal::Later));
        }
        self.effects.ring(Bell::of_stream(channel));
    }

    /// Takes back the buffer that `handle` gave out, with the chunk in it.
    pub(super) fn on_chunk(&mut self, id: SessionId, channel: Channel, buffer: Buffer, now_ns: u64) {
        let offset_ns = self.sessions.get(&id).and_then(|session| session.clock.offset_ns()).unwrap_or(0);
        let Some(inlet) = self.flowing(id, channel) else { return };
        if inlet.filled(buffer, offset_ns, now_ns) {
            let full = !inlet.options.lossless && inlet.inbox.tuples > inlet.options.queue as usize;
            self.effects.counters.dropped_receiving += u64::from(full && inlet.inbox.drop_oldest(u64::MAX));
            self.effects.counters.tuples_received += 1;
            self.effects.ring(Bell::of_stream(channel));
        }
    }

    /// The next event, or a new refusal. `held` is the buffer of the event before, which is now free.
    pub(crate) fn receive(
        &mut self,
        channel: Channel,
        held: Option<Buffer>,
        now_ns: u64,
    ) -> Option<Result<Entry, Error>> {
        let inlet = self.inlets.get_mut(&channel)?;
        inlet.inbox.recycle(held);
        if let Some(stale_ns) = now_ns.checked_sub(inlet.patience_ns()).filter(|_| !inlet.options.lossless) {
            while inlet.inbox.drop_oldest(stale_ns) {
                self.effects.counters.dropped_receiving += 1;
            }
        }
        let Some(entry) = inlet.pop() else {
            let (kind, reason, untold) = inlet.refusal.as_mut()?;
            let error = if *kind == Refusal::Mismatch { Error::input } else { Error::failed };
            return std::mem::take(untold).then(|| Err(error(reason.clone())));
        };
        if let Some(id) = inlet.session().filter(|_| inlet.owes_ack()) {
            self.effects.flush(id);
        }
        Some(Ok(entry))
    }

    /// Where a taken stream's next bytes will come from.
    pub(crate) fn session_of(&self, channel: Channel) -> Option<SessionId> {
        self.inlets.get(&channel)?.session()
    }

    /// Where a stream flows from, or why it does not; `Err(None)` if no fitting peer is connected.
    pub(crate) fn origin(&self, channel: Channel) -> Result<Origin, Option<String>> {
        let inlet = &self.inlets[&channel];
        let (stream, peers) = (&inlet.stream, self.peers(&inlet.options.from));
        match (inlet.state, &inlet.origin, &inlet.refusal) {
            (State::Flowing(_), Some(origin), _) => Ok(origin.clone()),
            _ if peers.is_empty() => Err(None),
            (_, _, Some((_, reason, _))) => Err(Some(reason.clone())),
            (State::Asked(_), ..) => Err(Some(format!("the request for `{stream}` has not been answered"))),
            _ => {
                let names: Vec<_> = peers.iter().flat_map(|peer| &peer.streams).map(|it| it.name.as_str()).collect();
                let others = if names.is_empty() { "nothing".into() } else { names.join(", ") };
                Err(Some(format!("no stream `{stream}` from {}; on offer: {others}", inlet.options.from)))
            }
        }
    }
}
