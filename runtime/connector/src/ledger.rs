//! Which of a source's messages are still at work in the graph, and which sinks have yet to confirm each.
//!
//! Sinks hear of every tuple, even one with no result, and in order. So each sink's progress is one number, and a
//! tuple that was dropped or renumbered on the way shows at once: that is an error, never an acknowledgement.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, Weak},
};

use lenslet_core::{Error, Header, Setup};

use crate::{
    Origin,
    inbox::{Inbox, Receipt},
    lock,
    message::MAX_LABEL_BYTES,
    of_run,
};

struct Entry {
    header: Header,
    origin: Option<Origin>,
    /// Its own, and those of repeats that came while it was the newest.
    receipts: Vec<Receipt>,
    /// The address of its payload, until no reader holds that.
    payload: Option<usize>,
}

#[derive(Default)]
struct Book {
    entries: VecDeque<Entry>,
    /// The name of each sink, and how many tuples it has confirmed.
    sinks: Vec<(String, u64)>,
    /// How many tuples the source has given.
    given: u64,
}

pub(crate) struct Ledger {
    source: String,
    /// The sinks that the config names.
    confirmed_by: Vec<String>,
    book: Mutex<Book>,
    pub(crate) inbox: Inbox,
}

/// A sink's place in a ledger.
pub(crate) struct Account {
    pub(crate) ledger: Arc<Ledger>,
    pub(crate) place: usize,
    next: u64,
}

impl Ledger {
    /// Sources are opened before sinks, which find the ledger if the broker `keeps` its messages.
    pub(crate) fn open(setup: &Setup<'_>, confirmed_by: &str, inbox: Inbox, keeps: bool) -> Arc<Self> {
        let confirmed_by =
            confirmed_by.split(',').map(str::trim).filter(|name| !name.is_empty()).map(String::from).collect();
        let ledger = Arc::new(Self { source: setup.name.into(), confirmed_by, book: Mutex::default(), inbox });
        lock(&of_run::<Vec<Weak<Self>>>(setup.run)).extend(keeps.then(|| Arc::downgrade(&ledger)));
        ledger
    }

    /// The account of the sink of `setup`, if a source waits for it.
    pub(crate) fn enrol(setup: &Setup<'_>) -> Result<Option<Account>, Error> {
        let all: Vec<_> = lock(&of_run::<Vec<Weak<Self>>>(setup.run)).iter().filter_map(Weak::upgrade).collect();
        let named = all.iter().find(|ledger| ledger.confirmed_by.iter().any(|name| name == setup.name));
        let mut unsaid = all.iter().filter(|ledger| ledger.confirmed_by.is_empty() && setup.recorded);
        let ledger = match (named, unsaid.next(), unsaid.next()) {
            (Some(ledger), ..) | (None, Some(ledger), None) => ledger.clone(),
            (None, Some(one), Some(other)) => {
                let cause = format!("it could confirm for `{}` or for `{}`", one.source, other.source);
                return Err(Error::input(format!("{cause}; name the sinks of each in its `confirmed_by`")));
            }
            (None, None, _) => return Ok(None),
        };
        let place = {
            let sinks = &mut lock(&ledger.book).sinks;
            sinks.push((setup.name.into(), 0));
            sinks.len() - 1
        };
        Ok(Some(Account { ledger, place, next: 0 }))
    }

    /// Once all sinks are open.
    pub(crate) fn check(&self) -> Result<(), Error> {
        let book = lock(&self.book);
        self.confirmed_by.iter().find(|name| book.sinks.iter().all(|(sink, _)| sink != *name)).map_or(Ok(()), |name| {
            Err(Error::input(format!("`confirmed_by` names `{name}`, which is no broker sink here; correct it")))
        })
    }

    pub(crate) fn enter(&self, header: Header, origin: Option<Origin>, receipt: Receipt, payload: usize) {
        let mut book = lock(&self.book);
        book.entries.push_back(Entry { header, origin, receipts: vec![receipt], payload: Some(payload) });
        book.given += 1;
    }

    /// Acknowledges a repeat, but not before its original, whose own receipt may be void.
    pub(crate) fn follow(&self, receipt: Receipt) {
        match lock(&self.book).entries.back_mut() {
            Some(newest) => newest.receipts.push(receipt),
            None => self.inbox.acknowledge(receipt),
        }
    }

    /// No reader holds the payload at this address. Without broker sinks, that is all that there is to wait for.
    pub(crate) fn release(&self, payload: usize) {
        let mut book = lock(&self.book);
        book.entries.iter_mut().filter(|entry| entry.payload == Some(payload)).for_each(|entry| entry.payload = None);
        self.settle(&mut book);
    }

    pub(crate) fn confirm(&self, place: usize, tuples: usize) {
        let mut book = lock(&self.book);
        book.sinks[place].1 += tuples as u64;
        self.settle(&mut book);
    }

    pub(crate) fn has_sinks(&self) -> bool {
        !lock(&self.book).sinks.is_empty()
    }

    pub(crate) fn is_settled(&self) -> bool {
        lock(&self.book).entries.is_empty()
    }

    /// Whether only a call of [`Ledger::release`] can settle anything.
    pub(crate) fn awaits_release(&self) -> bool {
        let book = lock(&self.book);
        book.sinks.is_empty() && !book.entries.is_empty()
    }

    fn settle(&self, book: &mut Book) {
        let confirmed = book.sinks.iter().map(|&(_, confirmed)| confirmed).min();
        let is_done =
            |entry: &mut Entry| confirmed.map_or(entry.payload.is_none(), |count| entry.header.sequence < count);
        while let Some(entry) = book.entries.pop_front_if(is_done) {
            entry.receipts.into_iter().for_each(|receipt| self.inbox.acknowledge(receipt));
        }
    }
}

/// What a sink's tuple answers.
pub(crate) enum Answer {
    /// A message, which may have said where it began.
    Message(Option<Origin>),
    /// None: it is what a reduce gives at the end.
    Leftover,
}

impl Account {
    pub(crate) fn look_up(&mut self, header: Header) -> Result<Answer, Error> {
        let book = lock(&self.ledger.book);
        if header.sequence >= book.given && self.next == book.given {
            return Ok(Answer::Leftover);
        }
        let mark = |header: &Header| (header.source, header.sequence, header.time);
        let entry = book.entries.iter().find(|entry| entry.header.sequence == self.next);
        let Some(entry) = entry.filter(|entry| mark(&entry.header) == mark(&header)) else {
            let source = &self.ledger.source;
            return Err(Error::input(format!(
                "it must answer each tuple of `{source}`, but they are sampled, renumbered or of another source; \
                 read them plainly, or name the sinks that do in `{source}.confirmed_by`"
            )));
        };
        self.next += 1;
        let mut origin = entry.origin.clone();
        if let Some(origin) = origin.as_mut().filter(|_| book.sinks.len() > 1) {
            origin.run = branch(&origin.run, &book.sinks[self.place].0);
        }
        Ok(Answer::Message(origin))
    }
}

/// The `run` of one of several sinks. With the camera's own, two results of a frame would pass for repeats.
fn branch(run: &str, sink: &str) -> String {
    let name = format!("{run}.{sink}");
    if name.len() <= MAX_LABEL_BYTES {
        return name;
    }
    let hash = format!(".{:08x}", crc32fast::hash(name.as_bytes()));
    [&run[..run.floor_char_boundary(MAX_LABEL_BYTES - hash.len())], &hash].concat()
}

#[test]
fn a_long_run_still_fits_its_label_and_tells_the_sinks_apart() {
    let [one, other] = ["lights", "faces"].map(|sink| branch(&"é".repeat(MAX_LABEL_BYTES / 2), sink));
    assert!(one != other && one.len() <= MAX_LABEL_BYTES);
}
