//! What the nodes tell each other beside their streams. Only the newest notice on a topic matters, so a node that
//! starts late or starts again is simply sent them all.

use std::collections::{BTreeMap, BTreeSet};

use lenslet_core::Error;
use serde::{Deserialize, Serialize};

use super::{
    figures::Figures,
    routes::Routes,
    version::{self, VERSION},
};

/// A new kind goes last, and older nodes pass over it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Notice {
    /// The id of the node's start, and whether `--frames` limits its sources.
    Start { life: u64, has_limit: bool },
    /// Whether this source is live.
    Pace(String, bool),
    /// The bits of each knob of this commander.
    Orders(String, Vec<u32>),
    /// Nothing reads this crossing any more.
    Unwanted(String),
    /// One page of the node's figures.
    Figures(u16, Figures),
}

impl Notice {
    pub(super) fn message(&self, origin: &str) -> Option<Vec<u8>> {
        postcard::to_extend(&(origin, self), vec![VERSION]).ok()
    }

    /// With its origin, unless it is damaged. Only a newer version is an error.
    pub(super) fn read(message: &[u8]) -> Result<Option<(String, Self)>, Error> {
        version::strip(message).map(|rest| postcard::from_bytes(rest).ok())
    }
}

/// The node that posts a notice, the notice's kind, and what it is about.
type Topic = (String, u8, String);

/// Far more than a config has sources, commanders and crossings.
const MAX_NOTICES: usize = 4096;

pub(super) struct Bulletin {
    here: String,
    pub(super) routes: Routes,
    notices: BTreeMap<Topic, Notice>,
    /// What each neighbour has yet to be sent.
    owed: BTreeSet<(String, Topic)>,
    has_heard_newer: bool,
}

impl Bulletin {
    pub(super) fn new(here: &str, routes: Routes) -> Self {
        Self { here: here.into(), routes, notices: BTreeMap::new(), owed: BTreeSet::new(), has_heard_newer: false }
    }

    pub(super) fn post(&mut self, notice: Notice) {
        self.pin(self.here.clone(), notice);
    }

    /// Takes in a message from the neighbour `from`, and returns its notice if that is sound.
    pub(super) fn hear(&mut self, from: &str, message: &[u8]) -> Option<Notice> {
        let heard = Notice::read(message).inspect_err(|error| {
            if !std::mem::replace(&mut self.has_heard_newer, true) {
                log::error!("a notice from `{from}`: {error}");
            }
        });
        let (origin, notice) = heard.ok()??;
        let is_on_route = self.routes.tree(&origin).contains(&(from, &self.here));
        (is_on_route && self.notices.len() < MAX_NOTICES).then(|| {
            self.pin(origin, notice.clone());
            notice
        })
    }

    fn pin(&mut self, origin: String, notice: Notice) {
        let topic = match &notice {
            Notice::Pace(source, _) => (origin, 0, source.clone()),
            Notice::Orders(commander, _) => (origin, 1, commander.clone()),
            Notice::Unwanted(crossing) => (origin, 2, crossing.clone()),
            Notice::Start { .. } => (origin, 4, String::new()),
            Notice::Figures(page, _) => (origin, 3, page.to_string()),
        };
        let hearers = self.routes.tree(&topic.0).into_iter().filter(|&(teller, _)| teller == self.here);
        self.owed.extend(hearers.map(|(_, hearer)| (hearer.into(), topic.clone())));
        self.notices.insert(topic, notice);
    }

    /// The `neighbour` has started: it knows nothing, and of its last start only the commands still hold.
    pub(super) fn greet(&mut self, neighbour: &str) {
        self.notices.retain(|(origin, ..), notice| origin != neighbour || matches!(notice, Notice::Orders(..)));
        let is_for_it = |topic: &&Topic| self.routes.tree(&topic.0).contains(&(&self.here, neighbour));
        self.owed.extend(self.notices.keys().filter(is_for_it).map(|topic| (neighbour.into(), topic.clone())));
    }

    /// Offers `send` each message that is owed, with its neighbour. What it does not take stays owed.
    pub(super) fn deliver(&mut self, mut send: impl FnMut(&str, &[u8]) -> bool) {
        self.owed.retain(|(neighbour, topic)| {
            let message = self.notices.get(topic).and_then(|notice| notice.message(&topic.0));
            message.is_some_and(|message| !send(neighbour, &message))
        });
    }

    pub(super) fn owes(&self, neighbour: &str) -> bool {
        self.owed.iter().any(|(owed, _)| owed == neighbour)
    }

    /// See [`Notice::Start`].
    pub(super) fn start_of(&self, node: &str) -> Option<(u64, bool)> {
        self.notices().find_map(|(origin, notice)| match *notice {
            Notice::Start { life, has_limit } if origin == node => Some((life, has_limit)),
            _ => None,
        })
    }

    pub(super) fn has_ended(&self, node: &str) -> bool {
        self.notices()
            .any(|(origin, notice)| origin == node && matches!(notice, Notice::Figures(_, page) if page.is_final))
    }

    /// Those of the other nodes, each after its node.
    pub(super) fn notices(&self) -> impl Iterator<Item = (&str, &Notice)> {
        let all = self.notices.iter().map(|((origin, ..), notice)| (origin.as_str(), notice));
        all.filter(|&(origin, _)| origin != self.here)
    }
}
