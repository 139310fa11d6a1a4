//! How many messages go at once. On a slow link a large batch would hold up the heartbeats until the connection is
//! given up, and would then be sent again for ever.

use std::time::Duration;

/// Twice this is still well within the 30 s that a heartbeat may take.
const QUICK: Duration = Duration::from_secs(7);
const SLOW: Duration = Duration::from_secs(15);

/// Of one connection.
pub(crate) struct Stride(pub(crate) usize);

impl Stride {
    pub(crate) const FIRST: Self = Self(1);

    /// Learns from a batch of so many `messages`, which `took` this long to be confirmed.
    pub(crate) fn adapt(&mut self, messages: usize, took: Duration) {
        if took > SLOW {
            self.0 = (messages / 2).max(1);
        } else if took < QUICK {
            self.0 = self.0.max(2 * messages);
        }
    }
}

#[test]
fn it_grows_as_far_as_the_link_is_quick_and_not_while_idle() {
    let mut stride = Stride::FIRST;
    let mut after_batches = |waiting: usize, each_ms: u64| {
        for _ in 0..20 {
            let messages = stride.0.min(waiting);
            stride.adapt(messages, Duration::from_millis(messages as u64 * each_ms));
        }
        stride.0.min(64)
    };
    assert_eq!(
        [(0, 1), (64, 1), (64, 900), (64, 9000)].map(|(waiting, ms)| after_batches(waiting, ms)),
        [1, 64, 16, 1]
    );
}
