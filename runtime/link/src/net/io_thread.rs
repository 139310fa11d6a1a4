//! The endpoint's own thread: it accepts, dials and greets, keeps time, and reads and writes when no caller does.

use std::{
    io::Read,
    net::{Shutdown, TcpListener, TcpStream},
    os::unix::net::UnixStream,
    sync::Arc,
    time::Duration,
};

use log::Level;
use rustix::event::{PollFd, PollFlags};

use super::{
    Shared, dial, is_transient,
    newcomer::Newcomer,
    poll,
    shared::{Guard, Line, State},
};
use crate::{
    Key,
    counters::Fault,
    greeting::Greeting,
    limits::{HANDSHAKE_NS, HEARTBEAT_NS, MAX_GREETINGS, MS},
    protocol::SessionId,
};

/// How long a closing endpoint waits for its peers to read its last bytes.
const LINGER_NS: u64 = 500 * MS;
/// While a caller reads a busy line, this thread glances at it now and then. Being woken by the caller as it leaves would
/// delay each tuple, so that is kept for lines that have gone quiet.
const GLANCE_NS: u64 = 10 * MS;
const BUSY_NS: u64 = 100 * MS;
/// The most reads of one socket, or connections accepted, in a turn.
const TURN: usize = 16;

/// A line, and what it is polled for; then, what it is ready for.
struct Watch(SessionId, Arc<TcpStream>, PollFlags);

pub(crate) struct IoThread {
    shared: Arc<Shared>,
    woken: UnixStream,
    listener: Option<TcpListener>,
    key: Option<Key>,
    max_peers: usize,
    newcomers: Vec<Newcomer>,
    watches: Vec<Watch>,
    tick_ns: u64,
    /// Accepting failed, as when files run out, and rests until the next tick.
    resting: bool,
}

impl IoThread {
    pub(crate) fn new(
        shared: Arc<Shared>,
        woken: UnixStream,
        listener: Option<TcpListener>,
        key: Option<Key>,
        max_peers: usize,
    ) -> Self {
        let (newcomers, watches) = (Vec::new(), Vec::new());
        Self { shared, woken, listener, key, max_peers, newcomers, watches, tick_ns: 0, resting: false }
    }

    pub(crate) fn run(mut self) {
        let shared = self.shared.clone();
        let mut stop_ns = None;
        loop {
            let mut state = self.serve(&shared, shared.lock());
            let now_ns = shared.now_ns();
            if state.closing {
                self.hush(&mut state);
                if state.lines.is_empty() || now_ns >= *stop_ns.get_or_insert(now_ns + LINGER_NS) {
                    while let Some(&id) = state.lines.keys().next() {
                        shared.close(&mut state, id, &Fault::Closed("this node is stopping".into()));
                    }
                    return;
                }
            }
            let until_ns = self.dial(&mut state, now_ns).min(self.watch(&mut state, now_ns));
            drop(state);
            if self.sleep(Duration::from_nanos(until_ns.saturating_sub(now_ns))) {
                self.accept();
            }
            self.greet();
        }
    }

    /// Reads and writes the lines that are ready, and does what is due.
    fn serve<'a>(&mut self, shared: &'a Shared, mut state: Guard<'a>) -> Guard<'a> {
        for Watch(id, _, ready) in self.watches.drain(..) {
            let unleased = state.lines.get(&id).is_some_and(|line| line.leased_until_ns <= shared.now_ns());
            if unleased && !(ready - PollFlags::OUT).is_empty() {
                state = Self::read(shared, state, id);
            }
            if !(ready - PollFlags::IN).is_empty() {
                state = shared.write(state, id);
            }
        }
        let now_ns = shared.now_ns();
        while let Some((id, _)) = state.node.overdue(now_ns) {
            // It may be this process that was not running.
            state = Self::read(shared, state, id);
            if let Some((_, fault)) = state.node.overdue(now_ns).filter(|&(still, _)| still == id) {
                shared.close(&mut state, id, &fault);
            }
        }
        if now_ns >= self.tick_ns {
            (self.tick_ns, self.resting) = (now_ns + HEARTBEAT_NS, false);
            state.node.tick(now_ns);
        }
        for _ in 0..state.node.effects.eager.len() {
            let Some(id) = state.node.effects.eager.pop() else { break };
            state = shared.write(state, id);
        }
        shared.ring(&mut state);
        state
    }

    fn read<'a>(shared: &'a Shared, mut state: Guard<'a>, id: SessionId) -> Guard<'a> {
        if state.lines.get(&id).is_some_and(|line| line.reader.is_some()) {
            for _ in 0..TURN {
                let has_more;
                (state, has_more) = shared.read(state, id, Duration::ZERO);
                if !has_more {
                    break;
                }
            }
            shared.step_down(&mut state, Some(id));
        }
        state
    }

    /// Ends each line once all is written. Closing it outright could reset it, and destroy what the peer has not read.
    fn hush(&mut self, state: &mut State) {
        self.listener = None;
        self.newcomers.clear();
        for line in state.lines.values_mut().filter(|line| !line.mute && !line.backlog && line.writer.is_some()) {
            line.mute = true;
            let _ = line.socket.shutdown(Shutdown::Write);
        }
    }

    /// Begins the tries that are due, and returns when the next is.
    fn dial(&mut self, state: &mut State, now_ns: u64) -> u64 {
        let mut next_ns = u64::MAX;
        for (place, dial) in state.dials.iter_mut().enumerate() {
            let lines = state.lines.values().map(|line| line.dial);
            if state.closing || lines.chain(self.newcomers.iter().map(|it| it.dial)).any(|it| it == Some(place)) {
                continue;
            }
            dial.warn_if_due(&mut state.node.effects, now_ns);
            let addresses = if dial.due_ns <= now_ns { dial.begin(&self.shared, place, now_ns) } else { Vec::new() };
            let several = addresses.len() > 1;
            for address in addresses {
                match dial::connect(address) {
                    Ok(socket) => self.newcomers.push(Newcomer::new(socket, dial.text.clone(), Some(place), now_ns)),
                    Err(_) if several && dial.trouble.is_some() => {}
                    Err(error) => dial.failed(&error.into(), &mut state.node.effects, now_ns),
                }
            }
            next_ns = next_ns.min(dial.due_ns);
        }
        next_ns
    }

    /// Lists the lines to poll, and returns when to look again at the latest.
    fn watch(&mut self, state: &mut State, now_ns: u64) -> u64 {
        let deadlines = self.newcomers.iter().map(|it| it.opened_ns + HANDSHAKE_NS).chain(state.node.deadline_ns());
        let mut until_ns = deadlines.fold(if state.node.effects.eager.is_empty() { self.tick_ns } else { 0 }, u64::min);
        for (&id, line) in &mut state.lines {
            let mut wanted = if line.backlog { PollFlags::OUT } else { PollFlags::empty() };
            if line.leased_until_ns > now_ns {
                until_ns = until_ns.min(line.leased_until_ns);
            } else if line.reader.is_some() {
                wanted |= PollFlags::IN;
            } else if now_ns < line.served_ns + BUSY_NS {
                until_ns = until_ns.min(now_ns + GLANCE_NS);
            } else {
                line.recall = true;
            }
            if !wanted.is_empty() {
                self.watches.push(Watch(id, line.socket.clone(), wanted));
            }
        }
        until_ns
    }

    /// Polls, notes what is ready, and says whether the listener is.
    fn sleep(&mut self, timeout: Duration) -> bool {
        let mut sockets = vec![PollFd::new(&self.woken, PollFlags::IN)];
        sockets.extend(self.watches.iter().map(|Watch(_, socket, wanted)| PollFd::new(socket, *wanted)));
        let wanted = |newcomer: &Newcomer| if newcomer.greeting.is_some() { PollFlags::IN } else { PollFlags::OUT };
        sockets.extend(self.newcomers.iter().map(|newcomer| PollFd::new(&newcomer.socket, wanted(newcomer))));
        sockets.extend(self.listener.iter().filter(|_| !self.resting).map(|it| PollFd::new(it, PollFlags::IN)));
        poll(&mut sockets, timeout);
        let mut found = sockets.iter().map(PollFd::revents).collect::<Vec<_>>().into_iter();
        let mut next = || found.next().unwrap_or(PollFlags::empty());
        if !next().is_empty() {
            let _ = self.woken.read(&mut [0; 256]);
        }
        self.watches.iter_mut().for_each(|watch| watch.2 = next());
        self.newcomers.iter_mut().for_each(|newcomer| newcomer.ready = !next().is_empty());
        !next().is_empty()
    }

    fn accept(&mut self) {
        for _ in 0..TURN {
            let (socket, address) = match self.listener.as_ref().map(TcpListener::accept) {
                Some(Ok(accepted)) => accepted,
                Some(Err(error)) => return self.resting = !is_transient(&error),
                None => return,
            };
            let accepted = |newcomer: &Newcomer| newcomer.dial.is_none();
            if self.newcomers.iter().filter(|it| accepted(it)).count() >= MAX_GREETINGS
                && let Some(oldest) = self.newcomers.iter().position(accepted)
            {
                let oldest = self.newcomers.remove(oldest);
                self.turn_away(&oldest, &Fault::Crowd);
            }
            let newcomer = Newcomer::new(socket, address.to_string(), None, self.shared.now_ns());
            self.newcomers.push(Newcomer { ready: true, ..newcomer });
        }
    }

    fn greet(&mut self) {
        let mut place = 0;
        while let Some(newcomer) = self.newcomers.get_mut(place) {
            match newcomer.advance(self.key.as_ref(), self.shared.now_ns()) {
                Ok(false) => place += 1,
                greeted => {
                    let mut newcomer = self.newcomers.remove(place);
                    if let Err(fault) = greeted.and_then(|_| self.admit(&mut newcomer)) {
                        self.turn_away(&newcomer, &fault);
                    }
                }
            }
        }
    }

    fn admit(&self, newcomer: &mut Newcomer) -> Result<(), Fault> {
        let cipher = newcomer.greeting.take().map_or(Ok(None), Greeting::finish)?.map(Arc::new);
        let (socket, dial) = (Arc::new(newcomer.socket.try_clone()?), newcomer.dial);
        let mut state = self.shared.lock();
        let alike = state.lines.values().filter(|line| line.dial == dial).count();
        match dial {
            None if alike >= self.max_peers => return Err(Fault::Crowd),
            // Another of the name's addresses was quicker.
            Some(_) if alike > 0 => return Ok(()),
            _ => {}
        }
        state.refusals.forget(&newcomer.address);
        let id = state.node.open(newcomer.address.clone(), dial.is_some(), newcomer.opened_ns);
        state.lines.insert(id, Line::new(socket, dial, id, cipher));
        Ok(())
    }

    fn turn_away(&self, newcomer: &Newcomer, fault: &Fault) {
        let (state, now_ns) = (&mut *self.shared.lock(), self.shared.now_ns());
        let effects = &mut state.node.effects;
        fault.count(&mut effects.counters);
        let others = state.lines.values().map(|line| line.dial).chain(self.newcomers.iter().map(|other| other.dial));
        match newcomer.dial {
            Some(place) if others.into_iter().any(|other| other == Some(place)) => {}
            Some(place) => state.dials[place].failed(fault, effects, now_ns),
            None if matches!(fault, Fault::Closed(_)) || !state.refusals.add(&newcomer.address, fault) => {}
            None => effects.log(Level::Warn, now_ns, format_args!("dropped {}: {fault}", newcomer.address)),
        }
    }
}
