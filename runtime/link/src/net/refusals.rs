//! The callers that were turned away. One that keeps calling comes from a new port each time, and is news only once.

use std::collections::VecDeque;

use crate::counters::Fault;

const REMEMBERED: usize = 16;

/// Each host with its reason, the latest last.
#[derive(Default)]
pub(super) struct Refusals(VecDeque<(String, String)>);

impl Refusals {
    /// Returns whether it is news.
    pub(super) fn add(&mut self, address: &str, fault: &Fault) -> bool {
        let refusal = (host(address).into(), fault.to_string());
        let is_news = !self.0.contains(&refusal);
        if is_news {
            self.0.drain(..self.0.len().saturating_sub(REMEMBERED - 1));
            self.0.push_back(refusal);
        }
        is_news
    }

    /// Its host has been let in.
    pub(super) fn forget(&mut self, address: &str) {
        self.0.retain(|(refused, _)| refused != host(address));
    }

    /// A clause about the latest, if there is one.
    pub(super) fn hint(&self) -> String {
        self.0.back().map_or(String::new(), |(host, why)| format!("; a caller from {host} was dropped: {why}"))
    }
}

fn host(address: &str) -> &str {
    address.rsplit_once(':').map_or(address, |(host, _)| host)
}

#[test]
fn a_host_is_news_once_for_each_reason_until_it_is_let_in() {
    let (mut refusals, key) = (Refusals::default(), Fault::Key("its key differs"));
    assert_eq!(["a:1", "b:1", "a:2", "b:2"].map(|address| refusals.add(address, &key)), [true, true, false, false]);
    assert!(refusals.hint().contains("from b was dropped: its key differs") && refusals.add("a:3", &Fault::Slow));
    refusals.forget("a:4");
    assert_eq!(["a:5", "b:3"].map(|address| refusals.add(address, &key)), [true, false]);
    (0..100).for_each(|host| assert!(refusals.add(&format!("{host}:1"), &key)));
    assert_eq!(refusals.0.len(), REMEMBERED);
}
