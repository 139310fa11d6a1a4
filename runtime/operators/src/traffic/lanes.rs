//! The lanes at one line: where vehicles cross it, and which way.

use alloc::vec::Vec;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

use super::name::Name;

const MAX_LANES: usize = 16;
/// Vehicles that cross this many of their breadths apart are in different lanes.
const APART: f32 = 0.8;
/// Fewer vehicles than this may only have been changing lane.
const MIN_VEHICLES: u32 = 2;
/// Lanes are first numbered after this many vehicles, or three for each lane, so that most are known and in order.
const FIRST_VEHICLES: u32 = 8;
/// A lane's position is the mean of about this many vehicles.
const MEMORY: u32 = 200;
/// A lane has a right way once it has this many vehicles, and nineteen in twenty agree.
const ONE_WAY_VEHICLES: u32 = 10;

/// Where vehicles cross a line.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Lane {
    /// Its number, or the name that the user gave it. `None` while it is only suspected.
    pub name: Option<Name>,
    /// Of its middle, from 0 at the line's first end to 1 at its second.
    pub position: f32,
    /// The usual share of the line that one of its vehicles covers.
    pub(super) breadth: f32,
    /// How many of its recent vehicles went each of the line's two directions.
    pub(super) vehicles: [u32; 2],
}

impl Lane {
    fn total(&self) -> u32 {
        self.vehicles[0].saturating_add(self.vehicles[1])
    }

    /// Which of the line's two directions is the right way here, if that is clear.
    pub(super) fn way(&self) -> Option<usize> {
        let way = usize::from(self.vehicles[1] > self.vehicles[0]);
        (self.total() >= ONE_WAY_VEHICLES && self.vehicles[1 - way] <= self.total() / 20).then_some(way)
    }

    /// Whether traffic in this one of the line's two directions is to be expected.
    pub fn carries(&self, way: usize) -> bool {
        self.vehicles[way] >= self.total() / 10 + u32::from(self.total() > 0)
    }

    pub(super) fn add(&mut self, position: f32, breadth: f32, way: usize) {
        if self.total() >= MEMORY {
            self.vehicles = self.vehicles.map(|vehicles| vehicles / 2);
        }
        self.vehicles[way] += 1;
        let weight = 1.0 / self.total() as f32;
        self.position += weight * (position - self.position);
        // Lorries and pairs are wide, and must not make a lane so.
        self.breadth +=
            weight * (if self.breadth > 0.0 { breadth.min(1.2 * self.breadth) } else { breadth } - self.breadth);
    }
}

/// A line's lanes. One that has a name keeps it.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Lanes(pub(super) heapless::Vec<Lane, MAX_LANES>);

impl Lanes {
    /// The lane of a vehicle that covers `breadth` of the line at `position`: the nearest, or a new one.
    pub(super) fn find(&mut self, position: f32, breadth: f32) -> Option<usize> {
        let distance = |lane: &Lane| (lane.position - position).abs();
        let nearest = self.0.iter().enumerate().min_by(|a, b| distance(a.1).total_cmp(&distance(b.1)));
        let is_near = nearest.is_some_and(|(_, lane)| distance(lane) < APART * (lane.breadth + breadth) / 2.0);
        let nearest = nearest.map(|(index, _)| index);
        if is_near {
            return nearest;
        }
        let new = Lane { position, ..Lane::default() };
        match self.0.push(new) {
            Ok(()) => Some(self.0.len() - 1),
            Err(new) => {
                let stray = self.0.iter().position(|lane| lane.name.is_none() && lane.total() < MIN_VEHICLES);
                stray.inspect(|&stray| self.0[stray] = new).or(nearest)
            }
        }
    }

    pub(super) fn named(&self, name: &str) -> Option<usize> {
        self.0.iter().position(|lane| lane.name.as_deref() == Some(name))
    }

    /// Numbers the lanes that have become certain, from the line's first end on. Tells whether there were any.
    pub(super) fn number(&mut self) -> bool {
        let (all, named) =
            (self.0.iter().map(Lane::total).sum::<u32>(), self.0.iter().filter(|lane| lane.name.is_some()).count());
        if named == 0 && all < FIRST_VEHICLES.max(3 * self.0.len() as u32) {
            return false;
        }
        // Over days, even those who change lane add up, so a new lane must also have its share of the traffic.
        let least = MIN_VEHICLES.max(all / 40);
        let mut next = named;
        while let Some(index) = (0..self.0.len())
            .filter(|&index| self.0[index].name.is_none() && self.0[index].total() >= least && self.has_room(index))
            .min_by(|&a, &b| self.0[a].position.total_cmp(&self.0[b].position))
        {
            next += 1;
            self.0[index].name = Some(Name::new(next));
        }
        next > named
    }

    /// Whether a lane lies clear of those that have names.
    fn has_room(&self, index: usize) -> bool {
        self.name_near(index).is_none()
    }

    fn name_near(&self, index: usize) -> Option<&Name> {
        let own = &self.0[index];
        let distance = |lane: &Lane| (lane.position - own.position).abs();
        let near =
            self.0.iter().filter(|lane| lane.name.is_some() && distance(lane) < (lane.breadth + own.breadth) / 2.0);
        near.min_by(|a, b| distance(a).total_cmp(&distance(b)))?.name.as_ref()
    }

    /// What a vehicle in this lane is recorded under. Between two lanes, that is the nearer.
    pub(super) fn name_of(&self, index: usize) -> Option<Name> {
        self.0[index].name.as_ref().or_else(|| self.name_near(index)).cloned()
    }
}

impl Serialize for Lanes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(&self.0)
    }
}

impl<'de> Deserialize<'de> for Lanes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let lanes = Vec::<Lane>::deserialize(deserializer)?;
        let is_sound = lanes.iter().all(|lane| lane.total() <= MEMORY);
        let lanes = heapless::Vec::from_slice(&lanes).ok().filter(|_| is_sound);
        lanes.map(Self).ok_or_else(|| D::Error::custom("a line has too many lanes, or a lane too many vehicles"))
    }
}
