//! Two real nodes, and a model of the connection between them, on a clock of its own.

use std::collections::VecDeque;

use fastrand::Rng;

use crate::{
    counters::Fault,
    limits::{BACK_OFF_NS, HEARTBEAT_NS, MS},
    protocol::{Batch, Decoder, Node, SessionId},
};

pub(super) const STEP_NS: u64 = MS / 2;

/// One end of one connection, and the bytes on their way to it, each piece with when it is due.
struct Socket {
    id: SessionId,
    connection: u64,
    decoder: Decoder,
    incoming: VecDeque<(u64, Vec<u8>)>,
}

pub(super) struct Host {
    pub(super) node: Node,
    sockets: Vec<Socket>,
    /// When the way from here is next free. It queues without limit, like a bloated router.
    free_ns: u64,
}

impl Host {
    fn new(name: &str, start: u64) -> Self {
        Self { node: Node::new(name.into(), start, 4), sockets: Vec::new(), free_ns: 0 }
    }
}

pub(super) struct Network {
    pub(super) hosts: [Host; 2],
    pub(super) rng: Rng,
    pub(super) now_ns: u64,
    pub(super) delay_ns: u64,
    pub(super) bytes_per_s: u64,
    /// Nothing passes until then, and a connection that loses bytes never carries any again.
    pub(super) silent_until_ns: u64,
    /// The only connection that may carry bytes, if `alive`.
    connection: u64,
    alive: bool,
    pub(super) dialler: usize,
    dial_ns: u64,
}

impl Network {
    pub(super) fn new(seed: u64, delay_ns: u64, bytes_per_s: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let (hosts, dialler) = ([Host::new("camera", rng.u64(..)), Host::new("hub", rng.u64(..))], rng.usize(..2));
        let (now_ns, silent_until_ns, dial_ns) = (0, 0, 0);
        Self {
            hosts,
            rng,
            now_ns,
            delay_ns,
            bytes_per_s,
            silent_until_ns,
            connection: 0,
            alive: false,
            dialler,
            dial_ns,
        }
    }

    /// The second host's clock is far ahead, and 50 ppm fast.
    pub(super) fn clock_ns(&self, host: usize) -> u64 {
        self.now_ns + host as u64 * (987_654 * MS + self.now_ns / 20_000)
    }

    /// Breaks the connection, and tells only these hosts.
    pub(super) fn cut(&mut self, told: [bool; 2]) {
        self.alive = false;
        for host in (0..2).filter(|&host| told[host]) {
            let now_ns = self.clock_ns(host);
            let Host { node, sockets, .. } = &mut self.hosts[host];
            sockets.drain(..).for_each(|socket| node.close(socket.id, &Fault::closed(), now_ns));
        }
    }

    /// A power cut: the other host is told nothing.
    pub(super) fn restart(&mut self, host: usize) {
        self.alive = false;
        self.hosts[host] = Host::new(["camera", "hub"][host], self.rng.u64(..));
    }

    pub(super) fn step(&mut self) {
        self.now_ns += STEP_NS;
        if self.hosts[self.dialler].sockets.is_empty() && self.now_ns >= self.dial_ns {
            (self.connection, self.alive, self.dial_ns) = (self.connection + 1, true, self.now_ns + BACK_OFF_NS[1]);
            for host in 0..2 {
                let now_ns = self.clock_ns(host);
                let Host { node, sockets, free_ns } = &mut self.hosts[host];
                let id = node.open("address".into(), host == self.dialler, now_ns);
                let (connection, decoder) = (self.connection, Decoder::new(id));
                sockets.push(Socket { id, connection, decoder, incoming: VecDeque::new() });
                *free_ns = 0;
            }
        }
        for host in 0..2 {
            self.read(host);
            self.write(host);
        }
    }

    fn read(&mut self, host: usize) {
        let now_ns = self.clock_ns(host);
        let Host { node, sockets, .. } = &mut self.hosts[host];
        for Socket { decoder, incoming, .. } in sockets.iter_mut() {
            while let Some((_, bytes)) = incoming.pop_front_if(|(due_ns, _)| *due_ns <= self.now_ns) {
                let placed = decoder.space().len().min(self.rng.usize(..=bytes.len()));
                decoder.space()[..placed].copy_from_slice(&bytes[..placed]);
                match decoder.feed(node, placed, &bytes[placed..], now_ns) {
                    Ok(()) | Err(Fault::Slow) => {}
                    Err(fault) => panic!("a true peer was dropped: {fault}"),
                }
            }
        }
        while let Some((id, fault)) = node.overdue(now_ns) {
            node.close(id, &fault, now_ns);
            sockets.retain(|socket| socket.id != id);
        }
        if self.now_ns.is_multiple_of(HEARTBEAT_NS) {
            node.tick(now_ns);
        }
    }

    /// Only sessions that ask are flushed, so a forgotten request shows as a delay.
    fn write(&mut self, host: usize) {
        let (now_ns, mut batch) = (self.clock_ns(host), Batch::default());
        let [from, to] = self.hosts.get_disjoint_mut([host, 1 - host]).unwrap();
        while let Some(id) = from.node.effects.eager.pop() {
            let current = from.sockets.iter().any(|socket| (socket.id, socket.connection) == (id, self.connection));
            while from.node.transmit(id, &mut batch, now_ns) {
                self.alive &= !current || self.now_ns >= self.silent_until_ns;
                let far = to.sockets.iter_mut().find(|socket| socket.connection == self.connection);
                let Some(far) = far.filter(|_| current && self.alive) else { continue };
                for packet in batch.parts().concat().chunks(self.rng.usize(100..3000)) {
                    from.free_ns = from.free_ns.max(self.now_ns) + packet.len() as u64 * 1000 * MS / self.bytes_per_s;
                    far.incoming.push_back((from.free_ns + self.delay_ns, packet.to_vec()));
                }
            }
        }
    }
}
