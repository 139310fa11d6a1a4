//! What a payload means, as JSON. Two fields that changed places would still give the same bytes again, but not this.

use lenslet_core::{Payload, Shape};
use lenslet_kernels::Plane;
use lenslet_operators::{
    payload::{Disparity, Frame, List, Raster},
    raster::{Band, Level},
    road::Activity,
    snapshot::Snapshot,
    traffic::{Tally, Track},
};
use serde::Serialize;
use serde_json::{Value, json};

/// Room for every sample.
pub(super) const SHAPE: Shape = Shape::picture(16, 8).with_items(8);

/// As `json_lines` writes it.
pub(super) fn line<T: Serialize>(payload: &T) -> Value {
    serde_json::to_string(payload).unwrap().parse().unwrap()
}

fn rows<T: Serialize + Copy>(plane: Plane<'_, T>) -> Value {
    line(&Vec::from_iter(plane.rows()))
}

pub(super) fn frame(frame: &Frame) -> Value {
    json!({ "is_grey": frame.grey().is_some(), "planes": frame.rgb().planes().map(rows) })
}

pub(super) fn raster<T: Serialize + Copy>(raster: &Raster<T>) -> Value {
    rows(raster.plane())
}

pub(super) fn disparity(disparity: &Disparity) -> Value {
    json!({ "shifts": rows(disparity.plane()), "valid": rows(disparity.valid()) })
}

pub(super) fn band<T: Level + Serialize>(band: &Band<T>) -> Value {
    let legend = band.legend();
    let place = legend.reference.map(|reference| (reference.projection().to_string(), reference.bounds()));
    let date_s = legend.date.map(|date| date.as_secs());
    json!({ "rows": rows(band.plane()), "place": place, "no_data": legend.no_data, "date_s": date_s })
}

pub(super) fn tracks(tracks: &List<Track>) -> Value {
    let more = tracks.iter().map(|track| (format!("{:?}", track.sight), track.trail().next()));
    json!({ "line": line(tracks), "more": line(&Vec::from_iter(more)) })
}

pub(super) fn tally(tally: &Tally) -> Value {
    let times_ms = Vec::from_iter(tally.crossings.iter().map(|crossing| crossing.time.as_millis()));
    json!({
        "line": line(tally), "times_ms": times_ms, "watched_ms": tally.watched.as_millis(),
        "lines": line(&tally.layout.lines), "totals": tally.layout.lines[0].totals,
    })
}

/// It shows itself only as a picture, in which the lanes are green and the rest of the road is grey.
pub(super) fn activity(activity: &Activity) -> Value {
    let (view, mut snapshot, mut frame) =
        (Activity::VIEW.picture.unwrap(), Snapshot::default(), Frame::with_shape(SHAPE));
    snapshot.prepare(view, SHAPE);
    (view.copy)(activity, &mut snapshot);
    snapshot.paint(&mut frame);
    let [red, green, _] = frame.rgb().row(0);
    red.iter()
        .zip(green)
        .map(|(&red, &green)| {
            if green > red {
                "lane"
            } else if red > 0 {
                "road"
            } else {
                "off"
            }
        })
        .collect()
}
