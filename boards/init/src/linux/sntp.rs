//! Asking a time server, as in RFC 4330. Debian's busybox has no client.

use std::{
    hash::{BuildHasher, RandomState},
    net::{SocketAddr, UdpSocket},
    time::{Duration, Instant, SystemTime, UNIX_EPOCH},
};

use anyhow::{Result, ensure};

pub(super) const PORT: u16 = 123;
const PATIENCE: Duration = Duration::from_secs(3);
const PACKET_BYTES: usize = 48;
/// From 1900 to 1970.
const EPOCH_S: f64 = 2_208_988_800.0;
/// The count of seconds starts again after this many, first in 2036.
const ERA_S: f64 = 4_294_967_296.0;

/// How many seconds this clock is behind that of `server`. An answer from before `earliest` is refused.
pub(super) fn ask(server: SocketAddr, earliest: SystemTime) -> Result<f64> {
    let socket = UdpSocket::bind(if server.is_ipv4() { "0.0.0.0:0" } else { "[::]:0" })?;
    socket.connect(server)?;
    socket.set_read_timeout(Some(PATIENCE))?;
    // Version 4, from a client. The server echoes the last field, which ties its answer to this question.
    let (mut packet, nonce) = ([0; PACKET_BYTES], RandomState::new().hash_one(()).to_be_bytes());
    packet[0] = 4 << 3 | 3;
    packet[40..].copy_from_slice(&nonce);
    let (sent_s, began) = (seconds(SystemTime::now()), Instant::now());
    socket.send(&packet)?;
    let bytes = socket.recv(&mut packet)?;
    error_s(&packet[..bytes], nonce, [sent_s, sent_s + began.elapsed().as_secs_f64()], earliest)
}

/// What [`ask`] makes of an answer, and of the times at which it sent its question and received that.
pub(super) fn error_s(
    packet: &[u8],
    nonce: [u8; 8],
    [sent_s, received_s]: [f64; 2],
    earliest: SystemTime,
) -> Result<f64> {
    let is_answer = packet.len() == PACKET_BYTES && packet[0] & 7 == 4 && packet[24..32] == nonce;
    ensure!(is_answer, "that is no answer to this question");
    let (leap, stratum) = (packet[0] >> 6, packet[1]);
    ensure!(leap != 3 && (1..16).contains(&stratum), "the server does not know the time");
    // A day's grace, for a build on a machine whose clock was ahead.
    let earliest_s = seconds(earliest) - 86_400.0;
    let [arrived_s, left_s] = [4, 5].map(|field| {
        let since_1900_s = u64::from_be_bytes(packet.as_chunks().0[field]) as f64 / ERA_S;
        (since_1900_s - EPOCH_S - earliest_s).rem_euclid(ERA_S) + earliest_s
    });
    ensure!(arrived_s.max(left_s) < earliest_s + ERA_S / 2.0, "the server's time is from before the image was built");
    Ok((arrived_s - sent_s + left_s - received_s) / 2.0)
}

fn seconds(time: SystemTime) -> f64 {
    time.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64()
}

#[cfg(test)]
mod tests {
    use std::thread;

    use super::*;

    const YEAR_S: f64 = 365.0 * 86_400.0;

    /// Asks a server on loopback that is `ahead_s` ahead, and whose answer `spoil` changes.
    fn ask_one(ahead_s: f64, spoil: fn(&mut [u8; PACKET_BYTES])) -> Result<f64> {
        let server = UdpSocket::bind("127.0.0.1:0").unwrap();
        let address = server.local_addr().unwrap();
        thread::spawn(move || {
            let mut packet = [0; PACKET_BYTES];
            let (_, client) = server.recv_from(&mut packet).unwrap();
            let stamp = (((seconds(SystemTime::now()) + ahead_s + EPOCH_S) % ERA_S * ERA_S) as u64).to_be_bytes();
            packet.copy_within(40.., 24);
            packet[32..].copy_from_slice(&[stamp, stamp].concat());
            (packet[0], packet[1]) = (4 << 3 | 4, 2);
            spoil(&mut packet);
            server.send_to(&packet, client).unwrap();
        });
        ask(address, SystemTime::now())
    }

    #[test]
    fn the_error_is_found_in_this_era_and_the_next() {
        for ahead_s in [-3600.0, 100.0, 30.0 * YEAR_S] {
            assert!((ask_one(ahead_s, |_| {}).unwrap() - ahead_s).abs() < PATIENCE.as_secs_f64());
        }
    }

    #[test]
    fn an_unsound_answer_is_refused() {
        let spoilers: [fn(&mut [u8; PACKET_BYTES]); 4] =
            [|packet| packet[0] |= 0xc0, |packet| packet[0] ^= 7, |packet| packet[1] = 0, |packet| packet[24] ^= 1];
        assert!(spoilers.into_iter().all(|spoil| ask_one(0.0, spoil).is_err()));
        assert!(ask_one(-YEAR_S, |_| {}).is_err());
    }
}
