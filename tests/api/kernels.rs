//! The kernels, as a project reaches them.

use std::{
    fmt::{Debug, Display},
    time::Duration,
};

use lenslet::kernels::{
    components::*, convert::*, edges::*, faces::*, flow::*, foreground::*, stereo::*, superpixels::*, *,
};

type Matching<T> = fn(&T, Simd, [Rgb<'_>; 2], PlaneMut<'_, f32>, PlaneMut<'_>, &mut [u8]);
type Advancing<T> = fn(&mut T, Simd, Rgb<'_>, PlaneMut<'_, [f32; 2]>, &mut [u8]) -> Estimate;
type Segmenting<T> = fn(T, Simd, Rgb<'_>, PlaneMut<'_, u16>, &mut [u8]) -> usize;

pin! {
    [lenslet::simd, Simd::detect] => [fn() -> Simd; 2];
    Simd::SCALAR => Simd;
    Simd::available().next() => Option<Simd>;
    Simd::at_most => fn(&str) -> Option<Simd>;
    Simd::name => fn(Simd) -> &'static str;

    [const { Size::new(1, 1) }, Size { width: 1, height: 1 }] => [lenslet::payload::Size; 2];
    Size::area => fn(Size) -> usize;
    Size::fits => fn(Size, Size) -> bool;
    Size::shrunk_to => fn(Size, Size) -> Size;
    [const { Point::new(1.0, 1.0) }, Point { x: 1.0, y: 1.0 }] => [lenslet::payload::Point; 2];
    Point::distance => fn(Point, Point) -> f32;
    Segment { start: Point::default(), end: Point::default() } => lenslet::payload::Segment;
    Segment::length => fn(Segment) -> f32;
    Plane::new => fn(&'a [u8], Size) -> Plane<'a>;
    Plane::with_stride => fn(&'a [f32], Size, usize) -> Plane<'a, f32>;
    Plane::size => fn(&Plane<'a>) -> Size;
    Plane::row => fn(&Plane<'a>, usize) -> &'a [u8];
    |plane| plane.rows().next() => fn(&Plane<'a>) -> Option<&'a [u8]>;
    Plane::crop => fn(&Plane<'a>, usize, usize, Size) -> Plane<'a>;
    PlaneMut::new => fn(&'a mut [u8], Size) -> PlaneMut<'a>;
    PlaneMut::with_stride => fn(&'a mut [f32], Size, usize) -> PlaneMut<'a, f32>;
    PlaneMut::size => fn(&PlaneMut<'a>) -> Size;
    PlaneMut::row_mut => for<'b> fn(&'b mut PlaneMut<'a>, usize) -> &'b mut [u8];
    PlaneMut::as_plane => for<'b> fn(&'b PlaneMut<'a>) -> Plane<'b>;
    PlaneMut::reborrow => for<'b> fn(&'b mut PlaneMut<'a>) -> PlaneMut<'b>;
    Rgb::new => fn([Plane<'a>; 3]) -> Rgb<'a>;
    Rgb::size => fn(&Rgb<'a>) -> Size;
    Rgb::planes => fn(&Rgb<'a>) -> [Plane<'a>; 3];
    Rgb::row => fn(&Rgb<'a>, usize) -> [&'a [u8]; 3];
    RgbMut::new => fn([PlaneMut<'a>; 3]) -> RgbMut<'a>;
    RgbMut::packed => fn(&'a mut [u8], Size) -> RgbMut<'a>;
    RgbMut::size => fn(&RgbMut<'a>) -> Size;
    RgbMut::planes_mut => for<'b> fn(&'b mut RgbMut<'a>) -> [PlaneMut<'b>; 3];
    RgbMut::row_mut => for<'b> fn(&'b mut RgbMut<'a>, usize) -> [&'b mut [u8]; 3];
    RgbMut::as_rgb => for<'b> fn(&'b RgbMut<'a>) -> Rgb<'b>;

    convert::scratch_bytes => fn(Size, Size) -> usize;
    to_rgb => fn(Simd, Picture<'_>, Orientation, RgbMut<'_>, &mut [u8]);
    to_grey => fn(Simd, Picture<'_>, Orientation, PlaneMut<'_>, &mut [u8]);
    pack_rgb => fn(Simd, Rgb<'_>, PlaneMut<'_>);
    rgb_to_yuv420 => fn(Simd, Rgb<'_>, Encoding, [PlaneMut<'_>; 3]);
    Picture::new => fn(Format, Encoding, Size, [Plane<'a>; 3]) -> Picture<'a>;
    Picture::packed => fn(Format, Encoding, Size, &'a [u8]) -> Picture<'a>;
    Picture::size => fn(&Picture<'a>) -> Size;
    Picture::crop => fn(&Picture<'a>, usize, usize, Size) -> Picture<'a>;
    [Format::Grey, Format::Rgb, Format::Bgr, Format::PlanarRgb, Format::Yuyv, Format::Uyvy] => [Format; 6];
    [Format::Nv12, Format::Yuv420, Format::Yuv422, Format::Yuv444] => [Format; 4];
    Format::planes => fn(Format, Size) -> [Size; 3];
    Encoding { matrix: Matrix::Bt601, range: Range::Full } => Encoding;
    [Matrix::Bt601, Matrix::Bt709, Matrix::Bt2020] => [Matrix; 3];
    |range| match range { Range::Limited => 16, Range::Full => 0 } => fn(Range) -> u8;
    Orientation::UPRIGHT => Orientation;
    Orientation::turned => fn(Orientation, usize) -> Orientation;
    [Orientation::mirrored, Orientation::flipped] => [fn(Orientation) -> Orientation; 2];
    Orientation::size => fn(Orientation, Size) -> Size;

    Slic::new => fn(usize, f32) -> Slic;
    [Slic::scratch_bytes, SlicVideo::heap_bytes] => [fn(Size, usize) -> usize; 2];
    Slic::segment => Segmenting<Slic>;
    SlicVideo::new => fn(Size, usize) -> SlicVideo;
    SlicVideo::reset => fn(&mut SlicVideo);
    SlicVideo::segment => fn(&mut SlicVideo, Simd, Slic, Rgb<'_>, PlaneMut<'_, u16>, &mut [u8]) -> usize;
    ColourMerge::new => fn(usize) -> ColourMerge;
    ColourMerge::scratch_bytes => fn(Size) -> usize;
    ColourMerge::segment => Segmenting<ColourMerge>;

    [Background::heap_bytes, Background::scratch_bytes] => [fn(Size) -> usize; 2];
    Background::new => fn(Size) -> Background;
    Background::reset => fn(&mut Background);
    Background::apply => fn(&mut Background, Simd, Rgb<'_>, Duration, &Settings<'_>, PlaneMut<'_>, &mut [u8]) -> Report;
    Settings::for_size => fn(Size) -> Settings<'a>;
    Codebook::STEPS_TO_TRUST => u8;
    [Codebook::heap_bytes, clean_scratch_bytes] => [fn(Size) -> usize; 2];
    Codebook::new => fn(Size) -> Codebook;
    Codebook::reset => fn(&mut Codebook);
    Codebook::apply => fn(&mut Codebook, Simd, Rgb<'_>, u8, u8, PlaneMut<'_>) -> usize;
    Cleaning::new => fn(usize, usize, usize) -> Cleaning;
    clean => fn(Simd, PlaneMut<'_>, Cleaning, &mut [u8]) -> bool;

    find_scratch_bytes => fn(Size) -> usize;
    find => fn(Simd, Plane<'_>, &mut [u8], &mut dyn FnMut(Component));
    Component::new => fn(u32, [u32; 4], Point) -> lenslet::payload::Blob;
    majority => fn(Simd, Plane<'_>, PlaneMut<'_>);
    |kind| match kind { Connectivity::Four => 4, Connectivity::Eight => 8 } => fn(Connectivity) -> u8;
    Connectivity::most_components => fn(Connectivity, Size) -> usize;
    Labelling::heap_bytes => fn(Size, usize) -> usize;
    Labelling::new => fn(Size, usize) -> Labelling;
    Labelling::label => fn(&mut Labelling, Simd, Plane<'_>, Connectivity);
    Labelling::size => fn(&Labelling) -> Size;
    |all| (all.components().len(), all.components().next()) => fn(&Labelling) -> (usize, Option<Component>);
    Labelling::paint => fn(&Labelling, Simd, PlaneMut<'_, u32>);

    Criteria::new => fn(f32, f32, f32) -> Criteria;
    edges::scratch_bytes => fn(Size) -> usize;
    edges => fn(Simd, Rgb<'_>, Criteria, &mut [u8], &mut dyn FnMut(Segment));

    SemiGlobal::new => fn(usize) -> SemiGlobal;
    CostFilter::new => fn(usize) -> CostFilter;
    AcceleratedCostFilter::new => fn(usize) -> AcceleratedCostFilter;
    [SemiGlobal::scratch_bytes, CostFilter::scratch_bytes] => [fn(Size, usize) -> usize; 2];
    AcceleratedCostFilter::scratch_bytes => fn(Size, usize) -> usize;
    SemiGlobal::compute => Matching<SemiGlobal>;
    CostFilter::compute => Matching<CostFilter>;
    AcceleratedCostFilter::compute => Matching<AcceleratedCostFilter>;

    UNKNOWN => [f32; 2];
    [Estimate::Found, Estimate::FirstFrame, Estimate::Resized, Estimate::TooSmall, Estimate::Flat] => [Estimate; 5];
    [Fast::heap_bytes, Fast::scratch_bytes, Svf::heap_bytes, Svf::scratch_bytes] => [fn(Size) -> usize; 4];
    Fast::new => fn(Size) -> Fast;
    Fast::reset => fn(&mut Fast);
    Fast::advance => Advancing<Fast>;
    Svf::ROUNDS => usize;
    Svf::new => fn(Size) -> Svf;
    Svf::reset => fn(&mut Svf);
    Svf::advance => Advancing<Svf>;

    lenslet::read_cascade => fn(&'a str) -> Result<Cascade, lenslet::Error>;
    Cascade::MAX_HEAP_BYTES => usize;
    Cascade::window => fn(&Cascade) -> Size;
    Search::new => fn(f64, usize) -> Search;
    Search::scratch_bytes => fn(Size) -> usize;
    Search::detect => fn(&Search, Simd, &Cascade, Plane<'_>, &mut [u8], &mut dyn FnMut(Detection)) -> usize;
}

fields! {
    Size { width: usize, height: usize }
    Point { x: f32, y: f32 }
    Slic { count: usize, compactness: f32 }
    ColourMerge { count: usize }
    Settings<'_> { tolerance: u8, shadow: f32, absorb_after: Duration, cleaning: Cleaning, ignore: Option<Plane<'_>> }
    Report { blind: bool, restarted: bool, shake: [isize; 2], crowded: bool }
    Cleaning { min_area: usize, close_radius: usize, max_hole_area: usize }
    Criteria { threshold: f32, min_length: f32, tolerance: f32 }
    SemiGlobal { max_disparity: usize }
    CostFilter { max_disparity: usize }
    AcceleratedCostFilter { max_disparity: usize }
    Svf { rounds: usize }
    Search { scale: f64, neighbours: usize, min_width: usize, max_width: usize }
    Detection { x: usize, y: usize, size: Size, windows: usize }
}

implement! {
    [Simd, Plane<'static>, Rgb<'static>, Picture<'static>, Settings<'static>]: (Copy + Debug + Send + Sync);
    [Slic, ColourMerge, Criteria, SemiGlobal, CostFilter, AcceleratedCostFilter, Search]: (Copy + Debug + Send + Sync);
    [Format, Orientation, Connectivity, Estimate, Detection]: (Copy + Debug + Eq);
    [Size, Point, Segment, Encoding, Matrix, Range, Cleaning, Report]: (Copy + Debug + Default + PartialEq);
    [Size]: (Display + Eq);
    [PlaneMut<'static>, RgbMut<'static>, SlicVideo, Background, Codebook, Labelling, Fast, Svf]: (Send + Sync);
    [Cascade]: (Clone + Debug + Send + Sync);
}

#[test]
fn a_project_runs_a_kernel_at_the_level_of_its_firmware() {
    let (size, mask) = (Size::new(4, 2), [0, 9, 9, 0, 0, 9, 9, 0]);
    let (mut scratch, mut found) = (vec![0; find_scratch_bytes(size)], Vec::new());
    find(lenslet::simd(), Plane::new(&mask, size), &mut scratch, &mut |component| found.push(component));
    assert_eq!(found, [Component::new(4, [1, 0, 2, 2], Point::new(2.0, 1.0))]);
    assert_eq!(lenslet::simd().name(), Simd::detect().name());
}
