//! One round of faults. Each kind of peer goes through its own, in a seeded order, at the same time as the others.
//!
//! A fault is given how long it should last, and returns once the firmware is over it.

mod broker;
mod console;
mod link;
mod machine;
mod settings;

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    io::Write,
    net::TcpStream,
    panic,
    sync::atomic::Ordering::Relaxed,
    thread,
    time::Duration,
};

use anyhow::{Context, Result};

pub(super) use self::broker::Broker;
use super::{http::connect, rig::Rig};

/// One fault in so many outlasts the firmware's patience.
const LONG_ONE_IN: u64 = 16;

struct Fault {
    name: &'static str,
    inflict: fn(&Rig<'_>, Duration) -> Result<()>,
    /// What it lasts when it is long.
    longest_s: u64,
}

const PEERS: [&[Fault]; 5] = [broker::FAULTS, console::FAULTS, link::FAULTS, machine::FAULTS, settings::FAULTS];

/// The same in every run.
fn roll(seed: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    seed.hash(&mut hasher);
    hasher.finish()
}

pub(super) fn inflict(rig: &Rig<'_>, round: usize, quick: bool) -> Result<()> {
    let go_through = |faults: &[Fault]| {
        let mut faults: Vec<_> = faults.iter().map(|fault| (roll((round, fault.name)), fault)).collect();
        faults.sort_by_key(|&(chance, _)| chance);
        faults.into_iter().try_for_each(|(chance, fault)| {
            let time = match quick {
                true => Duration::from_millis(100 + chance % 400),
                false if roll(chance).is_multiple_of(LONG_ONE_IN) => Duration::from_secs(fault.longest_s),
                false => Duration::from_millis(100 + chance % 2000),
            };
            rig.faults.fetch_add(1, Relaxed);
            (fault.inflict)(rig, time).with_context(|| format!("{}, for {time:?}", fault.name))
        })
    };
    thread::scope(|scope| {
        let peers = PEERS.map(|faults| scope.spawn(move || go_through(faults)));
        peers.into_iter().try_for_each(|peer| peer.join().unwrap_or_else(|cause| panic::resume_unwind(cause)))
    })
}

/// Connections that have sent nothing, the start of a request, a little noise and much of it.
fn babble(address: &str, seed: Duration) -> Result<Vec<TcpStream>> {
    let noise = |words: u32| (0..words).flat_map(|word| roll((seed, word)).to_le_bytes()).collect();
    let open = |bytes: Vec<u8>| {
        // The firmware may hang up before the end.
        connect(address).inspect(|mut socket| drop(socket.write_all(&bytes)))
    };
    [Vec::new(), b"GET /api/stats HT".into(), noise(3), noise(4000)].into_iter().map(open).collect()
}
