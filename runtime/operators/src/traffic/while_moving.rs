//! Sparing a disk the pictures of an empty road.

use lenslet_core::{About, Context, Filter, Needs, Shape, Values};

use super::{Sight, Track, following::STANDING};
use crate::payload::{Frame, List};

/// Hands on the first frame, and each one in which something is moving.
#[derive(Debug)]
pub struct WhileMoving {
    is_first: bool,
}

impl Filter for WhileMoving {
    type Input<'a> = (&'a Frame, &'a List<Track>);
    const ABOUT: About = About::new("while_moving", "Hands on the first frame, and those in which a track moves")
        .ports(&["frame", "tracks"])
        .only_draws();

    fn needs(_: &Values, _: &[Shape]) -> Needs {
        Needs::default()
    }

    fn new(_: &Values, _: &[Shape]) -> Self {
        Self { is_first: true }
    }

    fn accepts(&mut self, _: &mut Context<'_>, (_, tracks): Self::Input<'_>) -> bool {
        let moves = |track: &Track| track.has_travelled && track.sight != Sight::Predicted && track.pace() >= STANDING;
        core::mem::take(&mut self.is_first) || tracks.iter().any(moves)
    }
}
