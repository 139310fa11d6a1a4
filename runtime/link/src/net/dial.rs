//! An address that is dialled again whenever it has no connection.

use std::{
    io,
    net::{SocketAddr, TcpStream},
    sync::Arc,
    thread,
};

use rustix::{
    io::Errno,
    net::{self, AddressFamily, SocketType},
};

use super::{Address, Shared};
use crate::{
    counters::Fault,
    limits::{BACK_OFF_NS, MS},
    protocol::Effects,
};

/// A name's addresses are tried all at once, so that a dead one delays nothing.
const MAX_ADDRESSES: usize = 4;
/// Nodes that start or end together are without each other for less than this, which is worth no warning.
const QUIET_NS: u64 = 5000 * MS;

pub(crate) struct Dial {
    pub(crate) text: String,
    address: Address,
    /// The last answer is used while a new one is awaited: a resolver can hang for longer than an outage.
    resolved: Vec<SocketAddr>,
    resolving: bool,
    pub(super) due_ns: u64,
    back_off_ns: u64,
    /// Why the last try failed.
    pub(crate) trouble: Option<String>,
    failing_since_ns: u64,
    /// When the trouble is to be logged, unless it has been.
    warning_ns: Option<u64>,
}

impl Dial {
    pub(crate) fn new(text: &str, address: Address) -> Self {
        let (resolved, back_off_ns) = (address.literal().into_iter().collect(), BACK_OFF_NS[0]);
        Self {
            text: text.into(),
            address,
            resolved,
            resolving: false,
            due_ns: 0,
            back_off_ns,
            trouble: None,
            failing_since_ns: 0,
            warning_ns: None,
        }
    }

    /// Begins a try, and returns where to connect. This is `shared`'s dial number `place`.
    pub(super) fn begin(&mut self, shared: &Arc<Shared>, place: usize, now_ns: u64) -> Vec<SocketAddr> {
        // A try that comes long after the last one follows a connection that held.
        if now_ns.saturating_sub(self.due_ns) > 2 * BACK_OFF_NS[1] {
            self.back_off_ns = BACK_OFF_NS[0];
        }
        self.due_ns = now_ns + self.back_off_ns;
        self.back_off_ns = (2 * self.back_off_ns).min(BACK_OFF_NS[1]);
        if self.address.literal().is_none() && !self.resolving {
            let (shared, address) = (shared.clone(), self.address.clone());
            let resolve = move || {
                let answer = address.resolve();
                let state = &mut *shared.lock();
                state.dials[place].resolved(answer, &mut state.node.effects, shared.now_ns());
                shared.wake();
            };
            self.resolving = thread::Builder::new().name("link-resolver".into()).spawn(resolve).is_ok();
        }
        self.resolved.clone()
    }

    fn resolved(&mut self, answer: io::Result<Vec<SocketAddr>>, effects: &mut Effects, now_ns: u64) {
        self.resolving = false;
        match answer {
            Ok(mut addresses) => {
                addresses.truncate(MAX_ADDRESSES);
                if self.resolved.is_empty() && !addresses.is_empty() {
                    self.due_ns = now_ns;
                }
                self.resolved = addresses;
            }
            Err(error) if self.resolved.is_empty() => self.failed(&error.into(), effects, now_ns),
            Err(_) => {}
        }
    }

    /// Says so once for each new reason: at once if the peer is wrong, and after a while if it is only absent.
    pub(super) fn failed(&mut self, fault: &Fault, effects: &mut Effects, now_ns: u64) {
        let why = Some(fault.to_string());
        if self.trouble.is_none() {
            self.failing_since_ns = now_ns;
        }
        if self.trouble != why {
            let quiet_ns = if matches!(fault, Fault::Closed(_)) { QUIET_NS } else { 0 };
            (self.trouble, self.warning_ns) = (why, Some(self.failing_since_ns + quiet_ns));
        }
        self.warn_if_due(effects, now_ns);
    }

    pub(super) fn warn_if_due(&mut self, effects: &mut Effects, now_ns: u64) {
        if let Some(why) = &self.trouble
            && self.warning_ns.take_if(|due_ns| *due_ns <= now_ns).is_some()
        {
            effects.log(log::Level::Warn, now_ns, format_args!("cannot reach {} yet: {why}", self.text));
        }
    }
}

/// A socket that becomes writable once it has connected or failed.
pub(super) fn connect(address: SocketAddr) -> io::Result<TcpStream> {
    let family = if address.is_ipv4() { AddressFamily::INET } else { AddressFamily::INET6 };
    let socket = TcpStream::from(net::socket(family, SocketType::STREAM, None)?);
    rustix::io::fcntl_setfd(&socket, rustix::io::FdFlags::CLOEXEC)?;
    socket.set_nonblocking(true)?;
    match net::connect(&socket, &address) {
        Ok(()) | Err(Errno::INPROGRESS | Errno::INTR) => Ok(socket),
        Err(error) => Err(error.into()),
    }
}

#[test]
fn an_absent_peer_is_warned_of_once_it_stays_away_and_a_wrong_one_at_once() {
    let (mut dial, mut effects) = (Dial::new("7411", Address::parse("7411").unwrap()), Effects::default());
    let mut warning_after = |fault: Fault, now_ns| {
        dial.failed(&fault, &mut effects, now_ns);
        dial.warning_ns
    };
    assert_eq!([1, QUIET_NS].map(|now_ns| warning_after(Fault::closed(), now_ns)), [Some(1 + QUIET_NS); 2]);
    assert_eq!([1, 2].map(|late_ns| warning_after(Fault::closed(), QUIET_NS + late_ns)), [None; 2]);
    dial.trouble = None;
    dial.failed(&Fault::Foreign, &mut effects, 2 * QUIET_NS);
    assert_eq!((dial.warning_ns, dial.trouble.is_some()), (None, true));
}
