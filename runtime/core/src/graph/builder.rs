//! Building a graph in Rust, with the types of its streams checked by the compiler.

use alloc::{format, vec::Vec};
use core::{marker::PhantomData, time::Duration};

use super::{
    Blueprint, Edge, Function, Node, Refusal, Stream, Streams,
    stream::{Origin, Tap},
};
use crate::{
    Binding, Error, Filter, Ground, Inputs, Map, Partition, Payload, PayloadType, Reduce, Setting, Sink, Source,
};

/// The types of the streams that the ports `I` read.
type Reads<I> = <I as Inputs<'static>>::Payloads;

type First<I> = <I as Inputs<'static>>::First;

/// A pipeline under construction. A mistake in a name or a value is reported when it starts.
#[derive(Debug, Default)]
pub struct Graph {
    blueprint: Blueprint,
    /// The node, the port and the writer's name of each edge that was made before its writer.
    feedback: Vec<(usize, usize, &'static str)>,
    first_mistake: Option<Error>,
}

impl Graph {
    /// An empty graph.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the source `F`.
    pub fn source<F: Source>(&mut self, name: &str) -> Operator<'_, (), F::Output> {
        self.insert(name, Function::source::<F>(), Vec::new())
    }

    /// Adds the map `F`, reading `from`.
    pub fn map<F: Map>(
        &mut self,
        name: &str,
        from: impl Streams<Payloads = Reads<F::Input<'static>>>,
    ) -> Operator<'_, Reads<F::Input<'static>>, F::Output> {
        self.insert(name, Function::map::<F>(), from.taps())
    }

    /// Adds the reduce `F`, reading `from`.
    pub fn reduce<F: Reduce>(
        &mut self,
        name: &str,
        from: impl Streams<Payloads = Reads<F::Input<'static>>>,
    ) -> Operator<'_, Reads<F::Input<'static>>, F::Output> {
        self.insert(name, Function::reduce::<F>(), from.taps())
    }

    /// Adds the sink `F`, reading `from`.
    pub fn sink<F: Sink>(
        &mut self,
        name: &str,
        from: impl Streams<Payloads = Reads<F::Input<'static>>>,
    ) -> Operator<'_, Reads<F::Input<'static>>, ()> {
        self.insert(name, Function::sink::<F>(), from.taps())
    }

    /// Adds the filter `F`, reading `from`. Its stream is what it accepts; see also [`Stream::rejected`].
    pub fn filter<F: Filter>(
        &mut self,
        name: &str,
        from: impl Streams<Payloads = Reads<F::Input<'static>>>,
    ) -> Operator<'_, Reads<F::Input<'static>>, First<F::Input<'static>>> {
        self.insert(name, Function::filter::<F>(), from.taps())
    }

    /// Like [`Graph::scatter`], with `F` choosing each tuple's branch.
    pub fn partition<F: Partition>(
        &mut self,
        name: &str,
        from: impl Streams<Payloads = Reads<F::Input<'static>>>,
    ) -> Operator<'_, Reads<F::Input<'static>>, First<F::Input<'static>>> {
        self.insert(name, Function::partition::<F>(), from.taps())
    }

    /// Deals tuples in turn to as many branches as its value `ways` says. Operators that read its stream run once for
    /// each branch, up to a [`Graph::merge`]; see also [`Stream::branch`].
    pub fn scatter<T: Payload>(&mut self, name: &str, from: Stream<T>) -> Operator<'_, (T,), T> {
        self.insert(name, Function::scatter(PayloadType::of::<T>()), from.taps())
    }

    /// The tuples of all of `from`, in order.
    pub fn merge<T: Payload>(&mut self, name: &str, from: &[Stream<T>]) -> Operator<'_, (T,), T> {
        self.insert(name, Function::merge(PayloadType::of::<T>()), from.iter().flat_map(|one| one.taps()).collect())
    }

    /// The tuples of all of `from`, as they come. One of them may lead back from its own results, to iterate.
    pub fn add<T: Payload>(&mut self, name: &str, from: &[Stream<T>]) -> Operator<'_, (T,), T> {
        self.insert(name, Function::add(PayloadType::of::<T>()), from.iter().flat_map(|one| one.taps()).collect())
    }

    /// The payload of as many tuples ago as its value `tuples` says.
    pub fn delay<T: Payload>(&mut self, name: &str, from: Stream<T>) -> Operator<'_, (T,), T> {
        self.insert(name, Function::delay(PayloadType::of::<T>()), from.taps())
    }

    /// Hands `from` on to several readers. Read from `stream.cut()`, it gives them all the same sample, so that
    /// their results can be joined.
    pub fn copy<T: Payload>(&mut self, name: &str, from: Stream<T>) -> Operator<'_, (T,), T> {
        self.insert(name, Function::copy(PayloadType::of::<T>()), from.taps())
    }

    /// Ends a stream that nothing else reads.
    pub fn ground<T: Payload>(&mut self, name: &str, from: Stream<T>) -> Operator<'_, (T,), ()> {
        self.sink::<Ground<T>>(name, from)
    }

    /// The results of the operator `name`, which may be added later. A cycle is closed by latching them, or by
    /// giving them to [`Graph::add`].
    pub fn later<T: Payload>(&self, name: &'static str) -> Stream<T> {
        Stream::new(Origin::Later(name))
    }

    fn insert<I, O>(&mut self, name: &str, function: Function, taps: Vec<Tap>) -> Operator<'_, I, O> {
        let node = self.push(name, function, taps);
        Operator { graph: self, node, types: PhantomData }
    }

    fn push(&mut self, name: &str, function: Function, taps: Vec<Tap>) -> usize {
        let node = self.blueprint.nodes.len();
        let mut inputs = Vec::new();
        for (port, Tap { origin, branch, policy }) in taps.into_iter().enumerate() {
            let from = match origin {
                Origin::Node(from) if from < node => from,
                Origin::Node(_) => {
                    self.mistake(format!("`{name}` reads a stream of another graph; use one of this graph"));
                    node
                }
                Origin::Later(writer) => {
                    self.feedback.push((node, port, writer));
                    node
                }
            };
            inputs.push(Edge { from, branch, policy });
        }
        self.blueprint.nodes.push(Node::new(name, function, inputs));
        node
    }

    fn mistake(&mut self, message: impl core::fmt::Display) {
        self.first_mistake.get_or_insert_with(|| Error::input(message));
    }

    fn edit(&mut self, node: usize, change: &dyn Fn(&mut Blueprint, &str) -> Result<(), Refusal>) {
        let operator = self.blueprint.nodes[node].operator.clone();
        if let Err((cause, remedy)) = change(&mut self.blueprint, &operator).map_err(Refusal::into_words) {
            self.mistake(format!("{operator}: {cause}; {remedy}"));
        }
    }
}

#[doc(hidden)]
impl TryFrom<Graph> for Blueprint {
    type Error = Error;

    fn try_from(Graph { mut blueprint, feedback, first_mistake }: Graph) -> Result<Self, Error> {
        if let Some(mistake) = first_mistake {
            return Err(mistake);
        }
        for (node, port, name) in feedback {
            let writer = blueprint.nodes.iter().rposition(|node| node.operator == name);
            let missing = || Error::input(format!("there is no operator `{name}` to feed back; add it"));
            blueprint.nodes[node].inputs[port].from = writer.ok_or_else(missing)?;
        }
        Ok(blueprint)
    }
}

/// An operator that was just added, which reads the types `I` and gives `O`.
#[derive(Debug)]
pub struct Operator<'graph, I, O> {
    graph: &'graph mut Graph,
    node: usize,
    types: PhantomData<fn(I) -> O>,
}

impl<'graph, I, O> Operator<'graph, I, O> {
    /// Sets `function`, a value, or `FUNCTION.VALUE` for one function alone. List all functions first.
    pub fn set(self, key: &str, setting: impl Into<Setting>) -> Self {
        let setting = setting.into();
        self.graph.edit(self.node, &|blueprint, operator| blueprint.set(operator, key, &setting, Binding::Build));
        self
    }

    /// Keeps the number `key` from `min` to `max`. Memory is sized for `max`.
    pub fn range(self, key: &str, min: impl Into<f64>, max: impl Into<f64>) -> Self {
        let range = [min.into(), max.into()];
        self.graph.edit(self.node, &|blueprint, operator| blueprint.narrow(operator, key, range));
        self
    }

    /// Runs it, and by default its readers too, on `core`.
    pub fn core(self, core: usize) -> Self {
        self.graph.blueprint.nodes[self.node].core = Some(core);
        self
    }

    /// Runs it, and by default its readers too, on the box called `node`.
    pub fn node(self, node: &str) -> Self {
        self.graph.blueprint.nodes[self.node].home = Some(node.into());
        self
    }

    /// Shares its tuples among `replicas` copies, on a core each, and keeps their order. It must be a map.
    pub fn replicas(self, replicas: usize) -> Self {
        self.graph.blueprint.nodes[self.node].replicas = replicas;
        self
    }

    /// Gives it one more knob: `OPERATOR.KEY`, a live value or `function`.
    pub fn commands(self, value: &str) -> Self {
        self.graph.blueprint.nodes[self.node].commands.push(value.into());
        self
    }

    /// Joins the tuples of separate sources when their capture times are at most `tolerance` apart.
    pub fn tolerance(self, tolerance: Duration) -> Self {
        self.graph.blueprint.nodes[self.node].tolerance = tolerance;
        self
    }

    /// Adds a map that it can be switched to.
    pub fn or_map<F: Map<Output = O>>(self) -> Self
    where
        F::Input<'static>: Inputs<'static, Payloads = I>,
    {
        self.graph.blueprint.nodes[self.node].add(Function::map::<F>());
        self
    }

    /// Adds a reduce that it can be switched to.
    pub fn or_reduce<F: Reduce<Output = O>>(self) -> Self
    where
        F::Input<'static>: Inputs<'static, Payloads = I>,
    {
        self.graph.blueprint.nodes[self.node].add(Function::reduce::<F>());
        self
    }

    /// Passes its results through the map `F`, whose values become this operator's too.
    pub fn then<F: Map>(self) -> Operator<'graph, (O,), F::Output>
    where
        F::Input<'static>: Inputs<'static, Payloads = (O,)>,
    {
        let name = self.graph.blueprint.nodes[self.node].operator.clone();
        let taps = Stream::<O>::new(Origin::Node(self.node)).taps();
        let next = self.graph.insert(&name, Function::map::<F>(), taps);
        next.graph.blueprint.nodes[next.node].continues = true;
        next
    }

    /// Its results.
    pub fn stream(self) -> Stream<O>
    where
        O: Payload,
    {
        Stream::new(Origin::Node(self.node))
    }
}
