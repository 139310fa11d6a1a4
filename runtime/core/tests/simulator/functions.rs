//! The functions of random graphs. Each looks up its part of the recipe, and leaves a trace of its calls.

use std::{
    cell::RefCell,
    collections::{BTreeMap, VecDeque},
    marker::PhantomData,
    time::Duration,
};

use fastrand::Rng;
use lenslet_core::*;

use crate::{
    recipe::{Part, Recipe, Role},
    schedule::interrupt,
};

const PART: Value<usize> = Value::whole("part", 0, [0, 1 << 20], "").binding(Binding::Start);
const AMOUNT: Value<usize> = Value::whole("amount", 0, [0, 1 << 20], "");
const VALUES: &[ValueSpec] = &[PART.spec(), AMOUNT.spec()];
const PLAIN: About = About::new("plain", "").values(VALUES);
const WINDOW: usize = 3;

/// The last command for each part and key. All start at 0.
pub(crate) type Commands = BTreeMap<(usize, &'static str), usize>;

pub(crate) struct Call {
    pub(crate) header: Header,
    pub(crate) round: usize,
    pub(crate) inputs: Vec<Option<u64>>,
    /// The settings that it worked with, or that its knobs showed.
    pub(crate) met: Commands,
}

#[derive(Default)]
pub(crate) struct Trace {
    recipe: Recipe,
    commands: Commands,
    /// By part. A source's are the tuples that it gave.
    pub(crate) calls: Vec<Vec<Call>>,
    /// By source and time: what had been commanded when that tuple was read.
    pub(crate) in_force: BTreeMap<(usize, Duration), Commands>,
    pub(crate) closed: Vec<usize>,
}

impl Trace {
    pub(crate) fn new(recipe: &Recipe) -> Self {
        Self { recipe: recipe.clone(), calls: recipe.parts.iter().map(|_| Vec::new()).collect(), ..Self::default() }
    }
}

thread_local!(pub(crate) static TRACE: RefCell<Trace> = RefCell::default());

pub(crate) fn mix(seed: u64, values: impl IntoIterator<Item = u64>) -> u64 {
    values.into_iter().fold(seed, |hash, value| Rng::with_seed(hash.rotate_left(17) ^ value).u64(..))
}

/// What a call makes of its inputs. Latest ones depend on the schedule, so they are left out.
pub(crate) fn digest(index: usize, part: &Part, inputs: &[Option<u64>]) -> u64 {
    let driving = inputs.iter().zip(&part.inputs).filter(|(_, edge)| edge.policy != Policy::Latest);
    mix(index as u64, driving.map(|(input, _)| input.unwrap_or(1)))
}

pub(crate) fn accepts(digest: u64, round: usize) -> bool {
    mix(digest, [round as u64]).is_multiple_of(2)
}

/// Leaves the trace of a call, and gives its part's role and its digest.
fn note(cx: &Context<'_>, inputs: Vec<Option<u64>>, function: usize) -> (Role, u64) {
    // Not in a source, so that it is clear which commands came before its tuple.
    if !inputs.is_empty() {
        interrupt();
    }
    TRACE.with_borrow_mut(|trace| {
        let index = cx.get(&PART);
        let part = &trace.recipe.parts[index];
        let mut met = Commands::from([((index, "amount"), cx.get(&AMOUNT)), ((index, "function"), function)]);
        met.extend(part.knobs.iter().zip(cx.knobs()).map(|(&key, knob)| (key, knob.value as usize)));
        let digest = digest(index, part, &inputs);
        trace.calls[index].push(Call { header: cx.header(), round: cx.round(), inputs, met });
        (part.role, digest)
    })
}

struct Item {
    value: u64,
    held: Vec<Held<Item>>,
}

impl Payload for Item {
    const NAME: &'static str = "item";

    fn with_shape(_: Shape) -> Self {
        Self { value: 0, held: Vec::new() }
    }

    fn heap_bytes(_: Shape) -> usize {
        0
    }
}

/// A list of ports.
trait Ports: 'static {
    type Input<'a>: Inputs<'a>;
    const HOLDS: usize = 0;

    fn values(input: &Self::Input<'_>) -> Vec<Option<u64>>;

    fn held(_: Self::Input<'_>) -> Option<Held<Item>> {
        None
    }
}

macro_rules! ports {
    ($($name:ident: $input:ty = |$pattern:pat_param| [$($port:expr),+];)+) => {$(
        struct $name;

        impl Ports for $name {
            type Input<'a> = $input;

            fn values(&$pattern: &Self::Input<'_>) -> Vec<Option<u64>> {
                vec![$($port.map(|item: &Item| item.value)),+]
            }
        }
    )+};
}

type Maybe<'a> = Option<&'a Item>;

ports! {
    One: &'a Item = |a| [Some(a)];
    Two: (&'a Item, Maybe<'a>) = |(a, b)| [Some(a), b];
    Three: (&'a Item, Maybe<'a>, Maybe<'a>) = |(a, b, c)| [Some(a), b, c];
    OneOrGap: Maybe<'a> = |a| [a];
    TwoOrGaps: (Maybe<'a>, Maybe<'a>) = |(a, b)| [a, b];
    ThreeOrGaps: (Maybe<'a>, Maybe<'a>, Maybe<'a>) = |(a, b, c)| [a, b, c];
}

struct Holding;

impl Ports for Holding {
    type Input<'a> = Held<Item>;
    const HOLDS: usize = WINDOW;

    fn values(input: &Held<Item>) -> Vec<Option<u64>> {
        vec![Some(input.value)]
    }

    fn held(input: Self::Input<'_>) -> Option<Held<Item>> {
        Some(input)
    }
}

/// The functions of `part`, the active one first.
pub(crate) fn of(part: &Part) -> Vec<Function> {
    let mut functions = match (part.inputs.len(), part.takes_gaps) {
        _ if part.role == Role::Window => with_ports::<Holding>(part.role),
        (1, false) => with_ports::<One>(part.role),
        (2, false) => with_ports::<Two>(part.role),
        (_, false) => with_ports::<Three>(part.role),
        (1, true) => with_ports::<OneOrGap>(part.role),
        (2, true) => with_ports::<TwoOrGaps>(part.role),
        (_, true) => with_ports::<ThreeOrGaps>(part.role),
    };
    for Function { about, .. } in &mut functions {
        about.renumbers = part.role == Role::Repeat;
        about.commands = part.role == Role::Commander;
        about.only_draws = matches!(part.role, Role::Map { thins: false, .. });
        about.blocks = match part.role {
            Role::Sink { blocks, .. } | Role::Source { live: blocks, .. } => blocks,
            Role::Map { .. } | Role::Total | Role::Filter => part.core == Some(3),
            _ => false,
        };
    }
    functions
}

fn with_ports<P: Ports>(role: Role) -> Vec<Function> {
    let item = PayloadType::of::<Item>();
    let function = match role {
        Role::Map { .. } => return vec![Function::map::<Plain<P, 0>>(), Function::map::<Plain<P, 1>>()],
        Role::Source { .. } => Function::source::<Numbers>(),
        Role::Total | Role::Window | Role::Repeat => Function::reduce::<Stateful<P>>(),
        Role::Filter => Function::filter::<Plain<P, 0>>(),
        Role::Partition(_) => Function::partition::<Plain<P, 0>>(),
        Role::Scatter(_) => Function::scatter(item),
        Role::Delay(_) => Function::delay(item),
        Role::Copy => Function::copy(item),
        Role::Merge => Function::merge(item),
        Role::Add => Function::add(item),
        Role::Sink { .. } | Role::Commander => Function::sink::<Writer<P>>(),
        Role::Ground => Function::sink::<Ground<Item>>(),
    };
    vec![function]
}

struct Numbers(Role, Rng);

impl Source for Numbers {
    type Output = Item;
    const ABOUT: About = PLAIN;

    fn needs(_: &Values) -> Needs {
        Needs::default()
    }

    fn open(setup: &Setup<'_>) -> Result<Self, Error> {
        let index = setup.values.get(&PART);
        Ok(Self(TRACE.with_borrow(|trace| trace.recipe.parts[index].role), Rng::with_seed(index as u64)))
    }

    fn pace(&self) -> Pace {
        if matches!(self.0, Role::Source { live: true, .. }) { Pace::Paced } else { Pace::Recorded }
    }

    fn read(&mut self, cx: &mut Context<'_>, output: &mut Item) -> Result<Reading, Error> {
        let Role::Source { length, step_ms, live } = self.0 else { unreachable!() };
        let (index, sequence) = (cx.get(&PART), cx.header().sequence);
        Ok(match self.1.u8(..8) {
            _ if sequence >= length => Reading::End,
            0 if live => Reading::NotYet,
            1 if live => Reading::Lost(1),
            _ => {
                let time = Duration::from_millis(sequence * step_ms);
                output.value = mix(index as u64, [sequence]);
                note(cx, Vec::new(), 0);
                TRACE.with_borrow_mut(|trace| {
                    trace.calls[index].last_mut().unwrap().header.time = time;
                    trace.in_force.insert((index, time), trace.commands.clone());
                });
                Reading::At(time)
            }
        })
    }
}

/// Function `N` of its operator. All give the same results.
struct Plain<P, const N: usize>(PhantomData<fn(P)>);

impl<P: Ports, const N: usize> Map for Plain<P, N> {
    type Input<'a> = P::Input<'a>;
    type Output = Item;
    const ABOUT: About = About::new(["first", "second"][N], "").values(VALUES);

    fn needs(_: &Values, _: &[Shape]) -> Needs {
        Needs::default()
    }

    fn map(cx: &mut Context<'_>, input: Self::Input<'_>, output: &mut Item) -> Outcome {
        let (role, digest) = note(cx, P::values(&input), N);
        output.value = digest;
        let thins = matches!(role, Role::Map { thins: true, .. });
        if thins && digest.is_multiple_of(3) { Outcome::Nothing } else { Outcome::Ready }
    }
}

impl<P: Ports> Filter for Plain<P, 0> {
    type Input<'a> = P::Input<'a>;
    const ABOUT: About = PLAIN;

    fn needs(_: &Values, _: &[Shape]) -> Needs {
        Needs::default()
    }

    fn new(_: &Values, _: &[Shape]) -> Self {
        Self(PhantomData)
    }

    fn accepts(&mut self, cx: &mut Context<'_>, input: Self::Input<'_>) -> bool {
        accepts(note(cx, P::values(&input), 0).1, cx.round())
    }
}

impl<P: Ports> Partition for Plain<P, 0> {
    type Input<'a> = P::Input<'a>;
    const ABOUT: About = PLAIN;

    fn needs(_: &Values, _: &[Shape]) -> Needs {
        Needs::default()
    }

    fn new(_: &Values, _: &[Shape]) -> Self {
        Self(PhantomData)
    }

    fn key(&mut self, cx: &mut Context<'_>, input: Self::Input<'_>) -> usize {
        (note(cx, P::values(&input), 0).1 % 1000) as usize
    }
}

struct Stateful<P> {
    state: u64,
    /// Results so far for this input, or for the end.
    given: u64,
    held: VecDeque<Held<Item>>,
    repeats: bool,
    ports: PhantomData<fn(P)>,
}

impl<P> Stateful<P> {
    fn give(&mut self, results: u64, output: &mut Item) -> Outcome {
        (output.value, output.held) = (mix(self.state, [self.given]), self.held.iter().cloned().collect());
        self.given = (self.given + 1) % results.max(1);
        match (results, self.given) {
            (0, _) => Outcome::Nothing,
            (_, 0) => Outcome::Ready,
            _ => Outcome::More,
        }
    }
}

impl<P: Ports> Reduce for Stateful<P> {
    type Input<'a> = P::Input<'a>;
    type Output = Item;
    const ABOUT: About = PLAIN;

    fn needs(_: &Values, _: &[Shape]) -> Needs {
        Needs::default().holds(P::HOLDS).holds_per_result(P::HOLDS)
    }

    fn new(values: &Values, _: &[Shape]) -> Self {
        let repeats = TRACE.with_borrow(|trace| trace.recipe.parts[values.get(&PART)].role == Role::Repeat);
        Self { state: 0, given: 0, held: VecDeque::new(), repeats, ports: PhantomData }
    }

    fn reset(&mut self) {
        self.held.clear();
    }

    fn reduce(&mut self, cx: &mut Context<'_>, input: Self::Input<'_>, output: &mut Item) -> Outcome {
        let (_, digest) = note(cx, P::values(&input), 0);
        if self.given == 0 {
            self.state = mix(self.state, [digest]);
        }
        self.held.extend(P::held(input));
        if self.held.len() > WINDOW {
            self.held.pop_front();
        }
        self.give(if self.repeats { digest % 4 } else { 1 }, output)
    }

    fn finish(&mut self, _: &mut Context<'_>, output: &mut Item) -> Outcome {
        self.give(if self.repeats { 2 } else { 1 }, output)
    }
}

struct Writer<P>(usize, PhantomData<fn(P)>);

impl<P: Ports> Sink for Writer<P> {
    type Input<'a> = P::Input<'a>;
    const ABOUT: About = PLAIN;

    fn needs(_: &Values, _: &[Shape]) -> Needs {
        Needs::default()
    }

    fn open(setup: &Setup<'_>) -> Result<Option<Self>, Error> {
        Ok(Some(Self(setup.values.get(&PART), PhantomData)))
    }

    fn write(&mut self, cx: &mut Context<'_>, input: Self::Input<'_>) -> Result<(), Error> {
        let (role, digest) = note(cx, P::values(&input), 0);
        TRACE.with_borrow_mut(|trace| {
            let (mut rng, earlier) = (Rng::with_seed(digest), trace.calls[self.0].len() - 1);
            for (place, &knob) in trace.recipe.parts[self.0].knobs.iter().enumerate() {
                if rng.u8(..3) == 0 {
                    let value = rng.usize(..if knob.1 == "function" { 2 } else { 5 });
                    cx.command(place, value as f32);
                    trace.commands.insert(knob, value);
                }
            }
            match role {
                Role::Sink { fails_at, .. } if fails_at == Some(earlier) => Err(Error::failed("disk full")),
                _ => Ok(()),
            }
        })
    }

    fn close(&mut self) -> Result<(), Error> {
        TRACE.with_borrow_mut(|trace| trace.closed.push(self.0));
        Ok(())
    }
}
