//! A stretch of network on loopback, which can fall silent and be cut.

use std::{
    io::{Read, Write},
    net::{Shutdown, TcpListener, TcpStream},
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU32, Ordering::SeqCst},
    },
    thread,
    time::Duration,
};

use anyhow::Result;

#[derive(Default)]
struct State {
    is_held: AtomicBool,
    is_closed: AtomicBool,
    cuts: AtomicU32,
}

pub(super) struct Relay {
    pub(super) port: u16,
    state: Arc<State>,
}

impl Relay {
    /// Passes each connection on to `address`.
    pub(super) fn to(address: String) -> Result<Self> {
        let (listener, state) = (TcpListener::bind("127.0.0.1:0")?, Arc::<State>::default());
        let relay = Self { port: listener.local_addr()?.port(), state: state.clone() };
        thread::spawn(move || {
            for near in listener.incoming().take_while(|_| !state.is_closed.load(SeqCst)).flatten() {
                let cuts = state.cuts.load(SeqCst);
                let Ok(far) = TcpStream::connect(&address) else { continue };
                let (near, far) = (Arc::new(near), Arc::new(far));
                for (from, to) in [(near.clone(), far.clone()), (far, near)] {
                    let state = state.clone();
                    thread::spawn(move || pass(&from, &to, &state, cuts));
                }
            }
        });
        Ok(relay)
    }

    /// Nothing more gets through, either way, and no connection is closed.
    pub(super) fn hold(&self) {
        self.state.is_held.store(true, SeqCst);
    }

    pub(super) fn release(&self) {
        self.state.is_held.store(false, SeqCst);
    }

    /// What was held is lost with its connections. New ones get through.
    pub(super) fn cut(&self) {
        self.state.cuts.fetch_add(1, SeqCst);
        self.release();
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.state.is_closed.store(true, SeqCst);
        self.cut();
        // This wakes the listener.
        drop(TcpStream::connect(("127.0.0.1", self.port)));
    }
}

fn pass(mut from: &TcpStream, mut to: &TcpStream, state: &State, cuts: u32) {
    let mut buffer = [0; 1 << 14];
    drop(to.set_nodelay(true));
    loop {
        let bytes = from.read(&mut buffer).unwrap_or(0);
        while state.is_held.load(SeqCst) {
            thread::sleep(Duration::from_millis(20));
        }
        if bytes == 0 || state.cuts.load(SeqCst) != cuts || to.write_all(&buffer[..bytes]).is_err() {
            return [from, to].iter().for_each(|socket| drop(socket.shutdown(Shutdown::Both)));
        }
    }
}
