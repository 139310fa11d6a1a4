//! Configs of several nodes: whether their boxes will find each other, and what a change of their links excuses.

use std::net::IpAddr;

use lenslet_core::{Blueprint, Crossing, Kind, Plan, Setting};
use lenslet_keeper::protocol::Content;

use super::wish::Wish;

pub(crate) const NODES: &str = "nodes";

/// The streams between the nodes of `wish`.
pub(super) fn crossings(wish: &Wish) -> Vec<Crossing> {
    let mut graph = wish.blueprint.clone();
    graph.nodes.retain(|node| node.operator != NODES);
    let cores = graph.nodes.iter().filter_map(|node| node.core).max().unwrap_or(0) + 1;
    let plan = wish.node.as_ref().and_then(|node| Plan::for_home(graph, cores, node).ok());
    plan.map_or(Vec::new(), |plan| plan.crossings())
}

/// Such a node waits at its start to hear of another's.
pub(super) fn has_no_source(wish: &Wish) -> bool {
    !wish.blueprint.nodes.iter().any(|node| node.home == wish.node && node.function().kind == Kind::Source)
}

/// Stands for what both ends of a link must agree on. While it differs between two boxes, their link may be down.
pub(super) fn wiring(wish: &Wish, configured: &Blueprint) -> String {
    let Some(here) = &wish.node else { return String::new() };
    let key_file = text(configured, here, "key_file");
    let key = wish.files.0.get(key_file.trim_start_matches('/')).map_or(key_file, |key| Content::of(key).sha256);
    let describe = |Crossing { name, from, to, payload, shape, .. }: &Crossing| {
        format!("{name} {} {shape:?} {:?}\n", payload.name, [from, to].map(|node| text(configured, node, "address")))
    };
    Content::of((key + &crossings(wish).iter().map(describe).collect::<String>()).as_bytes()).sha256
}

/// Why the box of `wish` could not link with its neighbours, with the remedy.
pub(super) fn check(wish: &Wish) -> Result<(), String> {
    let (Some(here), configured) = (&wish.node, wish.configured(&wish.wanted(&Default::default()))?) else {
        return Ok(());
    };
    let is_secure = !text(&configured, here, "key_file").is_empty()
        || configured.get(NODES, &format!("{here}.insecure")).is_ok_and(|insecure| insecure == true.into());
    for Crossing { from, to, .. } in crossings(wish).iter().filter(|link| [&link.from, &link.to].contains(&here)) {
        let addressed = [from, to].map(|node| (node, text(&configured, node, "address")));
        if addressed.iter().all(|(_, address)| address.is_empty()) {
            return Err(format!(
                "neither `{from}` nor `{to}` has an address to dial; give one of their boxes an `address`"
            ));
        }
        for (node, address) in addressed.iter().filter(|(_, address)| !address.is_empty()) {
            if is_loopback(address) && !wish.settings.0.contains_key(&format!("{NODES}.{node}.address")) {
                return Err(format!(
                    "the config puts `{node}` on loopback, where no other box can reach it; give its box an `address`"
                ));
            }
            if !is_loopback(address) && !is_secure {
                return Err(format!(
                    "`{here}` has no key for its links; run `lenslet keygen site.key`, and add `nodes.key_file = \"site.key\"` to the settings"
                ));
            }
        }
    }
    Ok(())
}

fn text(blueprint: &Blueprint, node: &str, key: &str) -> String {
    match blueprint.get(NODES, &format!("{node}.{key}")) {
        Ok(Setting::Text(text)) => text,
        _ => String::new(),
    }
}

fn is_loopback(address: &str) -> bool {
    let hosts = [address, address.rsplit_once(':').map_or(address, |(host, _)| host)];
    let is_own = |host: &&str| {
        *host == "localhost" || host.trim_matches(['[', ']']).parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
    };
    address.parse::<u16>().is_ok() || hosts.iter().any(is_own)
}
