//! The state that all threads share, and the reading, writing and waiting that any of them may do.

use std::{
    collections::BTreeMap,
    io::Write,
    mem,
    net::{Shutdown, TcpStream},
    os::unix::net::UnixStream,
    sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use lenslet_core::Error;
use snow::StatelessTransportState;

use super::{Dial, reader::Reader, refusals::Refusals, writer::Writer};
use crate::{
    Clock, Whom,
    counters::Fault,
    limits::MS,
    protocol::{Bell, Node, SessionId},
};

/// How long the I/O thread keeps off a socket that a caller has read, in the hope that the caller comes back.
const LEASE_NS: u64 = 2 * MS;
/// A caller that reads a socket hears no bell, so it looks up this often.
const LOOK_UP_NS: u64 = 100 * MS;
/// The most batches that a thread writes to one socket in a turn.
const BATCHES: usize = 16;
/// A caller writes to at most this many sockets. With more takers than that, it leaves all to the I/O thread.
const CALLER_SOCKETS: usize = 2;

/// A connection that is past its greeting.
pub(super) struct Line {
    pub(super) socket: Arc<TcpStream>,
    pub(super) dial: Option<usize>,
    /// Each half is absent while a thread uses it.
    pub(super) reader: Option<Box<Reader>>,
    pub(super) writer: Option<Box<Writer>>,
    /// The I/O thread is to write when the socket has room.
    pub(super) backlog: bool,
    /// Nothing more can be written. It is still read to its end, where the peer's last words are.
    pub(super) mute: bool,
    pub(super) leased_until_ns: u64,
    /// When a caller last read what it was waiting for.
    pub(super) served_ns: u64,
    /// The I/O thread sleeps without this socket, until the caller that reads it leaves.
    pub(super) recall: bool,
    /// The bells of callers that would read it if nobody else did.
    pub(super) followers: u32,
}

impl Line {
    pub(super) fn new(
        socket: Arc<TcpStream>,
        dial: Option<usize>,
        id: SessionId,
        cipher: Option<Arc<StatelessTransportState>>,
    ) -> Self {
        Self {
            reader: Some(Box::new(Reader::new(socket.clone(), id, cipher.clone()))),
            writer: Some(Box::new(Writer::new(socket.clone(), cipher))),
            socket,
            dial,
            backlog: false,
            mute: false,
            leased_until_ns: 0,
            served_ns: 0,
            recall: false,
            followers: 0,
        }
    }
}

pub(crate) struct State {
    pub(crate) node: Node,
    pub(crate) dials: Vec<Dial>,
    pub(crate) closing: bool,
    pub(super) lines: BTreeMap<SessionId, Line>,
    pub(super) refusals: Refusals,
    sleepers: [u32; Bell::COUNT],
}

impl State {
    /// Why no such peer is connected.
    pub(crate) fn absence(&self, whom: &Whom) -> String {
        let meant = |dial: &&Dial| !matches!(whom, Whom::Address(address) if *address != dial.text);
        let troubles = self.dials.iter().filter(meant).filter_map(|dial| Some((&dial.text, dial.trouble.as_ref()?)));
        let troubles: Vec<_> = troubles.map(|(address, why)| format!("cannot reach {address}: {why}")).collect();
        if troubles.is_empty() {
            format!("not connected to {whom}{}", self.refusals.hint())
        } else {
            troubles.join("; ")
        }
    }
}

pub(super) type Guard<'a> = MutexGuard<'a, State>;

/// What a waiting caller finds when it looks.
pub(crate) enum Step<T> {
    Ready(T),
    /// If what it waits for must come over one session, it can read that itself.
    Wait(Option<SessionId>),
}

impl<T> Step<T> {
    pub(crate) fn of(found: Option<T>, session: Option<SessionId>) -> Self {
        found.map_or(Self::Wait(session), Self::Ready)
    }
}

pub(crate) struct Shared {
    state: Mutex<State>,
    bells: [Condvar; Bell::COUNT],
    clock: Clock,
    waker: UnixStream,
}

impl Shared {
    pub(crate) fn new(node: Node, clock: Clock, waker: UnixStream) -> Self {
        let state = State {
            node,
            dials: Vec::new(),
            closing: false,
            lines: BTreeMap::new(),
            refusals: Refusals::default(),
            sleepers: [0; _],
        };
        Self { state: Mutex::new(state), bells: [const { Condvar::new() }; _], clock, waker }
    }

    pub(crate) fn now_ns(&self) -> u64 {
        (self.clock)()
    }

    pub(crate) fn lock(&self) -> Guard<'_> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Makes the I/O thread look again. If the pipe is full, it is about to.
    pub(crate) fn wake(&self) {
        let _ = (&self.waker).write(&[0]);
    }

    /// Changes the node, and carries out what follows from that.
    pub(crate) fn act<T>(&self, change: impl FnOnce(&mut Node, u64) -> T) -> T {
        let mut state = self.lock();
        let result = change(&mut state.node, self.now_ns());
        drop(self.settle(state));
        result
    }

    /// Looks until something is ready, or `timeout` has passed.
    pub(crate) fn wait<T>(
        &self,
        bell: Bell,
        timeout: Duration,
        mut look: impl FnMut(&mut Node, u64) -> Step<T>,
    ) -> Result<Option<T>, Error> {
        let mut state = self.lock();
        let mut now_ns = self.now_ns();
        let deadline_ns = now_ns.saturating_add(timeout.as_nanos().try_into().unwrap_or(u64::MAX));
        let mut leading = None;
        let result = loop {
            let session = match look(&mut state.node, now_ns) {
                Step::Ready(found) => break Ok(Some(found)),
                Step::Wait(_) if state.closing => break Err(Error::failed("the link was closed")),
                Step::Wait(session) => session,
            };
            let left_ns = deadline_ns.saturating_sub(now_ns);
            let free = session.filter(|id| state.lines.get(id).is_some_and(|line| line.reader.is_some()));
            // Even a caller that will not wait reads once, since its last call may keep the I/O thread away.
            if left_ns == 0 && (leading.is_some() || free.is_none()) {
                break Ok(None);
            }
            if leading != free {
                self.step_down(&mut state, mem::replace(&mut leading, free));
            }
            if let Some(line) = session.and_then(|id| state.lines.get_mut(&id)) {
                match free {
                    Some(_) => line.leased_until_ns = now_ns + LEASE_NS,
                    None => line.followers |= bell.bit(),
                }
            }
            if let Some(id) = free {
                state = self.read(state, id, Duration::from_nanos(left_ns.min(LOOK_UP_NS))).0;
                state = self.settle(state);
            } else {
                state.sleepers[bell.0] += 1;
                let woken = self.bells[bell.0].wait_timeout(state, Duration::from_nanos(left_ns));
                state = woken.unwrap_or_else(PoisonError::into_inner).0;
                state.sleepers[bell.0] -= 1;
            }
            now_ns = self.now_ns();
        };
        if let (Ok(Some(_)), Some(line)) = (&result, leading.and_then(|id| state.lines.get_mut(&id))) {
            line.served_ns = now_ns;
        }
        self.step_down(&mut state, leading);
        drop(self.settle(state));
        result
    }

    /// Lets others know that this thread no longer reads a session.
    pub(super) fn step_down(&self, state: &mut State, session: Option<SessionId>) {
        let Some(line) = session.and_then(|id| state.lines.get_mut(&id)) else { return };
        state.node.effects.rung |= mem::take(&mut line.followers);
        if mem::take(&mut line.recall) {
            self.wake();
        }
        self.ring(state);
    }

    pub(crate) fn ring(&self, state: &mut State) {
        let mut rung = mem::take(&mut state.node.effects.rung);
        while rung != 0 {
            let bell = rung.trailing_zeros() as usize;
            rung &= rung - 1;
            if state.sleepers[bell] > 0 {
                self.bells[bell].notify_all();
            }
        }
    }

    /// Does a caller's share of the writing, and rings the bells.
    fn settle<'a>(&'a self, mut state: Guard<'a>) -> Guard<'a> {
        let mut sockets = if state.node.effects.eager.len() <= CALLER_SOCKETS { CALLER_SOCKETS } else { 0 };
        let mut left_over = false;
        self.ring(&mut state);
        while let Some(id) = state.node.effects.eager.pop() {
            let Some(line) = state.lines.get_mut(&id).filter(|line| !line.backlog && !line.mute) else { continue };
            if sockets > 0 {
                sockets -= 1;
                state = self.write(state, id);
                left_over |= state.lines.get(&id).is_some_and(|line| line.backlog);
            } else {
                (line.backlog, left_over) = (true, true);
            }
        }
        if left_over {
            self.wake();
        }
        state
    }

    /// Reads once, unless another thread is reading. Says whether more is likely to be there.
    pub(super) fn read<'a>(&'a self, mut state: Guard<'a>, id: SessionId, timeout: Duration) -> (Guard<'a>, bool) {
        let Some(mut reader) = state.lines.get_mut(&id).and_then(|line| line.reader.take()) else {
            return (state, false);
        };
        drop(state);
        let read = reader.read(timeout);
        let mut state = self.lock();
        let has_more = reader.has_more;
        match read.and_then(|()| reader.deliver(&mut state.node, self.now_ns())) {
            Ok(()) => state.lines.get_mut(&id).into_iter().zip([reader]).for_each(|(line, it)| line.reader = Some(it)),
            Err(fault) => self.close(&mut state, id, &fault),
        }
        (state, has_more)
    }

    /// Writes what a session has to send. If another thread is writing, that one will find it.
    pub(super) fn write<'a>(&'a self, mut state: Guard<'a>, id: SessionId) -> Guard<'a> {
        let Some(line) = state.lines.get_mut(&id) else { return state };
        line.backlog = false;
        let Some(mut writer) = line.writer.take_if(|_| !line.mute) else { return state };
        let (mut batches, mut written) = (0, Ok(true));
        while matches!(written, Ok(true)) && writer.load(&mut state.node, id, self.now_ns()) {
            drop(state);
            batches += 1;
            written = writer.write().map(|whole| whole && batches < BATCHES);
            state = self.lock();
        }
        state.node.effects.counters.bytes_sent += mem::take(&mut writer.written_bytes);
        if let Some(line) = state.lines.get_mut(&id) {
            (line.writer, line.backlog, line.mute) = (Some(writer), matches!(written, Ok(false)), written.is_err());
        }
        self.ring(&mut state);
        state
    }

    pub(super) fn close(&self, state: &mut State, id: SessionId, fault: &Fault) {
        let Some(line) = state.lines.remove(&id) else { return };
        // This also wakes whoever polls it.
        let _ = line.socket.shutdown(Shutdown::Both);
        let now_ns = self.now_ns();
        match line.dial.map(|place| &mut state.dials[place]) {
            Some(dial) if state.node.is_up(id) => dial.trouble = None,
            Some(dial) => dial.failed(fault, &mut state.node.effects, now_ns),
            None => {}
        }
        state.node.close(id, fault, now_ns);
        self.ring(state);
        self.wake();
    }
}
