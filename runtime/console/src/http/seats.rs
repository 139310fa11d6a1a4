//! Counting clients.

use std::{
    net::IpAddr,
    sync::{Arc, Mutex},
};

use crate::{limits, lock};

#[derive(Clone, Default)]
pub(super) struct Seats(Arc<Mutex<Vec<IpAddr>>>);

/// It is free again once dropped.
pub(super) struct Seat(Seats, IpAddr);

impl Seats {
    pub(super) fn take(&self, peer: IpAddr) -> Option<Seat> {
        let (mut taken, is_remote) = (lock(&self.0), |peer: &&IpAddr| !peer.to_canonical().is_loopback());
        let (own, remote) =
            (taken.iter().filter(|&&other| other == peer).count(), taken.iter().filter(is_remote).count());
        let has_room = !is_remote(&&peer) || own < limits::CLIENTS_PER_ADDRESS && remote < limits::REMOTE_CLIENTS;
        (has_room && taken.len() < limits::CLIENTS).then(|| {
            taken.push(peer);
            Seat(self.clone(), peer)
        })
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        let mut taken = lock(&self.0.0);
        if let Some(index) = taken.iter().position(|&peer| peer == self.1) {
            taken.swap_remove(index);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_machine_cannot_take_every_seat() {
        let (seats, [remote, local]) = (Seats::default(), [[192, 0, 2, 1], [127, 0, 0, 1]].map(IpAddr::from));
        let all = |peer| std::iter::from_fn(|| seats.take(peer)).collect::<Vec<_>>();
        let taken = [remote, IpAddr::from([192, 0, 2, 2]), local].map(all);
        assert_eq!(taken.each_ref().map(Vec::len), [48, 24, 24]);
        drop(taken);
        assert_eq!(all(local).len(), limits::CLIENTS);
    }
}
