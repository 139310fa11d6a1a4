//! From longitude and latitude on WGS 84 to a flat map, and back.

use core::{fmt, str::FromStr};

use libm::{asin, asinh, atan, atan2, atanh, cos, cosh, hypot, remainder, sin, sincos, sinh, sqrt, tan};

const RADIUS_M: f64 = 6_378_137.0;
const FLATTENING: f64 = 1.0 / 298.257_223_563;
/// The square of the polar radius over the equatorial one.
const SQUASH: f64 = (1.0 - FLATTENING) * (1.0 - FLATTENING);
/// Of the GOES satellites, above the equator.
const HEIGHT_M: f64 = 35_786_023.0;

// Krüger's series for the transverse Mercator, to the third power of the third flattening.
const N: f64 = FLATTENING / (2.0 - FLATTENING);
const N2: f64 = N * N;
const N3: f64 = N * N2;
const UTM_RADIUS_M: f64 = 0.9996 * RADIUS_M / (1.0 + N) * (1.0 + N2 / 4.0 + N2 * N2 / 64.0);
const TO_MAP: [f64; 3] =
    [N / 2.0 - N2 * 2.0 / 3.0 + N3 * 5.0 / 16.0, N2 * 13.0 / 48.0 - N3 * 3.0 / 5.0, N3 * 61.0 / 240.0];
const FROM_MAP: [f64; 3] = [-N / 2.0 + N2 * 2.0 / 3.0 - N3 * 37.0 / 96.0, -N2 / 48.0 - N3 / 15.0, -N3 * 17.0 / 480.0];
const TO_LATITUDE: [f64; 3] = [2.0 * N - N2 * 2.0 / 3.0 - 2.0 * N3, N2 * 7.0 / 3.0 - N3 * 8.0 / 5.0, N3 * 56.0 / 15.0];
const UTM_EASTING_M: f64 = 500_000.0;
const UTM_SOUTH_M: f64 = 10_000_000.0;
/// The series fail far from the zone. This is about 50° of longitude at the equator.
const UTM_REACH: f64 = 1.0;

/// A way to lay the Earth flat. As text: `latlon`, `mercator`, `utm 19N`, or `geostationary -75`, which `sweep=y` and
/// `height=METRES` may follow.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Projection {
    /// Longitude and latitude themselves, in degrees.
    LatLon,
    /// The spherical Mercator of web maps and weather charts, in metres.
    Mercator,
    /// Universal Transverse Mercator, in metres.
    Utm {
        /// From 1 to 60.
        zone: u8,
        /// Whether northings count from 10,000 km south of the equator.
        south: bool,
    },
    /// A satellite's scanning angles times its height, in metres.
    Geostationary {
        /// Of the point below it, in degrees.
        longitude: f64,
        /// Above that point.
        height_m: f64,
        /// Whether it scans as Meteosat and Himawari do, and not as GOES.
        sweeps_y: bool,
    },
}

impl Projection {
    /// The x and y of a longitude and a latitude in degrees, or `None` if the map does not show that place.
    pub fn forward(self, [longitude, latitude]: [f64; 2]) -> Option<[f64; 2]> {
        let phi = Some(latitude).filter(|latitude| latitude.abs() <= 90.0 && longitude.is_finite())?.to_radians();
        match self {
            Self::LatLon => Some([longitude, latitude]),
            Self::Mercator => Some([RADIUS_M * longitude.to_radians(), RADIUS_M * asinh(tan(phi))]),
            Self::Utm { zone, south } => {
                let (sine, cosine) = sincos((longitude - meridian(zone)).to_radians());
                let eccentricity = sqrt(1.0 - SQUASH);
                let conformal = sinh(asinh(tan(phi)) - eccentricity * atanh(eccentricity * sin(phi)));
                let across = asinh(sine / hypot(conformal, cosine));
                let [x, y] = series(TO_MAP, [across, atan2(conformal, cosine)]);
                let northing = UTM_RADIUS_M * y + if south { UTM_SOUTH_M } else { 0.0 };
                (across.abs() <= UTM_REACH && cosine > 0.0).then_some([UTM_EASTING_M + UTM_RADIUS_M * x, northing])
            }
            Self::Geostationary { longitude: below, height_m, sweeps_y } => {
                // In Earth radii from its centre: towards the satellite, east, and north.
                let ((sine, cosine), (up, out)) = (sincos((longitude - below).to_radians()), sincos(phi));
                let normal = 1.0 / sqrt(out * out + SQUASH * up * up);
                let (front, east, north) = (normal * out * cosine, normal * out * sine, normal * SQUASH * up);
                let orbit = 1.0 + height_m / RADIUS_M;
                let depth = orbit - front;
                let angles = match sweeps_y {
                    true => [east / depth, north / hypot(east, depth)],
                    false => [east / hypot(north, depth), north / depth],
                };
                (front * orbit >= 1.0).then(|| angles.map(|tangent| height_m * atan(tangent)))
            }
        }
    }

    /// The longitude and latitude of an x and a y, or `None` if that is off the Earth.
    pub fn inverse(self, [x, y]: [f64; 2]) -> Option<[f64; 2]> {
        match self {
            Self::LatLon => (y.abs() <= 90.0).then_some([x, y]),
            Self::Mercator => Some([x / RADIUS_M, atan(sinh(y / RADIUS_M))].map(f64::to_degrees)),
            Self::Utm { zone, south } => {
                let on_map = [x - UTM_EASTING_M, y - if south { UTM_SOUTH_M } else { 0.0 }].map(|m| m / UTM_RADIUS_M);
                let [across, along] = series(FROM_MAP, on_map);
                let conformal = asin(sin(along) / cosh(across));
                let [_, phi] = series(TO_LATITUDE, [0.0, conformal]);
                let longitude = remainder(meridian(zone) + atan2(sinh(across), cos(along)).to_degrees(), 360.0);
                (on_map[0].abs() <= UTM_REACH && on_map[1].abs() <= 2.0).then_some([longitude, phi.to_degrees()])
            }
            Self::Geostationary { longitude: below, height_m, sweeps_y } => {
                let [east, north] = [x, y].map(|m| if m.abs() < height_m { tan(m / height_m) } else { f64::NAN });
                let [east, north] =
                    if sweeps_y { [east, north * hypot(1.0, east)] } else { [east * hypot(1.0, north), north] };
                // Where the ray first meets the ellipsoid.
                let (orbit, slant) = (1.0 + height_m / RADIUS_M, 1.0 + east * east + north * north / SQUASH);
                let depth = (orbit - sqrt(orbit * orbit - slant * (orbit * orbit - 1.0))) / slant;
                let (front, east, north) = (orbit - depth, depth * east, depth * north);
                let longitude = remainder(below + atan2(east, front).to_degrees(), 360.0);
                depth.is_finite().then(|| [longitude, atan(north / SQUASH / hypot(front, east)).to_degrees()])
            }
        }
    }

    /// How far x goes once round the Earth, if meridians are upright lines and parallels level ones.
    pub(super) fn turn(self) -> Option<f64> {
        match self {
            Self::LatLon => Some(360.0),
            Self::Mercator => Some(core::f64::consts::TAU * RADIUS_M),
            _ => None,
        }
    }

    pub(super) fn is_sound(self) -> bool {
        match self {
            Self::LatLon | Self::Mercator => true,
            Self::Utm { zone, .. } => (1..=60).contains(&zone),
            Self::Geostationary { longitude, height_m, .. } => {
                longitude.abs() <= 360.0 && (1e5..1e9).contains(&height_m)
            }
        }
    }

    fn parse(text: &str) -> Option<Self> {
        let mut words = text.split_whitespace();
        let projection = match words.next()? {
            "latlon" => Self::LatLon,
            "mercator" => Self::Mercator,
            "utm" => {
                let word = words.next()?;
                let zone = word.strip_suffix(['N', 'n', 'S', 's'])?.parse().ok()?;
                Self::Utm { zone, south: word.ends_with(['S', 's']) }
            }
            "geostationary" => {
                let (longitude, mut height_m, mut sweeps_y) = (words.next()?.parse().ok()?, HEIGHT_M, false);
                for word in words.by_ref() {
                    match word.split_once('=')? {
                        ("sweep", axis @ ("x" | "y")) => sweeps_y = axis == "y",
                        ("height", metres) => height_m = metres.parse().ok()?,
                        _ => return None,
                    }
                }
                Self::Geostationary { longitude, height_m, sweeps_y }
            }
            _ => return None,
        };
        (words.next().is_none() && projection.is_sound()).then_some(projection)
    }
}

fn meridian(zone: u8) -> f64 {
    6.0 * f64::from(zone) - 183.0
}

/// z + Σ terms[k] sin(2(k + 1)z), for z = y + ix.
fn series(terms: [f64; 3], [x, y]: [f64; 2]) -> [f64; 2] {
    let times = |a: [f64; 2], b: [f64; 2]| [a[0] * b[0] - a[1] * b[1], a[0] * b[1] + a[1] * b[0]];
    let ((sine, cosine), grown) = (sincos(2.0 * y), sinh(2.0 * x));
    let even = sqrt(1.0 + grown * grown);
    let (sine, cosine) = ([sine * even, cosine * grown], [cosine * even, -sine * grown]);
    // sin 2w = 2 sin w cos w, and sin 3w = sin w (4 cos² w - 1).
    let inner = times(cosine, [2.0 * terms[1] + 4.0 * terms[2] * cosine[0], 4.0 * terms[2] * cosine[1]]);
    let sum = times(sine, [terms[0] - terms[2] + inner[0], inner[1]]);
    [x + sum[1], y + sum[0]]
}

impl FromStr for Projection {
    type Err = lenslet_core::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Self::parse(text).ok_or_else(|| {
            Self::Err::input(format_args!(
                "`projection` cannot be {text:?}; write \"latlon\", \"mercator\", a zone such as \"utm 19N\", or a \
                 satellite's longitude such as \"geostationary -75\" or \"geostationary 0 sweep=y height=35785831\""
            ))
        })
    }
}

impl fmt::Display for Projection {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::LatLon => formatter.write_str("latlon"),
            Self::Mercator => formatter.write_str("mercator"),
            Self::Utm { zone, south } => write!(formatter, "utm {zone}{}", if south { 'S' } else { 'N' }),
            Self::Geostationary { longitude, height_m, sweeps_y } => {
                let axis = if sweeps_y { 'y' } else { 'x' };
                write!(formatter, "geostationary {longitude} sweep={axis} height={height_m}")
            }
        }
    }
}
