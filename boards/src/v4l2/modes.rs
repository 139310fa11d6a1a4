//! Choosing among a camera's formats, sizes and rates.

use std::fmt;

use lenslet_kernels::{Size, convert::Format};

use super::{
    Options,
    device::{Code, Device, Identity, Rate, Span},
    formats::{Packing, is_bayer},
    trouble::Trouble,
};

#[derive(Clone, Copy, Debug)]
pub(super) struct Mode {
    pub(super) code: Code,
    pub(super) size: Size,
    pub(super) rate: Rate,
}

impl fmt::Display for Mode {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {} at {} a second", self.code, self.size, self.rate)
    }
}

/// The formats of `device` that can be read, or why there are none.
pub(super) fn readable(device: &dyn Device) -> Result<Vec<(Code, Packing)>, Trouble> {
    let (identity, offered) = (device.identity(), device.formats());
    let readable: Vec<_> = offered.iter().filter_map(|&code| Some((code, Packing::of(code)?))).collect();
    // A Raspberry Pi's receiver lists every format that it could pass on, whatever its sensor gives.
    let is_receiver = ["unicam", "rp1-cfe"].contains(&&*identity.driver) && identity.can(Identity::MEDIA_CONTROLLER);
    if is_receiver || readable.is_empty() && offered.iter().copied().any(is_bayer) {
        Err(Trouble::Bayer)
    } else if offered.is_empty() {
        Err(Trouble::NoSignal)
    } else if readable.is_empty() {
        Err(Trouble::Unreadable(offered))
    } else {
        Ok(readable)
    }
}

/// A colour mode before a grey one; then the most pixels a second that the pipeline can use; then the least work.
pub(super) fn best(device: &dyn Device, options: &Options) -> Result<Mode, Trouble> {
    let readable = readable(device)?;
    let allowed = |code: Code| options.format == "auto" || options.format == code.to_string();
    if !readable.iter().any(|&(code, _)| allowed(code)) {
        return Err(Trouble::NoSuchFormat(options.format.clone(), readable.iter().map(|&(code, _)| code).collect()));
    }
    let mut modes = Vec::new();
    for (code, packing) in readable.into_iter().filter(|&(code, _)| allowed(code)) {
        for size in sizes_to_try(&device.sizes(code), options).into_iter().filter(|size| size.fits(options.max_size)) {
            modes.push((Mode { code, size, rate: best_rate(&device.rates(code, size), options.rate) }, packing));
        }
    }
    if modes.iter().any(|&(_, packing)| packing != Packing::Raw(Format::Grey)) {
        modes.retain(|&(_, packing)| packing != Packing::Raw(Format::Grey));
    }

    let worth =
        |mode: &Mode| mode.size.shrunk_to(options.size).area() as f32 * mode.rate.per_second().min(options.rate);
    let most = modes.iter().map(|(mode, _)| worth(mode)).fold(0.0, f32::max);
    // 29.97 a second is as good as 30, and a row lost in rounding does not matter.
    modes.retain(|(mode, _)| worth(mode) >= 0.98 * most);
    let work = |(mode, packing): &(Mode, Packing)| {
        let per_pixel = match packing {
            Packing::Raw(Format::Rgb | Format::Bgr) => 1.5,
            Packing::Raw(_) => 1.0,
            Packing::Jpeg => 8.0,
        };
        per_pixel * mode.size.area() as f32 * mode.rate.per_second()
    };
    // Of equals the first wins, and drivers list the formats that they prefer first.
    let least = modes.into_iter().min_by(|a, b| work(a).total_cmp(&work(b)));
    least.map(|(mode, _)| mode).ok_or(Trouble::TooLarge(options.max_size))
}

fn sizes_to_try(offered: &[Span<Size, Size>], options: &Options) -> Vec<Size> {
    let wanted = options.size.shrunk_to(options.max_size);
    if offered.is_empty() {
        return vec![wanted];
    }
    let side = |wanted: usize, limit: usize, min: usize, max: usize, step: usize| {
        let step = step.max(1);
        min + step * wanted.saturating_sub(min).div_ceil(step).min(max.min(limit).saturating_sub(min) / step)
    };
    let nearest = |span: &Span<Size, Size>| match *span {
        Span::One(size) => size,
        Span::Between { min, max, step } => Size::new(
            side(wanted.width, options.max_size.width, min.width, max.width, step.width),
            side(wanted.height, options.max_size.height, min.height, max.height, step.height),
        ),
    };
    offered.iter().map(nearest).collect()
}

/// The slowest that is fast enough, else the fastest.
fn best_rate(offered: &[Span<Rate>], wanted: f32) -> Rate {
    let rates = offered.iter().map(|span| match *span {
        Span::One(rate) => rate,
        Span::Between { min, .. } if wanted <= min.per_second() => min,
        Span::Between { max, .. } if wanted >= max.per_second() => max,
        Span::Between { .. } => Rate::near(wanted),
    });
    let by_speed = |a: &Rate, b: &Rate| a.per_second().total_cmp(&b.per_second());
    let enough = rates.clone().filter(|rate| rate.per_second() >= 0.99 * wanted).min_by(by_speed);
    enough.or_else(|| rates.max_by(by_speed)).unwrap_or(Rate::near(wanted))
}
