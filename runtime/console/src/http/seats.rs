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
        let (mut taken, is_local) = (lock(&self.0), peer.to_canonical().is_loopback());
        let has_room = is_local || taken.iter().filter(|&&other| other == peer).count() < limits::CLIENTS_PER_ADDRESS;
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
        let (theirs, ours) = (all(remote), all(local));
        assert_eq!((theirs.len(), ours.len()), (limits::CLIENTS_PER_ADDRESS, limits::CLIENTS - theirs.len()));
        drop((theirs, ours));
        assert_eq!(all(local).len(), limits::CLIENTS);
    }
}
