//! What each function is taken to cost when there is no profile.

use lenslet_core::{Kind, Node, Setting};

use crate::compiler::lower::{Assignment, Origin};

/// The time of a call, and how often it comes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::compiler) struct Cost {
    pub(super) call_us: f64,
    /// Calls for each frame.
    pub(super) rate: f64,
}

/// Microseconds for each call, and nanoseconds for each pixel, from runs on AMD EPYCs. Stereo is for 64 disparities.
const MEASURED: &[(&str, f64, f64)] = &[
    ("camera", 120.0, 0.9),
    ("convert", 0.0, 0.4),
    ("colour_merge", 250.0, 3.9),
    ("slic", 200.0, 2.0),
    ("segments", 120.0, 0.7),
    ("edges", 100.0, 1.15),
    ("cluster_lines", 30.0, 0.0),
    ("confidence", 15.0, 0.0),
    ("mean_lines", 7.0, 0.0),
    ("pairs", 4.0, 0.0),
    ("perspective", 4.0, 0.0),
    ("codebook", 0.0, 0.45),
    ("blobs", 13.0, 0.07),
    ("activity_window", 130.0, 0.1),
    ("rank_coverage", 18.0, 0.0),
    ("rank_density", 140.0, 0.0),
    ("draw", 35.0, 0.6),
    ("draw_lines", 0.0, 1.1),
    ("draw_labels", 0.0, 3.4),
    ("video", 490.0, 8.9),
    ("pictures", 0.0, 7.6),
    ("json_lines", 15.0, 0.0),
    ("announce", 1.0, 0.0),
    ("count", 0.2, 0.0),
    ("hold", 0.7, 0.0),
    ("slic_video", 100.0, 4.0),
    ("cluster_points", 10.0, 0.0),
    ("foreground", 0.0, 3.0),
    ("clean_mask", 0.0, 1.0),
    ("threshold", 0.0, 0.1),
    ("components", 0.0, 0.7),
    ("paint_labels", 0.0, 0.35),
    ("space_time_events", 0.0, 0.5),
    ("boxes", 50.0, 0.0),
    ("tracker", 7.0, 0.0),
    ("count_vehicles", 29.0, 0.0),
    ("traffic_records", 14.0, 0.0),
    ("keep_layout", 9.0, 0.0),
    ("draw_traffic", 0.0, 1.5),
    ("acf", 0.0, 230.0),
    ("cf", 0.0, 480.0),
    ("fast", 0.0, 22.0),
    ("rectify", 0.0, 5.5),
    ("depth", 0.0, 0.8),
    ("valid_mask", 0.0, 0.2),
    ("draw_disparity", 0.0, 3.7),
    ("svf", 0.0, 750.0),
    ("svf_pyramids", 0.0, 20.0),
    ("svf_field", 0.0, 130.0),
    ("svf_superpixels", 0.0, 25.0),
    ("svf_volumes", 0.0, 20.0),
    ("svf_filter", 0.0, 70.0),
    ("svf_finish", 0.0, 330.0),
    ("colour_wheel", 0.0, 8.0),
    ("combine", 0.0, 0.15),
    ("threshold_band", 0.0, 0.1),
    ("rescale", 0.0, 0.3),
    ("warp_band", 0.0, 1.5),
    ("reproject", 0.0, 1.5),
    ("detect_motion", 60.0, 0.5),
    ("motion_events", 4.0, 0.0),
    ("clips", 0.0, 9.0),
    ("detect_faces", 0.0, 130.0),
];

/// Stereo's `fast` shares its name with flow's.
const FAST_STEREO: (f64, f64) = (0.0, 65.0);

/// These do next to nothing, as do all that only hand tuples on, or in the case of `preview` nothing on a box without a terminal.
const FREE: &[&str] = &["sequence", "pass", "ground", "budget", "sliding_window", "tumbling_window", "preview", "half"];
const FREE_US: f64 = 0.01;

/// For any other function that computes, such as a user's: about one plain pass over its picture.
const UNKNOWN: (f64, f64) = (5.0, 2.0);

/// For a sink that works only at an `interval`.
const USUAL_FRAMES_PER_SECOND: f64 = 30.0;

/// The cost of `node`, whose largest picture has this many `pixels`.
pub(super) fn usual(node: &Node, origin: &Origin, pixels: usize) -> Cost {
    let (name, kind) = (node.function().about.name, node.function().kind);
    let computes = !kind.hands_on() && !FREE.contains(&name);
    let (fixed_us, pixel_ns) = match MEASURED.iter().find(|(known, ..)| *known == name) {
        _ if name == "fast" && node.inputs.len() == 2 => FAST_STEREO,
        Some(&(_, fixed_us, pixel_ns)) => (fixed_us, pixel_ns),
        None if computes => UNKNOWN,
        None => (FREE_US, 0.0),
    };
    let frames_between = origin.assignments.iter().find_map(|(key, assignment)| match assignment {
        Assignment::Set(Setting::Number(seconds)) if key == "interval" && kind == Kind::Sink => {
            Some((seconds * USUAL_FRAMES_PER_SECOND).max(1.0))
        }
        _ => None,
    });
    Cost { call_us: (fixed_us + pixel_ns * pixels as f64 / 1e3) / frames_between.unwrap_or(1.0), rate: 1.0 }
}
