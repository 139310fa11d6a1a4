//! The built-in payloads, and what a user's own implement.

use std::ops::DerefMut;

use crate::everything::*;

/// Has only the items that each trait requires.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Least(u16);

impl Payload for Least {
    const NAME: &'static str = "least";

    fn with_shape(_: Shape) -> Self {
        Self(0)
    }

    fn heap_bytes(_: Shape) -> usize {
        0
    }
}

impl Wire for Least {
    fn encode(&self, bytes: &mut Vec<u8>) {
        self.put(bytes);
    }

    fn decode(&mut self, mut bytes: &[u8], _: Shape) -> Result<(), Error> {
        Field::take(&mut bytes).map(|own| *self = own).ok_or_else(|| Error::failed("too short"))
    }
}

impl Field for Least {
    fn put(&self, bytes: &mut Vec<u8>) {
        self.0.put(bytes);
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        u16::take(bytes).map(Self)
    }
}

impl Item for Least {
    const PLURAL: &'static str = "leasts";

    fn record(&self, _: Size) -> impl Serialize {
        self.0
    }
}

impl Coordinates for Least {
    const DIMENSIONS: usize = 1;

    fn coordinate(&self, _: usize, _: Size) -> f32 {
        self.0.into()
    }
}

impl Quantity for Least {
    fn number(&self) -> f64 {
        self.0.into()
    }
}

fn _sample<T: Level>(band: &Band<T>) -> Option<f32> {
    band.samples().iter().copied().find(|sample| *sample > T::default()).map(Into::into)
}

pin! {
    [Least::VIEW, const { View::NONE }, const { View::json::<u64>() }] => [View; 3];
    Field::suits => fn(&Least, Size) -> bool;
    bound => fn(Shape) -> Size;

    Frame::size => fn(&Frame) -> Size;
    Frame::grey => fn(&Frame) -> Option<Plane<'_>>;
    Frame::rgb => fn(&Frame) -> Rgb<'_>;
    Frame::write_rgb => fn(&mut Frame, Size) -> RgbMut<'_>;
    Frame::write_grey => fn(&mut Frame, Size) -> PlaneMut<'_>;
    Raster::size => fn(&Mask) -> Size;
    Raster::write => fn(&mut Mask, Size) -> PlaneMut<'_, u8>;
    Raster::plane => fn(&Labels) -> Plane<'_, u16>;
    Raster::plane => fn(&WideLabels) -> Plane<'_, u32>;
    Raster::plane => fn(&Floats) -> Plane<'_, f32>;
    Raster::plane => fn(&Flow) -> Plane<'_, [f32; 2]>;
    Disparity::size => fn(&Disparity) -> Size;
    Disparity::plane => fn(&Disparity) -> Plane<'_, f32>;
    Disparity::valid => fn(&Disparity) -> Plane<'_>;
    Disparity::write => fn(&mut Disparity, Size) -> (PlaneMut<'_, f32>, PlaneMut<'_>);

    List::picture => fn(&List<Point>) -> Size;
    List::start => fn(&mut List<Point>, Size);
    List::push => fn(&mut List<Point>, Point) -> bool;
    List::extend => fn(&mut List<Point>, Vec<Point>) -> usize;
    List::truncate => fn(&mut List<Point>, usize);
    Window::len => fn(&Window<u64>) -> usize;
    Window::is_empty => fn(&Window<u64>) -> bool;
    |window| window.iter().clone().next_back() => fn(&Window<u64>) -> Option<(Header, &u64)>;
    |window| window.payloads().clone().next_back() => fn(&Window<u64>) -> Option<&u64>;
    Window::clear => fn(&mut Window<u64>);
    Window::push => fn(&mut Window<u64>, Header, Held<u64>);

    Blob::new => fn(u32, [u32; 4], Point) -> Blob;
    Labelled::size => fn(&Labelled) -> Size;
    |all| (all.components().len(), all.components().next()) => fn(&Labelled) -> (usize, Option<Blob>);
    SpaceTimeEvent::track => fn(&SpaceTimeEvent) -> &[Sighting];
    PointCluster::mean => fn(&PointCluster) -> &[f32];
    PointCluster::spread => fn(&PointCluster) -> f32;
    Line::strength => fn(&Line) -> f32;
    Line::ends => fn(&Line, Size) -> [[f32; 2]; 2];
    |regions| regions.polygons().next() => fn(&Regions) -> Option<&[[f32; 2]]>;
    Regions::clear => fn(&mut Regions);
    Regions::push => fn(&mut Regions, &[[f32; 2]]) -> bool;
    Bounds::new => fn([f32; 4]) -> Bounds;
    Bounds::sides => fn(Bounds) -> [f32; 2];
    Bounds { low: [0.0; 2], high: [1.0; 2] } => Bounds;
    Track::place => fn(&Track) -> [f32; 2];
    |track| track.trail().clone().next() => fn(&Track) -> Option<[f32; 2]>;
    [Sight::Clear, Sight::Partial, Sight::Predicted] => [Sight; 3];
    [RegionFlow::index, RegionFlow::pixels] => [fn(&RegionFlow) -> usize; 2];
    RegionFlow::name => fn(&RegionFlow) -> Option<&str>;
    RegionFlow::motion_px => fn(&RegionFlow) -> Option<[f32; 2]>;
    RegionFlow::speed_px => fn(&RegionFlow) -> Option<f32>;
    Face::new => fn([u32; 4], u32) -> Face;
    Identity::label => fn(&Identity) -> &str;
    PersonName::as_str => fn(&PersonName) -> &str;
    Motion::is_armed => fn(&Motion) -> bool;
    |motion| motion.zones().next() => fn(&Motion) -> Option<(&str, bool)>;
    MotionEvent::is_start => fn(&MotionEvent) -> bool;
    MotionEvent::id => fn(&MotionEvent) -> u64;
    MotionEvent::zone => fn(&MotionEvent) -> &str;
    MotionEvent::time => fn(&MotionEvent) -> Duration;
    MotionEvent::bounds => fn(&MotionEvent) -> [f32; 4];
    Collected::camera => fn(&Collected) -> &str;
    Collected::frame => fn(&Collected) -> u64;

    Band::size => fn(&Band<u8>) -> Size;
    Band::legend => fn(&Band<u8>) -> Legend<u8>;
    Band::samples => fn(&Band<u16>) -> &[u16];
    Band::plane => fn(&Band<f32>) -> Plane<'_, f32>;
    Band::write => fn(&mut Band<u8>, Size, Legend<u8>) -> &mut [u8];
    Band::locate => fn(&Band<u8>, [f64; 4]) -> Option<[usize; 4]>;
    Band::cut => fn(&Band<u8>, [usize; 4], &mut Band<u8>);
    Legend::with_no_data => fn(Legend<u8>, Option<u16>) -> Legend<u16>;
    [Projection::LatLon, Projection::Mercator, Projection::Utm { zone: 33_u8, south: false }] => [Projection; 3];
    Projection::Geostationary { longitude: 0_f64, height_m: 1_f64, sweeps_y: true } => Projection;
    [Projection::forward, Projection::inverse] => [fn(Projection, [f64; 2]) -> Option<[f64; 2]>; 2];
    [Reference::new, Reference::around] => [fn(Projection, [f64; 4]) -> Option<Reference>; 2];
    Reference::projection => fn(Reference) -> Projection;
    Reference::bounds => fn(Reference) -> [f64; 4];
    [Reference::degrees, Reference::pixel] => [fn(Reference, [f64; 2], Size) -> Option<[f64; 2]>; 2];
}

fields! {
    Blob { area: u32, bounds: [u32; 4], centroid: Point }
    SpaceTimeEvent { start: u64, end: u64, cells: u64, bounds: [f32; 4], centroid: [Option<f32>; 2], cut: bool }
    Sighting { frame: f64, area: f32, centroid: [f32; 2] }
    PointCluster { id: u64, weight: f32 }
    Line { segment: Segment, confidence: f32, count: f32, length: f32 }
    Bounds { low: [f32; 2], high: [f32; 2] }
    Track { id: u64, bounds: Bounds, velocity: [f32; 2], sight: Sight, has_travelled: bool }
    Face { bounds: [u32; 4], votes: u32, identity: Option<Identity> }
    Identity { name: Option<PersonName>, distance: f32 }
    Legend<u8> { reference: Option<Reference>, no_data: Option<u8>, date: Option<Duration> }
}

implement! {
    [Frame, Mask, Labels, WideLabels, Floats, Flow, Disparity, Band<u8>, Band<u16>, Band<f32>]: (Wire + Clone + Debug);
    [u64, f64, Regions, SpaceTimeEvent, Tally, Motion, MotionEvent]: (Wire + Serialize + Clone + Debug);
    [Labelled, Collected, Window<u64>]: (Payload + Serialize + Debug);
    [List<Point>]: (Wire + Serialize + Debug + DerefMut<Target = [Point]>);
    [Point, Segment, Blob, PointCluster, Line, Bounds, Track, RegionFlow, Face]: (Item + Field + Debug);
    [u8, u16, u32, u64, usize, i32, i64, f32, f64, bool, Duration, Size, Option<u8>, [u8; 3]]: (Field);
    [Point, Blob]: (Coordinates);
    [u64, f64]: (Quantity);
    [u8, u16, f32]: (Level);
    [Blob, PointCluster, Line, Bounds, Sight, Sighting, Face, Identity, PersonName]: (Copy + Debug + PartialEq);
    [Legend<u8>, Projection, Reference]: (Copy + Debug + PartialEq);
    [Line, Bounds, Regions, SpaceTimeEvent, MotionEvent, Legend<u8>]: (Default);
    [View]: (Copy + Debug);
}

#[test]
fn a_list_of_a_users_items_is_bounded_and_travels_and_has_a_form_in_json() {
    let shape = Shape::picture(4, 3).with_items(2);
    let [mut sent, mut received] = [(); 2].map(|()| List::<Least>::with_shape(shape));
    sent.start(bound(shape));
    assert_eq!(sent.extend([1, 2, 3].map(Least)), 1);
    let mut bytes = Vec::new();
    sent.encode(&mut bytes);
    received.decode(&bytes, shape).unwrap();
    assert_eq!((received.picture(), &received[..]), (Size::new(4, 3), &[Least(1), Least(2)][..]));
    assert_eq!(serde_json::to_string(&received).unwrap(), r#"{"leasts":[1,2]}"#);
}
