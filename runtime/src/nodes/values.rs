//! The values of each node. They are set like those of an operator called `nodes`, whose functions are the nodes.

use lenslet_core::{About, Binding, Blueprint, Error, Function, Ground, Node, Value, Values};
use lenslet_link::{Security, limits::DEFAULT_PORT};

use crate::link::{INSECURE, KEY_FILE, security};

pub(super) const NODES: &str = "nodes";

const ADDRESS: Value<String> =
    Value::text("address", "", "HOST:PORT at which the others reach it; without one, it dials them");
const LISTEN: Value<String> = Value::text("listen", "", "Where it listens, if not at the port of its address");
const JPEG: Value<usize> =
    Value::whole("jpeg", 0, [0, 100], "It sends frames as JPEG of this quality, or with 0 raw").binding(Binding::Start);
const ABOUT: About =
    About::new("", "").values(&[ADDRESS.spec(), LISTEN.spec(), KEY_FILE.spec(), INSECURE.spec(), JPEG.spec()]);

/// The values of nodes of these `names`, at their defaults.
pub(super) fn declare(names: &[&'static str]) -> Blueprint {
    let mut functions = names.iter().map(|name| {
        let mut function = Function::sink::<Ground<u64>>();
        function.about = ABOUT;
        function.about.name = name;
        function
    });
    let mut node = functions.next().map(|first| Node::new(NODES, first, Vec::new()));
    node.iter_mut().for_each(|node| functions.by_ref().for_each(|function| node.add(function)));
    Blueprint { nodes: node.into_iter().collect() }
}

/// What [`declare`] gave, once the site has set it.
pub(super) struct NodeValues(Vec<(&'static str, Values)>);

impl NodeValues {
    pub(super) fn read(blueprint: &Blueprint) -> Self {
        let of = |name: &'static str| {
            let mut values = Values::defaults(&ABOUT);
            for spec in ABOUT.values {
                let setting = blueprint.get(NODES, &format!("{name}.{}", spec.name));
                setting.into_iter().for_each(|setting| drop(values.set(spec.name, setting)));
            }
            (name, values)
        };
        Self(blueprint.alternatives(NODES).into_iter().map(of).collect())
    }

    /// With its place among the nodes.
    fn of(&self, node: &str) -> Result<(usize, &Values), Error> {
        let place = self.0.iter().position(|(name, _)| *name == node);
        place
            .map(|place| (place, &self.0[place].1))
            .ok_or_else(|| Error::input(format!("there is no node `{node}`; list it in `Nodes::new`")))
    }

    pub(super) fn security(&self, node: &str) -> Result<Security, Error> {
        security(self.of(node)?.1)
    }

    pub(super) fn quality(&self, node: &str) -> Option<u8> {
        Some(self.of(node).ok()?.1.get(&JPEG) as u8).filter(|&quality| quality > 0)
    }

    /// Where `here` listens, if any of its `neighbours` dials it, and the addresses that it dials itself. Of two nodes
    /// that both have an address, the earlier dials.
    pub(super) fn addresses(&self, here: &str, neighbours: &[String]) -> Result<(Option<String>, Vec<String>), Error> {
        let (own_place, own) = self.of(here)?;
        let (address, mut listen, mut dial) = (own.get(&ADDRESS), None, Vec::new());
        for neighbour in neighbours {
            let (place, theirs) = self.of(neighbour)?;
            match (address, theirs.get(&ADDRESS)) {
                ("", "") => {
                    let remedy =
                        format!("set `nodes.{neighbour}.address` or `nodes.{here}.address` to HOST:PORT, on both");
                    return Err(Error::input(format!(
                        "neither `{here}` nor `{neighbour}` has an address to dial; {remedy}"
                    )));
                }
                (_, theirs) if address.is_empty() || !theirs.is_empty() && own_place < place => {
                    dial.push(theirs.into())
                }
                _ => {
                    listen = Some(
                        Some(own.get(&LISTEN))
                            .filter(|given| !given.is_empty())
                            .map_or_else(|| listening_for(address), String::from),
                    )
                }
            }
        }
        Ok((listen, dial))
    }
}

/// Others may know a box by a name or an address that is not its own, so only the port is kept, unless on loopback.
fn listening_for(address: &str) -> String {
    let split = address.rsplit_once(':').and_then(|(host, port)| Some((host, port.parse::<u16>().ok()?)));
    let (host, port) =
        split.filter(|(host, _)| !host.contains(':') || host.starts_with('[')).unwrap_or((address, DEFAULT_PORT));
    match host.trim_matches(['[', ']']).parse::<std::net::IpAddr>() {
        Ok(ip) if ip.is_loopback() => address.into(),
        Ok(ip) if ip.is_ipv6() => format!("[::]:{port}"),
        _ if host == "localhost" || address.parse::<u16>().is_ok() => address.into(),
        _ => format!("0.0.0.0:{port}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_address_beyond_loopback_opens_a_port_to_the_network() {
        ["7500", "127.0.0.1:7500", "localhost", "[::1]:7500"]
            .into_iter()
            .for_each(|own| assert_eq!(listening_for(own), own));
        assert_eq!(
            ["hub.example:7500", "10.0.0.2", "[fd00::2]:7500"].map(listening_for),
            ["0.0.0.0:7500", "0.0.0.0:7411", "[::]:7500"]
        );
    }

    #[test]
    fn of_each_pair_one_dials_and_the_other_listens() {
        let mut blueprint = declare(&["a", "b", "c", "d"]);
        for (key, address) in [("b.address", "7002"), ("c.address", "7003")] {
            blueprint.set(NODES, key, &address.into(), Binding::Start).unwrap();
        }
        let values = NodeValues::read(&blueprint);
        let addresses =
            |here, others: &[&str]| values.addresses(here, &others.iter().map(|&name| name.into()).collect::<Vec<_>>());
        assert_eq!(addresses("a", &["b"]), Ok((None, vec!["7002".into()])));
        assert_eq!(addresses("b", &["a", "c"]), Ok((Some("7002".into()), vec!["7003".into()])));
        assert_eq!(addresses("c", &["b", "d"]), Ok((Some("7003".into()), vec![])));
        assert!(addresses("a", &["d"]).unwrap_err().to_string().contains("nodes.d.address"));
    }
}
