//! What bounds the console's memory and time. `docs/http.md` states the same.

use std::time::Duration;

pub(crate) const CLIENTS: usize = 96;
/// So that one machine cannot shut the others out. Tunnels all come from loopback, which has no such limit.
pub(crate) const CLIENTS_PER_ADDRESS: usize = 48;
/// The rest are kept for loopback.
pub(crate) const REMOTE_CLIENTS: usize = 72;
/// Of MJPEG. It leaves connections for the API.
pub(crate) const VIEWERS: usize = 32;

pub(crate) const HEAD_BYTES: usize = 16 << 10;
pub(crate) const HEADERS: usize = 64;
pub(crate) const BODY_BYTES: usize = 256 << 10;
/// For a whole request to arrive, on a new connection or after the last answer.
pub(crate) const REQUEST_TIME: Duration = Duration::from_secs(10);
/// For a client to take each part of an answer.
pub(crate) const WRITE_TIME: Duration = Duration::from_secs(10);
pub(crate) const PART_BYTES: usize = 16 << 10;
/// In the kernel, for each viewer. More would only be delay.
pub(crate) const VIEWER_BUFFER_BYTES: usize = 64 << 10;

/// For a stream's next tuple.
pub(crate) const PROBE_TIME: Duration = Duration::from_secs(2);
/// How many pictures can be waited for and encoded at once.
pub(crate) const STUDIOS: usize = 4;
pub(crate) const JSON_BYTES: usize = 256 << 10;
/// A probe's memory is given back once it has not been used for this long.
pub(crate) const IDLE_TIME: Duration = Duration::from_secs(30);
pub(crate) const CLIPS_PER_PAGE: usize = 100;
