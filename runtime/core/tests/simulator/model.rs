//! The table of operators as functions on whole streams, with no queues, lanes or pools.

use std::collections::VecDeque;

use lenslet_core::Policy;

use crate::{
    functions::{accepts, digest, mix},
    recipe::{Part, Role},
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Tuple {
    pub(crate) source: u16,
    pub(crate) time_ms: u64,
    /// `None` is a gap.
    pub(crate) value: Option<u64>,
    pub(crate) sequence: u64,
    pub(crate) round: usize,
    /// A gap for a tuple that a scatter dealt to another branch.
    pub(crate) elsewhere: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Stream {
    /// `None` where they depend on the schedule, and were not watched.
    pub(crate) tuples: Option<Vec<Tuple>>,
    /// Streams of one family have the same numbers: the part, the copy of it and the port that gave them.
    pub(crate) family: [usize; 3],
    /// Each filter or scatter before it that decides where it can have results, its copy, and the branch taken.
    pub(crate) turns: Vec<(Role, [usize; 2], usize)>,
}

/// A tuple of a join's lead, and what each port has for it unless it found no partner.
pub(crate) type Row = (Tuple, Option<Vec<Option<u64>>>);

fn place(tuple: &Tuple, by_time: bool) -> u64 {
    if by_time { tuple.time_ms } else { tuple.sequence * 1000 + tuple.round as u64 }
}

pub(crate) fn of_several_families(inputs: &[Stream]) -> bool {
    inputs.iter().any(|input| input.family != inputs[0].family)
}

fn queues(inputs: &[Stream]) -> Option<Vec<VecDeque<Tuple>>> {
    inputs.iter().map(|input| Some(input.tuples.clone()?.into())).collect()
}

/// Mult of the driving `inputs` of `part`. Also counts the results that found no partner.
pub(crate) fn join(part: &Part, inputs: &[Stream], tolerance_ms: u64) -> Option<(Vec<Row>, u64)> {
    let (mut queues, mut rows, mut unpaired) = (queues(inputs)?, Vec::new(), 0);
    while let Some(heads) = queues.iter().map(|queue| queue.front().copied()).collect::<Option<Vec<_>>>() {
        let is_behind = |one: usize, other: usize| match inputs[one].family == inputs[other].family {
            true => place(&heads[one], false) < place(&heads[other], false),
            false => heads[one].time_ms + tolerance_ms < heads[other].time_ms,
        };
        let ports = 0..heads.len();
        let old: Vec<_> = ports.clone().filter(|&one| ports.clone().any(|other| is_behind(one, other))).collect();
        if old.is_empty() {
            let mut values = queues.iter_mut().map(|queue| queue.pop_front()?.value);
            let ports = part.inputs.iter().map(|edge| (edge.policy != Policy::Latest).then(|| values.next()?)?);
            rows.push((heads[0], Some(ports.collect())));
        }
        for port in old {
            unpaired += u64::from(queues[port].pop_front()?.value.is_some());
            rows.extend((port == 0).then_some((heads[0], None)));
        }
    }
    Some((rows, unpaired))
}

/// The inputs of the call that `row` leads to.
pub(crate) fn call<'a>(part: &Part, (lead, inputs): &'a Row) -> Option<&'a [Option<u64>]> {
    inputs.as_deref().filter(|inputs| !lead.elsewhere && (inputs[0].is_some() || part.takes_gaps))
}

fn renumber(tuples: &mut Vec<Tuple>) {
    tuples.retain(|tuple| tuple.value.is_some());
    tuples.iter_mut().zip(0..).for_each(|(tuple, sequence)| tuple.sequence = sequence);
}

/// What a part with one row for each tuple gives on `branch`.
pub(crate) fn work(index: usize, part: &Part, rows: &[Row], branch: usize) -> Vec<Tuple> {
    let (mut results, mut state, mut earlier) = (Vec::new(), 0, Vec::new());
    for row @ (lead, inputs) in rows {
        let (gap, digest) = (Tuple { value: None, ..*lead }, call(part, row).map(|inputs| digest(index, part, inputs)));
        let with = |value| Tuple { value, ..*lead };
        let dealt = |to| if to == branch { *lead } else { Tuple { elsewhere: true, ..gap } };
        state = mix(state, digest);
        match (part.role, digest) {
            _ if inputs.is_none() => results.push(gap),
            (Role::Copy, _) => results.push(*lead),
            (Role::Scatter(ways), _) => {
                results.push(dealt(lead.value.map_or(0, |_| earlier.len() % ways)));
                earlier.extend(lead.value);
            }
            (Role::Delay(tuples), _) => {
                results.push(with(lead.value.and(earlier.len().checked_sub(tuples)).map(|place| earlier[place])));
                earlier.extend(lead.value);
            }
            (Role::Partition(ways), _) => results.push(dealt(digest.map_or(0, |key| (key % 1000) as usize % ways))),
            (_, None) => results.push(gap),
            (Role::Map { thins, .. }, _) => results.push(with(digest.filter(|digest| !thins || digest % 3 != 0))),
            (Role::Filter, Some(digest)) if accepts(digest, lead.round) == (branch == 0) => results.push(*lead),
            (Role::Filter, _) => results.push(gap),
            (Role::Repeat, Some(digest)) => results.extend((0..digest % 4).map(|n| with(Some(mix(state, [n]))))),
            _ => results.push(with(Some(mix(state, [0])))),
        }
    }
    let at_the_end = match part.role {
        _ if rows.iter().all(|(_, inputs)| inputs.is_none()) => 0,
        Role::Total | Role::Window => 1,
        Role::Repeat => 2,
        _ => 0,
    };
    for n in 0..at_the_end {
        let (last, _) = rows[rows.len() - 1];
        results.push(Tuple { value: Some(mix(state, [n])), sequence: last.sequence + 1, elsewhere: false, ..last });
    }
    if part.role == Role::Repeat {
        renumber(&mut results);
        results.iter_mut().for_each(|tuple| tuple.round = 0);
    }
    results
}

pub(crate) fn merge(index: usize, inputs: &[Stream]) -> Stream {
    let are_apart = |one: &Stream, other: &Stream| {
        one.turns.iter().any(|turn| other.turns.iter().any(|taken| taken.1 == turn.1 && taken.2 != turn.2))
    };
    let by_time = of_several_families(inputs);
    let keeps_numbers =
        !by_time && (0..inputs.len()).all(|one| inputs[..one].iter().all(|other| are_apart(&inputs[one], other)));
    let tuples = queues(inputs).map(|mut queues| {
        let mut results = Vec::new();
        while let Some(earliest) = queues.iter().filter_map(|queue| Some(place(queue.front()?, by_time))).min() {
            let due = queues.iter_mut().filter(|queue| queue.front().is_some_and(|t| place(t, by_time) == earliest));
            let row: Vec<_> = due.filter_map(VecDeque::pop_front).collect();
            if row.iter().all(|tuple| tuple.value.is_none()) {
                results.push(Tuple { elsewhere: row.iter().all(|tuple| tuple.elsewhere), ..row[0] });
            }
            results.extend(row.iter().filter(|tuple| tuple.value.is_some()));
        }
        if !keeps_numbers {
            renumber(&mut results);
        }
        results
    });
    let mut turns = inputs[0].turns.clone();
    turns.retain(|turn| keeps_numbers && inputs.iter().all(|input| input.turns.contains(turn)));
    Stream { tuples, family: if keeps_numbers { inputs[0].family } else { [index, 0, 0] }, turns }
}
