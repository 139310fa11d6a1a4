//! The owner's side: offering streams, and admitting takers.

use std::ops::RangeInclusive;

use lenslet_core::Error;
use log::Level;

use super::{
    Bell, Node, SessionId,
    outlet::{Bytes, Feed, Kept, Outlet},
};
use crate::{
    Delivery, Header, OfferOptions, Request,
    counters::Fault,
    limits::{MAX_QUEUE, MAX_STREAMS},
    stream::check_name,
    wire::{Ask, Channel, Grant, Message, OfferId, Refusal},
};

pub(crate) type FeedId = (SessionId, Channel);

pub(super) fn feeds_of(session: SessionId) -> RangeInclusive<FeedId> {
    (session, 0)..=(session, Channel::MAX)
}

/// A request that the owner's code has yet to answer.
pub(super) struct Pending {
    outlet: u32,
    ask: Ask,
    shown: bool,
}

pub(super) fn check_queue(queue: u32) -> Result<(), Error> {
    match queue {
        1..=MAX_QUEUE => Ok(()),
        _ => Err(Error::input(format_args!("a link's queue holds 1 to {MAX_QUEUE} tuples, not {queue}"))),
    }
}

impl Node {
    pub(crate) fn offer(&mut self, name: &str, listed: bool, options: OfferOptions) -> Result<u32, Error> {
        check_name("stream", name)?;
        check_name("type", &options.description.type_name)?;
        check_queue(options.queue)?;
        if let Delivery::Lossless { taker: Some(taker) } = &options.delivery {
            check_name("node", taker)?;
        }
        if listed && self.listed(name).is_some() {
            return Err(Error::input(format_args!("two streams are offered as `{name}`; rename one")));
        }
        if listed && self.outlets.values().filter(|outlet| outlet.listed).count() >= MAX_STREAMS {
            return Err(Error::input(format_args!("a node can offer at most {MAX_STREAMS} streams")));
        }
        self.last_stream += 1;
        self.outlets.insert(self.last_stream, Outlet::new(name.into(), listed, options));
        if listed {
            self.announce();
        }
        Ok(self.last_stream)
    }

    pub(crate) fn withdraw(&mut self, number: u32) {
        let Some(outlet) = self.outlets.remove(&number) else { return };
        let mut left: Vec<_> = self.feeds.extract_if(.., |_, feed| feed.outlet == number).map(|(id, _)| id).collect();
        left.extend(self.pending.extract_if(.., |_, pending| pending.outlet == number).map(|(id, _)| id));
        for (session, channel) in left {
            self.post(session, Message::refuse(channel, Refusal::Later, "the stream was withdrawn"));
        }
        if outlet.listed {
            self.announce();
        }
    }

    fn announce(&mut self) {
        for (&id, session) in &mut self.sessions {
            session.owes_catalog = true;
            self.effects.flush(id);
        }
    }

    fn listed(&self, name: &str) -> Option<(u32, &Outlet)> {
        self.outlets.iter().find(|(_, it)| it.listed && it.name == name).map(|(&number, outlet)| (number, outlet))
    }

    fn outlet(&mut self, number: u32) -> &mut Outlet {
        self.outlets.get_mut(&number).expect("an outlet outlasts its handle and its feeds")
    }

    fn feeds_from(&self, number: u32) -> impl Iterator<Item = (&FeedId, &Feed)> {
        self.feeds.iter().filter(move |(_, feed)| feed.outlet == number)
    }

    pub(crate) fn takers(&self, number: u32) -> usize {
        self.feeds_from(number).count()
    }

    /// Whether a tuple sent now could reach anybody.
    pub(crate) fn is_wanted(&self, number: u32) -> bool {
        self.outlets[&number].seat.is_some() || self.feeds_from(number).next().is_some()
    }

    /// Where the lossless taker is.
    pub(crate) fn seated(&self, number: u32) -> Option<FeedId> {
        self.feeds_from(number).find(|(_, feed)| feed.credit.is_some()).map(|(&id, _)| id)
    }

    pub(crate) fn has_room(&self, number: u32) -> bool {
        self.outlets[&number].has_room()
    }

    pub(crate) fn buffer(&mut self, number: u32) -> Bytes {
        self.trim(number);
        self.outlet(number).buffer()
    }

    fn trim(&mut self, number: u32) {
        let wanted = self.feeds_from(number).map(|(_, feed)| feed.cursor).min();
        self.outlet(number).trim(wanted.unwrap_or(u64::MAX));
    }

    pub(crate) fn push(&mut self, number: u32, header: Header, bytes: Option<Bytes>, now_ns: u64) -> Result<(), Error> {
        let outlet = self.outlet(number);
        if outlet.ended {
            return Err(Error::failed(format_args!("stream `{}` was sent a tuple after its end", outlet.name)));
        }
        outlet.kept.push_back(Kept { header, bytes, pushed_ns: now_ns });
        outlet.next_sequence = header.sequence.saturating_add(1);
        self.trim(number);
        self.stir(number);
        Ok(())
    }

    fn stir(&mut self, number: u32) {
        for (&(id, _), _) in self.feeds.iter().filter(|(_, feed)| feed.outlet == number) {
            // A full window is opened by a pong, which flushes, so a stalled taker costs nothing here.
            if !self.sessions[&id].window.is_full() {
                self.effects.flush(id);
            }
        }
    }

    pub(crate) fn end(&mut self, number: u32) {
        self.outlet(number).ended = true;
        self.stir(number);
    }

    /// Whether the lossless taker has consumed the end, or, with none, whether it was sent to every taker.
    pub(crate) fn is_finished(&self, number: u32) -> bool {
        let outlet = &self.outlets[&number];
        match &outlet.seat {
            Some(seat) => seat.consumed > outlet.next(),
            None => self.feeds_from(number).all(|(_, feed)| feed.cursor > outlet.next()),
        }
    }

    pub(super) fn on_take(&mut self, id: FeedId, ask: Ask, now_ns: u64) -> Result<(), Fault> {
        let held = self.feeds.range(feeds_of(id.0)).count() + self.pending.range(feeds_of(id.0)).count();
        if held >= MAX_STREAMS || self.feeds.contains_key(&id) || self.pending.contains_key(&id) {
            return Err(Fault::Protocol("too many requests for streams"));
        }
        let (node, stream) = (&self.name, &ask.stream);
        match self.listed(stream) {
            None => self.refuse(id, Refusal::Later, &format!("node `{node}` offers no stream `{stream}`"), now_ns),
            Some((number, _)) if ask.request.is_none() => self.admit(id, number, &ask, now_ns),
            Some((number, outlet)) if outlet.options.on_request => {
                self.pending.insert(id, Pending { outlet: number, ask, shown: false });
                self.effects.ring(Bell::of_stream(number));
            }
            Some(_) => {
                let reason = format!("node `{node}` offers `{stream}` only as it is; take it without a request");
                self.refuse(id, Refusal::Mismatch, &reason, now_ns);
            }
        }
        Ok(())
    }

    pub(super) fn on_leave(&mut self, id: FeedId) {
        self.pending.remove(&id);
        if let Some(feed) = self.feeds.remove(&id) {
            self.effects.ring(Bell::of_stream(feed.outlet));
        }
    }

    pub(super) fn on_ack(&mut self, id: FeedId, consumed: u64) -> Result<(), Fault> {
        let Some(&Feed { outlet: number, cursor, credit: Some(_), .. }) = self.feeds.get(&id) else { return Ok(()) };
        if consumed > cursor {
            return Err(Fault::Protocol("an acknowledgement of tuples that it was not sent"));
        }
        if let Some(seat) = &mut self.outlet(number).seat {
            seat.consumed = seat.consumed.max(consumed);
        }
        self.effects.ring(Bell::of_stream(number));
        self.effects.flush(id.0);
        Ok(())
    }

    /// A request for this stream that the owner has not seen, and the node that makes it.
    pub(crate) fn next_request(&mut self, number: u32) -> Option<(FeedId, Request, String)> {
        let (&id, pending) = self.pending.iter_mut().find(|(_, it)| it.outlet == number && !it.shown)?;
        pending.shown = true;
        Some((id, pending.ask.request?, self.sessions[&id.0].node.clone()))
    }

    /// Answers a request with an outlet, or with a reason, unless its taker has left.
    pub(crate) fn answer(&mut self, id: FeedId, answer: Result<u32, &str>, now_ns: u64) {
        let Some(Pending { ask, .. }) = self.pending.remove(&id) else { return };
        match answer {
            Ok(number) => self.admit(id, number, &ask, now_ns),
            Err(reason) => {
                let reason = format!("node `{}` refuses the request for `{}`: {reason}", self.name, ask.stream);
                self.refuse(id, Refusal::Denied, &reason, now_ns);
            }
        }
    }

    fn refuse(&mut self, (session, channel): FeedId, kind: Refusal, reason: &str, now_ns: u64) {
        self.effects.counters.refusals += 1;
        if kind == Refusal::Mismatch {
            self.effects.log(Level::Warn, now_ns, format_args!("{reason}"));
        }
        self.post(session, Message::refuse(channel, kind, reason));
    }

    fn admit(&mut self, id: FeedId, number: u32, ask: &Ask, now_ns: u64) {
        let session = &self.sessions[&id.0];
        let holder = (session.start, id.1);
        if let Some(reason) = mismatch(&self.name, &self.outlets[&number].options, &session.node, ask) {
            return self.refuse(id, Refusal::Mismatch, &reason, now_ns);
        }
        if ask.lossless
            && let Some(seated) = self.seated(number)
        {
            let other = &self.sessions[&seated.0];
            if (other.start, seated.1) != holder {
                let reason = format!("`{}` already has its lossless taker, in node `{}`", ask.stream, other.node);
                return self.refuse(id, Refusal::Later, &reason, now_ns);
            }
            // The taker gave up a connection that has not yet timed out here.
            self.feeds.remove(&seated);
            self.post(seated.0, Message::refuse(seated.1, Refusal::Later, "the stream moved to another connection"));
        }
        let offer = OfferId { start: self.start, number };
        let outlet = self.outlet(number);
        let mut index = outlet.next();
        if let Some(seat) = outlet.seat.as_mut().filter(|_| ask.lossless) {
            if seat.holder.replace(holder) != Some(holder) {
                // The last holder may have acted on all that it was sent. A gap is better than a repeat.
                seat.sent = seat.sent.min(index);
                seat.consumed = seat.sent;
            }
            let resume = ask.resume.filter(|resume| resume.offer == offer);
            index = resume.map_or(0, |resume| resume.received).clamp(seat.consumed, seat.sent.max(seat.consumed));
            seat.consumed = resume.map_or(0, |resume| resume.consumed).clamp(seat.consumed, index);
        }
        let OfferOptions { description, relayed, queue, .. } = outlet.options.clone();
        let credit = queue.min(ask.queue);
        let grant = Grant { offer: number, description, relayed, credit, index, sequence: outlet.next_sequence };
        let (credit, patience_ns) = (ask.lossless.then_some(credit), ask.patience_ns);
        self.feeds.insert(id, Feed { outlet: number, cursor: index, partial: None, credit, patience_ns });
        self.post(id.0, Message::Accept { channel: id.1, grant });
        self.effects.ring(Bell::of_stream(number));
    }
}

/// How what `owner` offers differs from what `taker` asks for.
fn mismatch(owner: &str, offered: &OfferOptions, taker: &str, ask: &Ask) -> Option<String> {
    let (type_name, shape) = (&offered.description.type_name, offered.description.shape);
    let (has, wants) = if let Some(wanted) = ask.type_name.as_ref().filter(|wanted| *wanted != type_name) {
        (format!("as {type_name}"), format!("expects {wanted}"))
    } else if let Some(room) = ask.shape.filter(|room| room.iter().zip(shape).any(|(&room, size)| size > room)) {
        (format!("with a shape of up to {shape:?}"), format!("has room for {room:?}"))
    } else {
        let has = match &offered.delivery {
            _ if !ask.lossless => return None,
            Delivery::Latest => "latest-wins".into(),
            Delivery::Lossless { taker: Some(named) } if named != taker => format!("lossless to node `{named}` alone"),
            Delivery::Lossless { .. } => return None,
        };
        (has, "asks for it lossless".into())
    };
    Some(format!("node `{owner}` offers `{}` {has}, but node `{taker}` {wants}; change one of them", ask.stream))
}
