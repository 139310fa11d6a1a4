//! One row of a table: a kernel at every vector level, and its peers.

use std::hint::black_box;

use lenslet_boards::host::Host;
use lenslet_core::Platform;
use lenslet_kernels::{Simd, Size};
use serde_json::{Value, json};

use crate::{
    Flags, SIZES,
    peers::Python,
    scene::{FRAMES, Input, Scene},
    timing::{self, Playhead},
};

/// What a family's file describes its cases to, once for each size.
pub(crate) struct Bench<'a> {
    pub(crate) flags: &'a Flags,
    pub(crate) python: &'a mut Python,
    pub(crate) scene: &'a Scene,
    pub(crate) family: &'static str,
}

#[must_use = "a case does nothing until it is timed"]
pub(crate) struct Case<'a, 'b> {
    bench: &'b mut Bench<'a>,
    name: String,
    /// None for work that is not on a picture.
    size: Option<Size>,
    /// Empty if the case is left out of this run.
    clip: Vec<Input>,
    peers: Vec<(&'static str, &'static str, Value)>,
}

impl<'a> Bench<'a> {
    pub(crate) fn size(&self) -> Size {
        self.scene.size
    }

    /// A kernel that works on the `input` made of each frame of the scene.
    pub(crate) fn case(&mut self, name: &str, input: impl Fn(&Scene, usize) -> Input) -> Case<'a, '_> {
        let is_wanted = self.flags.wants(&format!("{} {name} {}", self.family, self.size()));
        let clip = (0..FRAMES).filter(|_| is_wanted).map(|frame| input(self.scene, frame)).collect();
        Case { size: Some(self.size()), bench: self, name: name.into(), clip, peers: Vec::new() }
    }

    /// The same for a kernel whose work does not depend on the size. It is timed at the smallest alone.
    pub(crate) fn fixed_case(&mut self, name: &str, input: impl Fn(&Scene, usize) -> Input) -> Case<'a, '_> {
        let is_wanted = self.size() == SIZES[0] && self.flags.wants(&format!("{} {name}", self.family));
        let clip = (0..FRAMES).filter(|_| is_wanted).map(|frame| input(self.scene, frame)).collect();
        Case { size: None, bench: self, name: name.into(), clip, peers: Vec::new() }
    }
}

impl Case<'_, '_> {
    /// Adds the peer called `name`: a `function` of the family's Python file, given the frame and the `arguments`.
    pub(crate) fn beside(mut self, name: &'static str, function: &'static str, arguments: Value) -> Self {
        self.peers.push((name, function, arguments));
        self
    }

    /// Times `kernel` and the peers, and prints the row.
    pub(crate) fn time<R>(self, mut kernel: impl FnMut(Simd, &mut Input) -> R) {
        self.run(&mut |simd, input| drop(black_box(kernel(simd, black_box(input)))));
    }

    fn run(self, kernel: &mut dyn FnMut(Simd, &mut Input)) {
        let Self { bench: Bench { flags, python, family, .. }, name, size, clip, peers } = self;
        let Some(mut input) = clip.first().cloned() else { return };
        let is_present: Vec<_> =
            peers.iter().map(|(_, function, arguments)| python.prepare(family, function, arguments, &clip)).collect();
        let levels: Vec<_> = Simd::available().collect();
        let present = is_present.iter().filter(|&&is_present| is_present).count();

        // The levels share one model, if the kernel has one, and so go on through the clip from each other's place.
        let mut playheads = vec![Playhead::default(); 1 + present];
        let times_us = timing::race(levels.len() + present, flags.quick, &mut |runner, calls| {
            let peer = runner.checked_sub(levels.len());
            let frames: Vec<_> = playheads[peer.map_or(0, |peer| peer + 1)].by_ref().take(calls).collect();
            let times_ns = match peer {
                Some(peer) => python.play(peer, &frames),
                None => Vec::from_iter(frames.iter().map(|&frame| {
                    input.bytes.copy_from_slice(&clip[frame].bytes);
                    let start_ns = Host.cpu_ns();
                    kernel(levels[runner], &mut input);
                    Host.cpu_ns() - start_ns
                })),
            };
            frames.into_iter().zip(times_ns).collect()
        });
        python.forget();

        let mut times_us = times_us.into_iter();
        let levels: Vec<_> = levels.iter().map(|simd| (simd.name(), times_us.next())).collect();
        let peers: Vec<_> = peers
            .iter()
            .zip(is_present)
            .map(|(peer, is_present)| (peer.0, is_present.then(|| times_us.next())))
            .collect();
        let size = size.map(|size| [size.width, size.height]);
        println!("{}", json!({ "kernel": { "name": name, "size": size, "levels": levels, "peers": peers } }));
    }
}
