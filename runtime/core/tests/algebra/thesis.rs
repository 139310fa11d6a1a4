//! The four worked examples of Helala's thesis (3.1.5 and 3.2.2), with arithmetic standing in for vision.
//! Streams have the letters that they have there. A vector of two is one number, as [`both`] makes it.

use lenslet_core::*;

use crate::{operators::*, rig::*};

fn pair(first: u64, second: u64) -> Option<u64> {
    Some(both(first, Some(second)))
}

fn halves(pair: u64) -> (u64, u64) {
    (pair / 1_000_000, pair % 1_000_000)
}

maps! {
    Features(About::new("features", "")): &'a u64 = |_, clip| Some(clip / 3);
    Words(About::new("words", "")): &'a u64 = |_, &feature| if feature < 2 { pair(1, 0) } else { pair(0, 1) };
    Likelihood(About::new("likelihood", "")): &'a u64 = |_, &words| pair(2 * halves(words).0, 3 * halves(words).1);
    Best(About::new("best", "")): &'a u64 = |_, &scores| Some(u64::from(halves(scores).1 > halves(scores).0));
    Track(About::new("track", "")): (&'a u64, Option<&'a u64>) =
        |_, (&scene, setting)| pair(scene, scene - setting.unwrap_or(&0));
    Overlap(About::new("overlap", "")): (&'a u64, &'a u64, &'a u64) = |_, (a, b, c)| Some(a + b + c);
    Align(About::new("align", "")): &'a u64 = |_, blocks| Some(2 * blocks);
}

reduces! {
    Buffer(About::new("buffer", "")): (u64, u64) =
        |(frames, sum), frame| if frames == 2 { ((0, 0), sum + frame) } else { ((frames + 1, sum + frame), 0) };
    Accumulate(About::new("accumulate", "")): u64 = |sum, input| (sum + input, sum + input);
    Hierarchy(About::new("hierarchy", "")): u64 = |last, clip| (100 * last + clip, 100 * last + clip);
    LastTwo(About::new("last_two", "")): u64 = |last, input| (input, last + input);
    Retune(About::new("retune", "")): u64 = |setting, clip| match halves(clip) {
        (scenes, 11..) => (scenes / 2, scenes / 2),
        _ => (setting, setting),
    };
}

/// Equations 3.1, 3.22 and 3.23. A clip is the sum of three frames: 3, 12, 21, 30…
fn clips(graph: &mut Graph, name: &str, frames: i32) -> Stream<u64> {
    let video = graph.source::<Numbers>(name).set("count", frames).set("step", 100).stream();
    let buffered = graph.reduce::<Buffer>(&format!("{name}_buffer"), video).stream();
    let clips = graph.filter::<NotZero>(&format!("{name}_clips"), buffered).stream();
    graph.ground(&format!("{name}_empty"), clips.rejected());
    clips
}

#[test]
fn activity_recognition() {
    for mode in MODES {
        let mut graph = Graph::new();
        let c = clips(&mut graph, "v", 13);
        let f = graph.map::<Features>("f", c).replicas(2).stream();
        let w = graph.map::<Words>("w", f).stream();
        let h = graph.reduce::<Accumulate>("h", w).core(1).stream();
        let k = graph.map::<Likelihood>("k", h).stream();
        let l = graph.reduce::<Accumulate>("l", k).core(2).stream();
        let a = graph.map::<Best>("a", l).stream();
        let (scores, actions) = (Spy::sink(&mut graph, "scores", l), Spy::sink(&mut graph, "actions", a));
        run(graph, mode);

        assert_eq!(Vec::from_iter(scores.values().into_iter().map(halves)), [(2, 0), (4, 3), (6, 9), (8, 18)]);
        assert_eq!(actions.values(), [0, 0, 1, 1]);
        assert!(actions.headers().iter().map(|header| header.sequence).eq([2, 5, 8, 11]));
    }
}

#[test]
fn hierarchical_segmentation() {
    for mode in MODES {
        let mut graph = Graph::new();
        let c = clips(&mut graph, "v", 12);
        let h = graph.reduce::<Hierarchy>("h", c).core(1).stream();
        let out = Spy::sink(&mut graph, "out", h);
        run(graph, mode);
        assert_eq!(out.values(), [3, 312, 31_221, 3_122_130]);
    }
}

/// The tracker's error is how far the scene has moved from its setting, which is renewed when two errors exceed 10.
#[test]
fn adaptation_of_tracking_parameters() {
    for mode in MODES {
        let (mut graph, v) = numbers(8);
        let b = graph.map::<Add>("b", v).core(1).stream();
        let m = graph.reduce::<LastTwo>("m", b).stream();
        let u = graph.map::<Plus>("u", (v, m)).stream();
        let j = graph.map::<Track>("j", (u, graph.later("f").latch())).stream();
        let h = graph.reduce::<LastTwo>("h", j).core(2).stream();
        let f = graph.reduce::<Retune>("f", h).stream();
        let (tracks, settings) = (Spy::sink(&mut graph, "tracks", j), Spy::sink(&mut graph, "settings", f));
        run(graph, mode);

        let (scenes, errors): (Vec<_>, Vec<_>) = tracks.values().into_iter().map(halves).unzip();
        assert_eq!(scenes, [1, 4, 7, 10, 13, 16, 19, 22]);
        if mode == Mode::Lockstep {
            assert_eq!(errors, [1, 4, 7, 5, 5, 8, 5, 5]);
            assert_eq!(settings.values(), [0, 0, 5, 8, 8, 14, 17, 17]);
        }
        // On threads a setting may come later, but is always one that an earlier frame led to.
        assert!((1..8).all(|n| errors[n] == scenes[n] || settings.values()[..n].contains(&(scenes[n] - errors[n]))));
    }
}

#[test]
fn iterative_alignment_of_photo_streams() {
    for mode in MODES {
        let mut graph = Graph::new();
        let [b1, b2, b3] = [("i1", 9), ("i2", 12), ("i3", 10)].map(|(name, photos)| clips(&mut graph, name, photos));
        let q = graph.map::<Overlap>("q", (b1, b2, b3)).stream();
        let p = graph.add("p", &[q, graph.later("f")]).stream();
        let z = graph.map::<Align>("z", p).core(1).stream();
        let m = graph.map::<Add>("m", z).core(2).stream();
        let done = graph.filter::<Rounds<u64>>("done", m).set("count", 3).stream();
        graph.map::<Add>("f", done.rejected()).set("amount", 0);
        let (steps, out) = (Spy::sink(&mut graph, "steps", p), Spy::sink(&mut graph, "out", done));
        run(graph, mode);

        assert_eq!(steps.values(), [9, 19, 39, 36, 73, 147, 63, 127, 255]);
        assert_eq!(out.values(), [79, 295, 511]);
        assert!(out.headers().iter().map(|header| header.sequence).eq([2, 5, 8]));
    }
}
