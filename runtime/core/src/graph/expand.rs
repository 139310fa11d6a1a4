//! ListMap: one node for each branch of a scatter. `replicas` is a scatter, a ListMap and a merge.

use alloc::{format, vec, vec::Vec};

use super::{Blueprint, Edge, Function, Kind, Node, Policy, Problem, Site, routing::WAYS};

impl Blueprint {
    /// The same graph with no lists of streams left in it. Each node keeps the `origin` that it came from.
    pub(super) fn expanded(&self) -> Result<Self, Problem> {
        let mut graph = self.clone();
        graph.nodes.iter_mut().enumerate().for_each(|(index, node)| node.origin = index);
        (0..self.nodes.len()).try_for_each(|index| graph.replicate(index))?;
        let lists = graph.lists().map_err(|problem| Problem { node: graph.nodes[problem.node].origin, ..problem })?;
        Ok(graph.unrolled(&lists))
    }

    fn replicate(&mut self, index: usize) -> Result<(), Problem> {
        let (node, scatter) = (self.nodes[index].clone(), self.nodes.len());
        if node.replicas == 1 {
            return Ok(());
        }
        let refuse = |cause, remedy| Problem::new(index, Site::Replicas, cause, remedy);
        let lead = node.inputs.iter().position(Edge::drives).filter(|_| node.can_be_replicated());
        let (Some(lead), Some(output)) = (lead, node.function().output) else {
            let cause = format!("`{}` is not a plain map, so replicas of it would give other results", node.operator);
            return Err(refuse(cause, "remove `replicas`; for a reduce on each branch, read a `scatter`"));
        };
        let part = |function, edge| Node {
            continues: true,
            origin: index,
            home: node.home.clone(),
            ..Node::new(&node.operator, function, vec![edge])
        };
        let mut dealer = part(Function::scatter(node.function().inputs[lead]), node.inputs[lead]);
        let ways = dealer.settings.values[0].set(WAYS.spec().name, node.replicas as f64);
        ways.map_err(|_| refuse(format!("there cannot be {} replicas", node.replicas), "give from 1 to 64"))?;

        self.nodes.extend([dealer, part(Function::merge(output), Edge::each(index))]);
        let edges = self.nodes[..=scatter].iter_mut().flat_map(|node| &mut node.inputs);
        edges.filter(|edge| edge.from == index).for_each(|edge| edge.from = scatter + 1);
        self.nodes[index].inputs[lead] = Edge::each(scatter);
        Ok(())
    }

    /// The scatter whose whole list of streams `edge` reads, given those of the nodes.
    fn list_of(&self, edge: &Edge, lists: &[Option<usize>]) -> Option<usize> {
        if self.nodes[edge.from].is(Kind::Scatter) {
            edge.branch.is_none().then_some(edge.from)
        } else {
            lists[edge.from]
        }
    }

    /// For each node, the scatter on whose every branch it runs.
    fn lists(&self) -> Result<Vec<Option<usize>>, Problem> {
        let mut lists = vec![None; self.nodes.len()];
        for _ in 0..lists.len() {
            for (index, node) in self.nodes.iter().enumerate().filter(|(_, node)| !node.function().kind.funnels()) {
                lists[index] = node.inputs.iter().find_map(|edge| self.list_of(edge, &lists));
            }
        }
        for (index, node) in self.nodes.iter().enumerate() {
            for (port, edge) in node.inputs.iter().enumerate() {
                let Some(list) = self.list_of(edge, &lists) else { continue };
                let why = match node.function().kind {
                    _ if !matches!(edge.policy, Policy::Each(_)) => "can only be read whole",
                    Kind::Add | Kind::Merge => continue,
                    Kind::Sink => "cannot share one sink",
                    Kind::Scatter => "cannot be scattered or replicated again",
                    _ if !node.commands.is_empty() => "cannot give commands",
                    _ if lists[index] != Some(list) => "cannot be joined with those of another scatter",
                    _ if node
                        .inputs
                        .iter()
                        .find(|edge| edge.drives())
                        .and_then(|lead| self.list_of(lead, &lists))
                        .is_none() =>
                    {
                        "must be their reader's first input"
                    }
                    _ => continue,
                };
                let cause = format!("the branches of `{}` {why}", self.nodes[list].operator);
                return Err(Problem::new(index, Site::Input(port), cause, "put a `merge` between them and this"));
            }
        }
        Ok(lists)
    }

    fn unrolled(&self, lists: &[Option<usize>]) -> Self {
        let ways = |list: Option<usize>| list.map_or(1, |scatter| self.nodes[scatter].branches());
        let first_copy = |node: usize| lists[..node].iter().map(|&list| ways(list)).sum::<usize>();
        let of_branch = |edge: &Edge, branch: usize| match self.list_of(edge, lists) {
            Some(scatter) if scatter == edge.from => Edge { from: first_copy(scatter), branch: Some(branch), ..*edge },
            Some(_) => Edge { from: first_copy(edge.from) + branch, ..*edge },
            None => Edge { from: first_copy(edge.from), ..*edge },
        };
        let mut nodes = Vec::new();
        for (node, &list) in self.nodes.iter().zip(lists) {
            for copy in 0..ways(list) {
                let inputs = node.inputs.iter().flat_map(|edge| {
                    let branches = if list.is_some() { copy..copy + 1 } else { 0..ways(self.list_of(edge, lists)) };
                    branches.map(|branch| of_branch(edge, branch))
                });
                let replica = list.map(|_| (copy, ways(list)));
                nodes.push(Node { inputs: inputs.collect(), replica, replicas: 1, ..node.clone() });
            }
        }
        Self { nodes }
    }
}
