//! False alarms and misses on real footage.

use super::*;

/// Left, top, right and bottom of a part of each view that no traffic enters. They are model-labelled.
const QUIET: [(&str, [f32; 4]); 13] = [
    ("traffic/caltrans_sr92_el_camino/clip.mp4", [0.0, 0.0, 1.0, 0.45]),
    ("traffic/caltrans_us101_at_i280/clip.mp4", [0.0, 0.0, 1.0, 0.3]),
    ("traffic/caltrans_us101_hillsdale/clip.mp4", [0.88, 0.2, 1.0, 1.0]),
    ("traffic/caltrans_us101_marsh/clip.mp4", [0.0, 0.0, 1.0, 0.42]),
    ("traffic/cdnet_highway/clip.mp4", [0.0, 0.0, 0.3, 0.3]),
    ("traffic/misc_motorway_merge/clip.mp4", [0.0, 0.0, 0.3, 0.15]),
    ("traffic/misc_night_wet_highway/clip.mp4", [0.0, 0.5, 0.2, 1.0]),
    ("traffic/misc_overpass_forest/clip.mp4", [0.0, 0.0, 0.3, 0.35]),
    ("traffic/misc_overpass_wide/clip.mp4", [0.0, 0.0, 1.0, 0.33]),
    ("other_video/camera_shake.avi", [0.75, 0.0, 1.0, 0.15]),
    ("other_video/junction.mp4", [0.1, 0.1, 0.4, 0.3]),
    ("other_video/pedestrians.mp4", [0.0, 0.0, 0.7, 0.15]),
    ("other_video/stopped_traffic.mp4", [0.6, 0.1, 1.0, 0.35]),
];

#[test]
fn traffic_makes_events_and_trees_and_skies_do_not() {
    let Some(data) = std::env::var_os("LENSLET_DATA") else {
        return eprintln!("skipped: LENSLET_DATA does not name the footage");
    };
    let (mut false_alarms, mut misses) = (0, 0);
    for (name, [left, top, right, bottom]) in QUIET {
        let (site, clip) = (Site::new(), Path::new(&data).join(name));
        if !clip.exists() {
            eprintln!("skipped: {name}");
            continue;
        }
        let quiet = json!([[left, top], [right, top], [right, bottom], [left, bottom]]);
        let flags = format!("--set clips.file=off --set motion.zones={{quiet={quiet},view=[[0,0],[1,0],[1,1],[0,1]]}}");
        assert!(site.command(&MOTION, &flags).arg("--input").arg(clip).output().unwrap().status.success());
        let events = site.lines("out/motion.jsonl");
        let [quiet, view] = ["quiet", "view"].map(|zone| events.iter().filter(|it| it["zone"] == zone).count() / 2);
        println!("{name}: {view} events in the view, and {quiet} in its quiet part");
        (false_alarms, misses) = (false_alarms + quiet, misses + usize::from(view == 0));
    }
    assert!(false_alarms <= 1 && misses <= 1, "{false_alarms} false alarms and {misses} misses");
}
