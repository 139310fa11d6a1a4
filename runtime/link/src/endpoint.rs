//! A node's end of all its connections.

use std::{
    io::{self, ErrorKind},
    net::{SocketAddr, TcpListener},
    os::unix::net::UnixStream,
    sync::Arc,
    thread::{self, JoinHandle},
    time::Duration,
};

use lenslet_core::Error;
use rustix::time::{ClockId, clock_gettime};

use crate::{
    Counters, Key, Offer, OfferOptions, Peer, SideMessage, TakeOptions, Taker, Whom,
    key::random,
    limits::MAX_MESSAGE_BYTES,
    net::{Address, Dial, IoThread, Shared, Step},
    protocol::{Bell, Node},
    stream::check_name,
};

/// Nanoseconds that pass at the real rate and never go back. Capture times are on this clock.
pub type Clock = Arc<dyn Fn() -> u64 + Send + Sync>;

/// Who may connect.
#[derive(Clone, Debug, Default)]
pub enum Security {
    /// Only this machine: any other address is an error.
    #[default]
    Loopback,
    /// Whoever has this key. Everything is encrypted, on loopback too.
    Key(Key),
    /// Anybody, in the clear.
    Insecure,
}

/// How an [`Endpoint`] starts. An address is `HOST:PORT`, `HOST`, or a `PORT` on loopback.
#[derive(Clone)]
pub struct Config {
    /// This node's name.
    pub node: String,
    /// Where to listen, if anywhere. Port 0 picks a free one.
    pub listen: Option<String>,
    /// Addresses to stay connected to.
    pub dial: Vec<String>,
    /// Who may connect.
    pub security: Security,
    /// The most connections that the listener holds.
    pub max_peers: usize,
    /// The clock that peers estimate their offset from.
    pub clock: Clock,
}

impl Config {
    /// A node that neither listens nor dials, with room for 128 peers, on the OS's monotonic clock.
    pub fn new(node: impl Into<String>) -> Self {
        let clock = Arc::new(|| {
            let now = clock_gettime(ClockId::Monotonic);
            now.tv_sec as u64 * 1_000_000_000 + now.tv_nsec as u64
        });
        Self { node: node.into(), listen: None, dial: Vec::new(), security: Security::Loopback, max_peers: 128, clock }
    }
}

/// A node's end of all its connections. A firmware has one, which its threads share.
///
/// Dropping it closes them, after up to half a second for the last bytes to be read. Its offers and takers then fail
/// where they would wait.
pub struct Endpoint {
    shared: Arc<Shared>,
    address: Option<SocketAddr>,
    loopback_only: bool,
    thread: Option<JoinHandle<()>>,
}

impl Endpoint {
    /// Binds the listener and starts the I/O thread. No peer need be there yet.
    pub fn start(config: Config) -> Result<Self, Error> {
        let Config { node, listen, dial, security, max_peers, clock } = config;
        check_name("node", &node)?;
        let loopback_only = matches!(security, Security::Loopback);
        let listener = listen.map(|text| bind(&text, loopback_only)).transpose()?;
        let address = listener.as_ref().and_then(|listener| listener.local_addr().ok());
        let cannot = |error: io::Error| Error::failed(format_args!("cannot start the link: {error}"));
        let (waker, woken) = UnixStream::pair().map_err(cannot)?;
        waker.set_nonblocking(true).and(woken.set_nonblocking(true)).map_err(cannot)?;
        let node = Node::new(node, u64::from_le_bytes(random()?), max_peers);
        let shared = Arc::new(Shared::new(node, clock, waker));
        let mut endpoint = Self { shared: shared.clone(), address, loopback_only, thread: None };
        dial.iter().try_for_each(|address| endpoint.dial(address))?;
        let key = if let Security::Key(key) = security { Some(key) } else { None };
        let io = IoThread::new(shared, woken, listener, key, max_peers);
        endpoint.thread = Some(thread::Builder::new().name("link".into()).spawn(|| io.run()).map_err(cannot)?);
        Ok(endpoint)
    }

    /// Where it listens.
    pub fn address(&self) -> Option<SocketAddr> {
        self.address
    }

    /// Stays connected to one more address, unless it already does.
    pub fn dial(&self, address: &str) -> Result<(), Error> {
        let parsed = permitted(address, "dialling", self.loopback_only)?;
        let dials = &mut self.shared.lock().dials;
        if dials.iter().all(|dial| dial.text != address) {
            dials.push(Dial::new(address, parsed));
            self.shared.wake();
        }
        Ok(())
    }

    fn reach(&self, whom: &Whom) -> Result<(), Error> {
        match whom {
            Whom::Any => Ok(()),
            Whom::Node(name) => check_name("node", name),
            Whom::Address(address) => self.dial(address),
        }
    }

    /// Offers a stream to every peer, until the [`Offer`] is dropped.
    pub fn offer(&self, name: &str, options: OfferOptions) -> Result<Offer, Error> {
        Offer::new(&self.shared, name, true, options)
    }

    /// Takes a stream whenever a fitting peer offers it, until the [`Taker`] is dropped.
    pub fn take(&self, name: &str, options: TakeOptions) -> Result<Taker, Error> {
        self.reach(&options.from)?;
        Taker::new(&self.shared, name, options)
    }

    /// The connected peers, by name.
    pub fn peers(&self) -> Vec<Peer> {
        self.shared.lock().node.peers(&Whom::Any)
    }

    /// Waits for a peer and its list of streams. The error says why there is none, such as a wrong key.
    pub fn peer(&self, whom: &Whom, timeout: Duration) -> Result<Peer, Error> {
        self.reach(whom)?;
        let peer = self.shared.wait(Bell::PEERS, timeout, |node, _| Step::of(node.peers(whom).pop(), None))?;
        peer.ok_or_else(|| Error::failed(self.shared.lock().absence(whom)))
    }

    /// Queues a side message for a node, which need not be connected yet. It arrives once and in order, across
    /// reconnections; if the node restarts, those that it was not known to have read go to the new start.
    ///
    /// False if that node still had [`MAX_UNREAD_MESSAGES`](crate::limits::MAX_UNREAD_MESSAGES) unread after `timeout`.
    pub fn send_message(&self, to: &str, bytes: &[u8], timeout: Duration) -> Result<bool, Error> {
        check_name("node", to)?;
        check_message(bytes)?;
        let send = |node: &mut Node, _| Step::of(node.send_message(Some(to), bytes).then_some(()), None);
        Ok(self.shared.wait(Bell::MAIL, timeout, send)?.is_some())
    }

    /// Queues a side message for every node met so far, without waiting. One with no room misses it, which is counted.
    pub fn broadcast(&self, bytes: &[u8]) -> Result<(), Error> {
        check_message(bytes)?;
        self.shared.act(|node, _| node.send_message(None, bytes));
        Ok(())
    }

    /// The next side message from any peer, or `None` after `timeout`.
    pub fn receive_message(&self, timeout: Duration) -> Option<SideMessage> {
        self.shared.wait(Bell::MAIL, timeout, |node, _| Step::of(node.receive_message(), None)).ok()?
    }

    /// Totals since it started.
    pub fn counters(&self) -> Counters {
        self.shared.lock().node.effects.counters
    }
}

impl Drop for Endpoint {
    fn drop(&mut self) {
        let mut state = self.shared.lock();
        (state.closing, state.node.effects.rung) = (true, u32::MAX);
        self.shared.ring(&mut state);
        drop(state);
        self.shared.wake();
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

fn permitted(text: &str, doing: &str, loopback_only: bool) -> Result<Address, Error> {
    let address = Address::parse(text)?;
    if loopback_only && !address.is_loopback() {
        let remedy = "give each node the same key file from `lenslet keygen`, or set `insecure = true`";
        return Err(Error::input(format_args!("{doing} {text} goes beyond this machine and needs a key: {remedy}")));
    }
    Ok(address)
}

fn bind(text: &str, loopback_only: bool) -> Result<TcpListener, Error> {
    let addresses = permitted(text, "listening on", loopback_only)?.resolve();
    let listener = addresses.and_then(|addresses| TcpListener::bind(addresses.as_slice()));
    listener.and_then(|listener| listener.set_nonblocking(true).map(|()| listener)).map_err(|error| {
        let remedy = match error.kind() {
            ErrorKind::AddrInUse => "stop what listens there, or choose another port",
            ErrorKind::PermissionDenied => "choose a port above 1023",
            _ => "name one of this machine's addresses",
        };
        Error::input(format_args!("cannot listen on {text}: {error}; {remedy}"))
    })
}

fn check_message(bytes: &[u8]) -> Result<(), Error> {
    match bytes.len() {
        ..=MAX_MESSAGE_BYTES => Ok(()),
        size => Err(Error::failed(format_args!("a side message holds {MAX_MESSAGE_BYTES} bytes, not {size}"))),
    }
}
