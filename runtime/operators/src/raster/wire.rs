//! A band as bytes: a head of fixed length, and then its rows with no padding.

use alloc::vec::Vec;
use core::time::Duration;

use bytemuck::{Pod, Zeroable};
use lenslet_core::{Error, Payload, Shape};
use lenslet_kernels::Size;

use super::{Band, Legend, Level, Projection, Reference};
use crate::{payload::bound, wire::Wire};

const NO_DATE: u64 = u64::MAX;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Head {
    size: [u32; 2],
    /// NaN if there is no marker.
    no_data: f32,
    /// 0 for none, 1 latitude and longitude, 2 Mercator, 3 and 4 UTM north and south, 5 and 6 sweeping x and y.
    projection: u16,
    zone: u16,
    date_ns: u64,
    /// The satellite's longitude and height.
    satellite: [f64; 2],
    bounds: [f64; 4],
}

impl Head {
    fn new<T: Level>(size: Size, legend: Legend<T>) -> Self {
        let (projection, zone, satellite) = match legend.reference.map(Reference::projection) {
            None => (0, 0, [0.0; 2]),
            Some(Projection::LatLon) => (1, 0, [0.0; 2]),
            Some(Projection::Mercator) => (2, 0, [0.0; 2]),
            Some(Projection::Utm { zone, south }) => (3 + u16::from(south), zone.into(), [0.0; 2]),
            Some(Projection::Geostationary { longitude, height_m, sweeps_y }) => {
                (5 + u16::from(sweeps_y), 0, [longitude, height_m])
            }
        };
        Self {
            size: [size.width as u32, size.height as u32],
            no_data: legend.no_data.map_or(f32::NAN, T::into),
            projection,
            zone,
            date_ns: legend.date.and_then(|date| date.as_nanos().try_into().ok()).unwrap_or(NO_DATE),
            satellite,
            bounds: legend.reference.map_or([0.0; 4], Reference::bounds),
        }
    }

    fn legend<T: Level>(&self) -> Option<Legend<T>> {
        let [longitude, height_m] = self.satellite;
        let projection = match self.projection {
            0 => None,
            1 => Some(Projection::LatLon),
            2 => Some(Projection::Mercator),
            3 | 4 => Some(Projection::Utm { zone: self.zone.try_into().ok()?, south: self.projection == 4 }),
            5 | 6 => Some(Projection::Geostationary { longitude, height_m, sweeps_y: self.projection == 6 }),
            _ => return None,
        };
        let reference = match projection {
            Some(projection) => Some(Reference::new(projection, self.bounds)?),
            None => None,
        };
        let no_data = (!self.no_data.is_nan()).then(|| T::nearest(self.no_data));
        let date = (self.date_ns != NO_DATE).then(|| Duration::from_nanos(self.date_ns));
        no_data.is_none_or(|marker| marker.into() == self.no_data).then_some(Legend { reference, no_data, date })
    }
}

impl<T: Level> Wire for Band<T> {
    const CUTS: bool = true;
    const LOCATES: bool = true;

    fn encode(&self, bytes: &mut Vec<u8>) {
        bytes.extend_from_slice(bytemuck::bytes_of(&Head::new(self.size(), self.legend())));
        bytes.extend_from_slice(bytemuck::cast_slice(self.samples()));
    }

    fn decode(&mut self, bytes: &[u8], shape: Shape) -> Result<(), Error> {
        let damaged = || Error::failed(format_args!("these bytes are no {}", Self::NAME));
        let (head, samples) = bytes.split_at_checked(size_of::<Head>()).ok_or_else(damaged)?;
        let head: Head = bytemuck::pod_read_unaligned(head);
        let (size, limit) = (Size::new(head.size[0] as usize, head.size[1] as usize), bound(shape));
        if !size.fits(limit) {
            let name = Self::NAME;
            return Err(Error::input(format_args!("a {name} of {size} is over the limit of {limit}; raise `size`")));
        } else if samples.is_empty() || samples.len() != size.area() * size_of::<T>() {
            return Err(damaged());
        }
        bytemuck::cast_slice_mut(self.write(size, head.legend().ok_or_else(damaged)?)).copy_from_slice(samples);
        Ok(())
    }

    fn extent(&self) -> Size {
        self.size()
    }

    fn locate(&self, degrees: [f64; 4]) -> Option<[usize; 4]> {
        Band::locate(self, degrees)
    }

    fn cut(&self, area: [usize; 4], into: &mut Self) {
        Band::cut(self, area, into);
    }
}
