//! Comparing the trace of a run with the model.
//!
//! Where the table leaves a choice, as at an Add or a live sample, the choice that was made is read from a tap. It is
//! checked against what the table allows, and the model goes on from it.

use lenslet_core::{Edge, Error, Policy, Reason, Report};

use crate::{
    functions::{Call, Trace, mix},
    model::{self, Stream, Tuple},
    recipe::{Recipe, Role, TAP, name},
};

/// Panics at the first difference. Says how many streams were compared.
pub(crate) fn check(recipe: &Recipe, trace: &Trace, report: &Report) -> usize {
    let mut check = Check { recipe, trace, report, streams: Vec::new(), compared: 0 };
    if recipe.is_tangled {
        assert!(report.error.as_ref().is_none_or(|error| error.to_string().ends_with("disk full")), "{report:?}");
        return 0;
    }
    check.ending();
    check.commands();
    for index in 0..recipe.parts.len() {
        let streams = check.streams_of(index);
        check.streams.push(streams);
    }
    for (index, part) in recipe.parts.iter().enumerate() {
        check.latches(index);
        check.twins(index);
        if part.role == Role::Add {
            check.add(index);
        }
    }
    check.compared
}

struct Check<'a> {
    recipe: &'a Recipe,
    trace: &'a Trace,
    report: &'a Report,
    /// By part, by copy of a ListMap, and by branch.
    streams: Vec<Vec<Vec<Stream>>>,
    compared: usize,
}

fn tuple(Call { header, round, inputs, .. }: &Call) -> Tuple {
    let (time_ms, value) = (header.time.as_millis() as u64, inputs.first().copied().flatten());
    Tuple { source: header.source, time_ms, value, sequence: header.sequence, round: *round, elsewhere: false }
}

fn results(tuples: &[Tuple]) -> Vec<Tuple> {
    tuples.iter().copied().filter(|tuple| tuple.value.is_some()).collect()
}

fn is_within<T: PartialEq>(some: &[T], all: &[T]) -> bool {
    let mut all = all.iter();
    some.iter().all(|one| all.any(|other| other == one))
}

impl Check<'_> {
    fn has_failed(&self, index: usize) -> bool {
        let calls = self.trace.calls[index].len();
        matches!(self.recipe.parts[index].role, Role::Sink { fails_at: Some(at), .. } if calls > at)
            && !self.recipe.is_live(index)
    }

    fn ending(&self) {
        let parts = 0..self.recipe.parts.len();
        let failed = parts.clone().filter(|&index| self.has_failed(index));
        let errors: Vec<_> = failed.map(|index| Error::failed(format!("{}: disk full", name(index)))).collect();
        let error = &self.report.error;
        assert!(error.as_ref().map_or(errors.is_empty(), |error| errors.contains(error)), "it ended with {error:?}");

        let mut closed = self.trace.closed.clone();
        closed.sort_unstable();
        let sinks = parts.filter(|&index| matches!(self.recipe.parts[index].role, Role::Sink { .. } | Role::Commander));
        assert!(sinks.eq(closed), "each sink is closed once");
    }

    /// Every tuple meets, everywhere, just what had been commanded when it was read.
    fn commands(&self) {
        for (index, calls) in self.trace.calls.iter().enumerate() {
            let source = self.recipe.source_of(index);
            for Call { header, met, .. } in calls.iter().filter(|call| usize::from(call.header.source) == source) {
                let in_force = &self.trace.in_force[&(source, header.time)];
                for (knob, value) in met {
                    assert_eq!(value, in_force.get(knob).unwrap_or(&0), "command {knob:?} at {index}, {header:?}");
                }
            }
        }
    }

    fn is_hurried(&self, index: usize) -> bool {
        self.recipe.is_live(index) && !self.recipe.lockstep
    }

    fn dropped(&self, to: usize, counts: impl Fn(Reason) -> bool) -> u64 {
        let drops = self.report.drops.iter().filter(|drops| drops.to == name(to) && counts(drops.reason));
        drops.map(|drops| drops.count).sum()
    }

    fn tapped(&self, index: usize) -> Option<Vec<Tuple>> {
        let mut parts = self.recipe.parts.iter();
        let tap = parts.position(|part| part.role == TAP && part.inputs[0].from == index)?;
        Some(self.trace.calls[tap].iter().map(tuple).collect())
    }

    /// One stream, or the list of a scatter.
    fn read(&self, reader: usize, port: usize, edge: &Edge) -> Vec<Stream> {
        let writer = &self.streams[edge.from];
        let mut streams = match (self.recipe.parts[edge.from].role, edge.branch) {
            (Role::Scatter(_) | Role::Partition(_), None) => writer[0].clone(),
            (_, branch) => writer.iter().map(|copy| copy[branch.unwrap_or(0)].clone()).collect(),
        };
        if edge.policy == Policy::Sample {
            streams[0].tuples = streams[0].tuples.as_deref().map(results);
            streams[0].family = [reader, 0, 1 + port];
        }
        streams
    }

    fn may_drop(&self, reader: usize, edge: &Edge) -> bool {
        let is_bare_source =
            self.recipe.parts[edge.from].inputs.is_empty() && self.recipe.readers(edge.from).count() == 1;
        let blocks = matches!(self.recipe.parts[reader].role, Role::Sink { blocks: true, .. });
        self.is_hurried(edge.from) && (edge.policy == Policy::Sample || is_bare_source || blocks)
    }

    /// What came through a lossy edge is in order, ends with the newest unless a queue was full, and the rest is counted.
    fn sample(&mut self, index: usize, seen: &[Tuple], offered: &[Tuple]) {
        let (seen, offered) = (results(seen), results(offered));
        assert!(is_within(&seen, &offered), "sample at {index}: {seen:?} of {offered:?}");
        assert_eq!(seen.len() as u64 + self.dropped(index, |_| true), offered.len() as u64, "drops at {index}");
        assert!(seen.last() == offered.last() || self.dropped(index, |reason| reason == Reason::Full) > 0);
        self.compared += 1;
    }

    fn source(&mut self, index: usize, length: u64, step_ms: u64, live: bool) -> Stream {
        let is_cut_short = live || self.recipe.stop_at.is_some() || self.report.error.is_some();
        let given = self.trace.calls[index].iter().map(|call| call.header.sequence);
        let numbers: Vec<_> = if is_cut_short { given.collect() } else { (0..length).collect() };
        let tuples = numbers.into_iter().map(|sequence| {
            let value = Some(mix(index as u64, [sequence]));
            Tuple { source: index as u16, time_ms: sequence * step_ms, value, sequence, ..Tuple::default() }
        });
        let mut tuples: Vec<_> = tuples.collect();
        if self.is_hurried(index) && self.recipe.readers(index).count() > 1 {
            let seen = self.tapped(index).unwrap();
            self.sample(index, &seen, &tuples);
            tuples = seen;
        }
        Stream { tuples: Some(tuples), family: [index, 0, 0], turns: Vec::new() }
    }

    fn streams_of(&mut self, index: usize) -> Vec<Vec<Stream>> {
        let recipe = self.recipe;
        let ports = recipe.feeds(index).enumerate().map(|(port, edge)| self.read(index, port, edge));
        let mut ports: Vec<_> = ports.collect();
        let may_drop = recipe.feeds(index).any(|edge| self.may_drop(index, edge));
        let offered = ports.first().and_then(|list| list[0].tuples.clone());
        if may_drop || (self.is_hurried(index) && model::of_several_families(&ports.concat())) {
            ports[0].iter_mut().for_each(|stream| stream.tuples = None);
        }
        let stream = match recipe.parts[index].role {
            Role::Source { length, step_ms, live } => self.source(index, length, step_ms, live),
            Role::Add => Stream { tuples: self.tapped(index), family: [index, 0, 0], turns: Vec::new() },
            Role::Merge => model::merge(index, &ports.concat()),
            Role::Copy if may_drop => {
                let seen = self.tapped(index).unwrap();
                offered.inspect(|offered| self.sample(index, &seen, offered));
                Stream { tuples: Some(seen), ..ports[0][0].clone() }
            }
            Role::Sink { .. } | Role::Commander if may_drop && recipe.parts[index].inputs.len() == 1 => {
                let seen: Vec<_> = self.trace.calls[index].iter().map(tuple).collect();
                offered.inspect(|offered| self.sample(index, &seen, offered));
                Stream::default()
            }
            Role::Sink { .. } | Role::Commander => {
                self.sink(index, &ports.concat());
                Stream::default()
            }
            Role::Ground => Stream::default(),
            _ => {
                let inputs = |copy: usize| ports.iter().map(move |list| list[copy % list.len()].clone());
                return (0..ports[0].len()).map(|copy| self.work(index, copy, &Vec::from_iter(inputs(copy)))).collect();
            }
        };
        vec![vec![stream]]
    }

    fn work(&self, index: usize, copy: usize, inputs: &[Stream]) -> Vec<Stream> {
        let part = &self.recipe.parts[index];
        let rows = model::join(part, inputs, self.recipe.tolerance_ms);
        let branches = match part.role {
            Role::Scatter(ways) | Role::Partition(ways) => ways,
            role => 1 + usize::from(role == Role::Filter),
        };
        let on = |branch| {
            let tuples = rows.as_ref().map(|(rows, _)| model::work(index, part, rows, branch));
            let mut stream = Stream { tuples, ..inputs[0].clone() };
            match part.role {
                Role::Repeat => (stream.family, stream.turns) = ([index, copy, 0], Vec::new()),
                // It can make a result of what a filter sent the other way.
                Role::Map { .. } | Role::Total if part.takes_gaps || part.inputs[0].policy == Policy::Latest => {
                    stream.turns.retain(|turn| turn.0 != Role::Filter);
                }
                _ if branches > 1 => stream.turns.push((part.role, [index, copy], branch)),
                _ => {}
            }
            stream
        };
        (0..branches).map(on).collect()
    }

    fn sink(&mut self, index: usize, inputs: &[Stream]) {
        let part = &self.recipe.parts[index];
        let Some((rows, unpaired)) = model::join(part, inputs, self.recipe.tolerance_ms) else { return };
        let calls =
            rows.iter().filter_map(|row| Some((Tuple { value: None, ..row.0 }, model::call(part, row)?.to_vec())));
        let seen = self.trace.calls[index].iter().map(|call| {
            let ports = call.inputs.iter().zip(&part.inputs);
            let driving = ports.map(|(input, edge)| input.filter(|_| edge.policy != Policy::Latest));
            (Tuple { value: None, ..tuple(call) }, driving.collect())
        });
        let (mut expected, seen): (Vec<_>, Vec<_>) = (calls.collect(), seen.collect());
        if self.has_failed(index) {
            expected.truncate(seen.len());
        } else {
            assert_eq!(self.dropped(index, |reason| reason != Reason::Skipped), unpaired, "unpaired at {index}");
        }
        for call in 0..seen.len().max(expected.len()) {
            assert_eq!(seen.get(call), expected.get(call), "sink {index}, call {call}");
        }
        self.compared += 1;
    }

    /// Whatever is dropped, two ports that read one stream are given the same tuple.
    fn twins(&self, index: usize) {
        let ports = self.recipe.parts[index].inputs.iter().enumerate();
        let ports: Vec<_> = ports.filter(|(_, edge)| matches!(edge.policy, Policy::Each(_))).collect();
        for (one, edge) in &ports {
            for (other, _) in ports.iter().filter(|(_, twin)| (twin.from, twin.branch) == (edge.from, edge.branch)) {
                let mut calls = self.trace.calls[index].iter();
                assert!(calls.all(|call| call.inputs[*one] == call.inputs[*other]), "twins at {index}");
            }
        }
    }

    /// A latch gives results of its stream, and never goes back.
    fn latches(&self, index: usize) {
        let part = &self.recipe.parts[index];
        let is_one = self.streams[index].len() == 1 && !matches!(part.role, Role::Map { replicas: 2.., .. });
        for (port, edge) in part.inputs.iter().enumerate().filter(|(_, edge)| is_one && edge.policy == Policy::Latest) {
            let Some(offered) = &self.read(index, port, edge)[0].tuples else { continue };
            let offered: Vec<_> = [None].into_iter().chain(results(offered).iter().map(|tuple| tuple.value)).collect();
            let mut seen: Vec<_> = self.trace.calls[index].iter().map(|call| call.inputs[port]).collect();
            seen.dedup();
            assert!(is_within(&seen, &offered), "latch at {index}");
        }
    }

    /// An Add gives each result of each input once and in order, and straight after it whatever comes back.
    fn add(&mut self, index: usize) {
        let (edges, given) = (&self.recipe.parts[index].inputs, self.tapped(index).unwrap());
        let mut new = given.clone();
        if let Some(edge) = edges.last().filter(|edge| edge.from > index) {
            let Some(back) = &self.read(index, 0, edge)[0].tuples else { return };
            // A join with another source can end a loop early.
            let is_joined = self.recipe.parts[index + 1..edge.from].iter().any(|part| part.inputs.len() > 1);
            new.retain(|tuple| tuple.round == 0);
            for (back, next) in back.iter().zip(given.iter().skip(1)).filter(|_| !is_joined || back.len() > given.len())
            {
                let again = back.value.map(|_| Tuple { round: back.round + 1, ..*back });
                assert_eq!(Some(*next).filter(|next| next.round > 0), again, "loop at {index}");
            }
            if is_joined {
                return;
            }
        }
        let feeds = self.recipe.feeds(index).enumerate();
        let inputs: Vec<_> = feeds.flat_map(|(port, edge)| self.read(index, port, edge)).collect();
        assert!(
            inputs.len() == 1 || new.iter().map(|tuple| tuple.sequence).eq(0..new.len() as u64),
            "numbers at {index}"
        );
        let may_drop = self.recipe.feeds(index).any(|edge| self.may_drop(index, edge));
        let inputs: Option<Vec<_>> = inputs.iter().map(|input| input.tuples.as_deref().map(results)).collect();
        let Some(inputs) = inputs.filter(|_| !may_drop) else { return };

        let bare = |tuples: &[Tuple]| -> Vec<_> {
            let sequence = |tuple: &Tuple| if inputs.len() == 1 { tuple.sequence } else { 0 };
            tuples.iter().map(|tuple| Tuple { sequence: sequence(tuple), round: 0, ..*tuple }).collect()
        };
        let (mut new, mut all) = (bare(&new), bare(&inputs.concat()));
        assert!(inputs.iter().all(|input| is_within(&bare(input), &new)), "order at {index}");
        new.sort_unstable();
        all.sort_unstable();
        assert_eq!(new, all, "add at {index}");
        self.compared += 1;
    }
}
