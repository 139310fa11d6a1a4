//! Which nodes are linked, and by which neighbour each hears of the others.

use lenslet_core::Crossing;

/// The pairs of nodes that a stream passes between. Every node works out the same routes from them.
pub(super) struct Routes(Vec<[String; 2]>);

impl Routes {
    pub(super) fn of(crossings: &[Crossing]) -> Self {
        Self::new(crossings.iter().map(|crossing| [crossing.from.clone(), crossing.to.clone()]).collect())
    }

    pub(super) fn new(mut links: Vec<[String; 2]>) -> Self {
        links.iter_mut().for_each(|link| link.sort());
        links.sort();
        links.dedup();
        Self(links)
    }

    pub(super) fn neighbours<'a>(&'a self, node: &str) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter_map(move |link| Some(link[1 - link.iter().position(|end| end == node)?].as_str()))
    }

    /// Each node that news of `origin` reaches, after the node that it hears it from.
    pub(super) fn tree<'a>(&'a self, origin: &'a str) -> Vec<(&'a str, &'a str)> {
        let (mut hops, mut next) = (vec![(origin, origin)], 0);
        while let Some(&(_, teller)) = hops.get(next) {
            let new: Vec<_> =
                self.neighbours(teller).filter(|node| hops.iter().all(|(_, told)| told != node)).collect();
            hops.extend(new.into_iter().map(|node| (teller, node)));
            next += 1;
        }
        hops.split_off(1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn news_reaches_each_linked_node_once_by_a_shortest_way() {
        let links = [["b", "a"], ["a", "b"], ["b", "c"], ["c", "a"], ["c", "d"], ["x", "y"]];
        let routes = Routes::new(links.map(|link| link.map(String::from)).into());
        assert_eq!(routes.tree("d"), [("d", "c"), ("c", "a"), ("c", "b")]);
        assert_eq!(routes.tree("a"), [("a", "b"), ("a", "c"), ("c", "d")]);
    }
}
