//! Saying each thing once, so that a camera that is away for a month leaves two lines in the log.

use std::fmt::Display;

use log::Level;

/// More different things than one outage gives rise to.
const REMEMBERED: usize = 32;

pub(super) struct Notes {
    input: String,
    said: Vec<String>,
    #[cfg(test)]
    pub(super) log: Vec<String>,
}

impl Notes {
    pub(super) fn new(input: &str) -> Self {
        Self {
            input: label(input).into(),
            said: Vec::new(),
            #[cfg(test)]
            log: Vec::new(),
        }
    }

    pub(super) fn say(&mut self, level: Level, message: impl Display) {
        let message = message.to_string();
        if self.said.contains(&message) {
            return;
        }
        log::log!(level, "{}: {message}", self.input);
        #[cfg(test)]
        self.log.push(message.clone());
        if self.said.len() == REMEMBERED {
            self.said.remove(0);
        }
        self.said.push(message);
    }

    /// From now on everything is news again.
    pub(super) fn forget(&mut self) {
        self.said.clear();
    }
}

/// What stands before the colon of a message about `input`, which may end in one.
pub(super) fn label(input: &str) -> &str {
    input.strip_suffix(':').unwrap_or(input)
}

#[test]
fn no_message_has_two_colons() {
    assert_eq!(["camera:", "camera:name=a"].map(|input| Notes::new(input).input), ["camera", "camera:name=a"]);
}
