//! Frames in the terminal, for a first look at a box over SSH.

use std::{
    env,
    fmt::Write,
    io,
    time::{Duration, Instant},
};

use lenslet_core::{About, Context, Error, Needs, Setup, Shape, Sink, Value, Values};
use lenslet_kernels::{Rgb, Size};
use lenslet_operators::payload::Frame;

use crate::screen;

const COLUMNS: Value<usize> = Value::whole("columns", 96, [16, 400], "The widest that it is drawn, in characters");

/// Between pictures, on the viewer's own clock: a terminal cannot follow a file that is read at full speed.
const INTERVAL: Duration = Duration::from_millis(100);
/// Left free for the log and the progress.
const SPARE_ROWS: usize = 4;

/// Draws frames in coloured characters when standard error is a terminal, and otherwise discards them.
#[derive(Debug)]
pub struct Preview {
    true_colour: bool,
    shown: Option<Instant>,
}

impl Sink for Preview {
    type Input<'a> = &'a Frame;
    const ABOUT: About =
        About::new("preview", "Shows frames in the terminal, if there is one").values(&[COLUMNS.spec()]).blocks();

    fn needs(_: &Values, _: &[Shape]) -> Needs {
        Needs::default()
    }

    fn open(_: &Setup<'_>) -> Result<Option<Self>, Error> {
        let has_colour = env::var_os("NO_COLOR").is_none() && env::var("TERM").is_ok_and(|term| term != "dumb");
        let true_colour = env::var("COLORTERM").is_ok_and(|depth| depth == "truecolor" || depth == "24bit");
        Ok((has_colour && terminal_size().is_some()).then_some(Self { true_colour, shown: None }))
    }

    fn write(&mut self, cx: &mut Context<'_>, frame: &Frame) -> Result<(), Error> {
        if self.shown.is_none_or(|shown| shown.elapsed() >= INTERVAL)
            && let Some(Size { width, height }) = terminal_size()
        {
            let room = Size::new((width - 1).min(cx.get(&COLUMNS)), 2 * (height - SPARE_ROWS));
            screen::show_picture(&characters(frame.rgb(), frame.size().shrunk_to(room), self.true_colour));
            self.shown = Some(Instant::now());
        }
        Ok(())
    }
}

/// In characters, if there is a terminal with room for a picture.
fn terminal_size() -> Option<Size> {
    let size = rustix::termios::tcgetwinsize(io::stderr()).ok()?;
    Some(Size::new(size.ws_col.into(), size.ws_row.into())).filter(|size| size.width > 1 && size.height > SPARE_ROWS)
}

/// Each character is two pixels: a half block, on its background.
fn characters(picture: Rgb<'_>, size: Size, true_colour: bool) -> String {
    let mut text = String::new();
    for y in (0..size.height).step_by(2) {
        for x in 0..size.width {
            for (layer, y) in [(38, y), (48, (y + 1).min(size.height - 1))] {
                let colour @ [red, green, blue] = mean(picture, size, x, y);
                let _ = match true_colour {
                    true => write!(text, "\x1b[{layer};2;{red};{green};{blue}m"),
                    false => write!(text, "\x1b[{layer};5;{}m", palette_index(colour)),
                };
            }
            text.push('▀');
        }
        text.push_str("\x1b[0m\n");
    }
    text
}

/// The colour at `x`, `y` of `picture` shrunk to `size`.
fn mean(picture: Rgb<'_>, size: Size, x: usize, y: usize) -> [usize; 3] {
    let span = |at: usize, from: usize, to: usize| at * from / to..(at + 1) * from / to;
    let (columns, rows) = (span(x, picture.size().width, size.width), span(y, picture.size().height, size.height));
    picture.planes().map(|plane| {
        let pixels = rows.clone().flat_map(|row| &plane.row(row)[columns.clone()]);
        pixels.map(|&pixel| usize::from(pixel)).sum::<usize>() / (rows.len() * columns.len()).max(1)
    })
}

/// The nearest of the 256 colours that every terminal has: a ramp of greys, and a cube of six levels.
fn palette_index(colour: [usize; 3]) -> usize {
    let grey = colour.iter().sum::<usize>() / 3;
    if colour.iter().all(|level| level.abs_diff(grey) < 12) {
        return 232 + (grey.saturating_sub(3) / 10).min(23);
    }
    let [red, green, blue] = colour.map(|level| if level < 48 { 0 } else { ((level - 35) / 40).max(1) });
    16 + 36 * red + 6 * green + blue
}

#[cfg(test)]
mod tests {
    use lenslet_kernels::Plane;

    use super::*;

    #[test]
    fn two_rows_of_means_make_one_of_characters() {
        let (size, red, dark) = (Size::new(2, 4), [255, 255, 255, 255, 0, 0, 20, 20], [0; 8]);
        let picture = Rgb::new([&red, &dark, &dark].map(|plane| Plane::new(plane, size)));
        assert_eq!(characters(picture, Size::new(1, 2), true), "\x1b[38;2;255;0;0m\x1b[48;2;10;0;0m▀\x1b[0m\n");
        assert_eq!(characters(picture, Size::new(1, 2), false), "\x1b[38;5;196m\x1b[48;5;232m▀\x1b[0m\n");
    }
}
