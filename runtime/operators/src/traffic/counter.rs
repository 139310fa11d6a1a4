//! Counting tracks at lines.

use alloc::sync::Arc;
use core::time::Duration;

use lenslet_core::{About, Context, MAX_FIGURES, Needs, Outcome, Reduce, Shape, Values};
use lenslet_kernels::Size;

use super::{
    Tally, Track,
    boxes::{in_fractions, in_pixels},
    following::MAX_GAP,
    ground::{Ground, Histories},
    layout::{CountingLine, Layout},
    name::Name,
    passages::{Passage, Passages, breadth},
    proposal::Proposal,
    stops::Stops,
    tally::{Crossing, Event, EventKind, LengthClass},
    values::{self, *},
};
use crate::{
    draw::polygon_holds,
    payload::{Frame, List, bound},
    road::{Aim, Regions, Seen},
};

/// A gap between frames of this length is an event. Shorter ones only lower the observed share.
const OUTAGE: Duration = Duration::from_secs(5);
/// After the camera has moved, a line is in doubt until this many vehicles have crossed it.
const DOUBT_VEHICLES: u8 = 10;
/// A wrong-way vehicle has come this many of its sizes. A box that jumps between two vehicles has not.
const WRONG_WAY_TRAVEL: f32 = 0.7;

/// The counter, without the file that its layout is kept in.
pub struct Counting {
    site: Site,
    passages: Passages,
    stops: Stops,
    proposal: Proposal,
    aim: Aim,
    file: Option<Arc<str>>,
    /// The layout is an earlier run's, and has yet to meet a picture.
    is_restored: bool,
    /// The time of the last frame.
    last: Option<Duration>,
    /// Of the settings that the lines were last taken from.
    generation: Option<u32>,
}

/// What turns a passage into a crossing.
struct Site {
    layout: Layout,
    revision: u32,
    picture: Size,
    ground: Option<Ground>,
    histories: Histories,
}

impl Counting {
    /// Goes on from the `layout` of an earlier run, and asks for its own to be saved in `file`.
    pub fn restore(&mut self, layout: &Layout, file: Option<Arc<str>>) {
        self.site.layout.copy(layout);
        (self.file, self.is_restored) = (file, true);
    }

    /// Says what is taken over from an earlier run, and doubts it in a picture of another shape.
    fn inherit(&mut self, cx: &Context<'_>, tally: &mut Tally) {
        let (Site { layout, picture, .. }, file) = (&mut self.site, self.file.as_deref().unwrap_or("the state"));
        if layout.proposed.is_some() && cx.get(&LINE).is_empty() && cx.get(&LINES).is_empty() {
            log::info!("counting at the line kept in {file}; delete that to start afresh");
        }
        if layout.is_of_another_shape(*picture) && !layout.lines.is_empty() {
            let [width, height] = layout.picture;
            log::warn!(
                "{file} was learnt in pictures of {width}x{height}, and these are {picture}; \
                 if this is another view, delete it or give another `--state`"
            );
            layout.landmarks.clear();
            self.doubt_lines(tally);
        }
    }

    fn doubt_lines(&mut self, tally: &mut Tally) {
        tally.raise(Event::new(EventKind::CameraMoved));
        self.site.layout.lines.iter_mut().for_each(|line| line.doubt = DOUBT_VEHICLES);
        (self.proposal, self.site.revision) = (Proposal::default(), self.site.revision + 1);
        self.stops.clear();
    }

    /// Makes the lines those that the user gives, or else the proposed one. A line that stays keeps what it has learnt.
    fn take_settings(&mut self, cx: &mut Context<'_>) {
        let (layout, ends) = (&mut self.site.layout, |points: &[[f32; 2]]| <[[f32; 2]; 2]>::try_from(points).ok());
        let named = cx.get(&LINES).iter().filter_map(|line| Some((line.name(), ends(line.points())?)));
        let main = ends(cx.get(&LINE)).or(layout.proposed.filter(|_| named.clone().next().is_none()));
        let main = main.filter(|_| named.clone().all(|(name, _)| name != MAIN));
        let wanted = main.map(|ends| (MAIN, ends)).into_iter().chain(named).take(MAX_FIGURES);

        let is = |line: &CountingLine, (name, ends): (&str, _)| &*line.name == name && line.ends == ends;
        let before = layout.lines.len();
        self.passages
            .renumber(|old| wanted.clone().position(|one| layout.lines.get(old).is_some_and(|line| is(line, one))));
        layout.lines.retain(|line| wanted.clone().any(|one| is(line, one)));
        let kept = layout.lines.len();
        for (index, one) in wanted.enumerate() {
            match layout.lines.iter().position(|line| is(line, one)) {
                Some(found) => layout.lines.swap(index, found),
                None if layout.lines.len() < MAX_FIGURES => layout.lines.insert(index, CountingLine::new(one.0, one.1)),
                None => {}
            }
        }
        let lanes = cx.get(&LANES);
        cx.overflowed(layout.lines.iter_mut().map(|line| line.take_lanes(lanes)).sum());
        self.site.revision += u32::from(before != kept || kept != layout.lines.len());

        let (ground, metres) = (cx.get(&GROUND), cx.get(&GROUND_METRES));
        if let Err(mistake) = Ground::check(ground, metres) {
            log::warn!("no speeds are measured: {mistake}");
        }
        self.site.ground = Ground::new(ground, metres, self.site.picture);
        self.generation = Some(cx.header().generation);
    }

    /// Whether the camera shows its usual view.
    fn watch_view(&mut self, cx: &mut Context<'_>, frame: &Frame, seconds: f32, tally: &mut Tally) -> bool {
        let layout = &mut self.site.layout;
        match self.aim.look(frame, seconds, cx.scratch(), &mut layout.landmarks) {
            Some(Seen::Landmarks) => self.site.revision += 1,
            Some(Seen::Blank) => tally.raise(Event::new(EventKind::ViewLost)),
            Some(Seen::Again) => tally.raise(Event::new(EventKind::ViewRestored)),
            Some(Seen::Moved) => self.doubt_lines(tally),
            None => {}
        }
        self.aim.is_steady()
    }

    fn conclude(&mut self, cx: &mut Context<'_>, tally: &mut Tally) -> Outcome {
        tally.layout.copy(&self.site.layout);
        (tally.picture, tally.revision, tally.file) = (self.site.picture, self.site.revision, self.file.clone());
        tally.events.iter().for_each(|event| tell(event, &self.site.layout, cx.header().sequence));
        cx.overflowed(core::mem::take(&mut tally.overflows) + core::mem::take(&mut self.passages.overflows));
        Outcome::Ready
    }
}

impl Site {
    fn count(&mut self, cx: &Context<'_>, passage: &Passage, tally: &mut Tally) {
        let (line, track) = (&mut self.layout.lines[passage.line], &passage.track);
        let way = line.way(passage.rightwards, self.picture);
        let breadth = breadth(line.ends.map(|end| in_pixels(end, self.picture)), track.bounds);
        let index = if line.has_given_lanes {
            let given = cx.get(&LANES).iter().find(|lane| polygon_holds(lane.points(), line.at(passage.position)));
            given.and_then(|lane| line.lanes.named(lane.name()))
        } else {
            line.lanes.find(passage.position, breadth)
        };
        let right_way = index.and_then(|index| line.lanes.0[index].way());
        let mut is_news = line.doubt == 1;
        if let Some(lane) = index.map(|index| &mut line.lanes.0[index]) {
            lane.add(passage.position, breadth, way);
            is_news |= right_way.is_none() && lane.way().is_some();
            is_news |= !line.has_given_lanes && line.lanes.number();
        }
        self.revision += u32::from(is_news);

        let (name, lane) = (line.name.clone(), index.and_then(|index| line.lanes.name_of(index)));
        if right_way == Some(1 - way) && !line.is_in_doubt() && track.recent_travel() >= WRONG_WAY_TRAVEL {
            let event = Event { line: Some(name.clone()), lane: lane.clone(), ..Event::new(EventKind::WrongWay) };
            tally.raise(event.of_vehicle(track.id, in_fractions(track.place(), self.picture)));
        }
        (line.totals[way], line.doubt) = (line.totals[way].saturating_add(1), line.doubt.saturating_sub(1));

        let measured = self.ground.as_ref().and_then(|ground| self.histories.measure(track.id, passage.time, ground));
        let class = |metres: f32| match (metres < cx.get(&MEDIUM_FROM), metres < cx.get(&LONG_FROM)) {
            (true, _) => LengthClass::Short,
            (_, true) => LengthClass::Medium,
            _ => LengthClass::Long,
        };
        tally.count(Crossing {
            frame: passage.frame,
            time: passage.time,
            line: name,
            direction: line.directions(self.picture)[way],
            lane,
            vehicle: track.id,
            speed_kmh: measured.map(|(speed, _)| libm::roundf(36.0 * speed) / 10.0),
            length_class: measured.map(|(_, metres)| class(metres)),
        });
    }
}

fn tell(event: &Event, layout: &Layout, frame: u64) {
    let (line, seconds) = (event.line.as_deref().unwrap_or_default(), event.seconds.unwrap_or_default());
    match event.event {
        EventKind::LineProposed => {
            let [[x0, y0], [x1, y1]] = layout.proposed.unwrap_or_default();
            log::info!("counting from frame {frame} at the proposed line [[{x0:?},{y0:?}],[{x1:?},{y1:?}]]")
        }
        EventKind::CameraMoved => {
            log::warn!("the camera has moved by frame {frame}; check that its lines are on the road")
        }
        EventKind::ViewLost => log::warn!("the picture is blank by frame {frame}, so nothing is observed"),
        EventKind::ViewRestored => log::info!("the picture is back by frame {frame}"),
        EventKind::StoppedVehicle => log::info!("a vehicle has stood for {seconds:.0} s by frame {frame}"),
        EventKind::WrongWay => log::warn!("a vehicle crossed `{line}` the wrong way by frame {frame}"),
        _ => {}
    }
}

impl Reduce for Counting {
    type Input<'a> = (&'a List<Track>, &'a Frame, Option<&'a Regions>);
    type Output = Tally;
    const ABOUT: About = values::ABOUT;

    fn needs(_: &Values, inputs: &[Shape]) -> Needs {
        let (tracks, size) = (inputs[0].items, bound(inputs[1]));
        let layout = Layout::heap_bytes(Aim::landmark_bytes(size));
        let state = Passages::bytes(tracks) + Histories::bytes(tracks) + Aim::bytes(size) + layout;
        Needs::output(inputs[1]).state(state).scratch(Aim::scratch_bytes(size))
    }

    fn new(_: &Values, inputs: &[Shape]) -> Self {
        let (tracks, size) = (inputs[0].items, bound(inputs[1]));
        let (layout, histories) = (Layout::with_room(Aim::landmark_bytes(size)), Histories::new(tracks));
        Self {
            site: Site { layout, revision: 0, picture: Size::default(), ground: None, histories },
            passages: Passages::new(tracks),
            stops: Stops::default(),
            proposal: Proposal::default(),
            aim: Aim::new(size),
            file: None,
            is_restored: false,
            last: None,
            generation: None,
        }
    }

    /// The layout stays, as it does when the firmware is started again.
    fn reset(&mut self) {
        self.passages.clear();
        self.stops.clear();
        (self.proposal, self.last, self.generation) = (Proposal::default(), None, None);
    }

    fn reduce(&mut self, cx: &mut Context<'_>, (tracks, frame, road): Self::Input<'_>, tally: &mut Tally) -> Outcome {
        let (header, picture) = (cx.header(), tracks.picture());
        let resized = core::mem::replace(&mut self.site.picture, picture) != picture;
        let gap = self.last.replace(header.time).and_then(|last| header.time.checked_sub(last));
        tally.start();
        if resized || self.generation != Some(header.generation) {
            self.take_settings(cx);
        }
        if picture.area() > 0 {
            if core::mem::take(&mut self.is_restored) {
                self.inherit(cx, tally);
            }
            self.site.layout.picture = [picture.width, picture.height];
        }
        if let Some(gap) = gap.filter(|&gap| gap >= OUTAGE) {
            tally.raise(Event::lasting(EventKind::Outage, gap.as_secs_f64()));
        }
        let seconds = gap.unwrap_or_default().as_secs_f32();
        if !self.watch_view(cx, frame, seconds, tally) {
            self.passages.interrupt();
            return self.conclude(cx, tally);
        }
        tally.watched = gap.filter(|_| seconds <= MAX_GAP && !resized).unwrap_or_default();

        let lines = self.site.layout.lines.iter().map(|line| line.ends.map(|end| in_pixels(end, picture)));
        let lines: heapless::Vec<_, MAX_FIGURES> = lines.collect();
        self.passages
            .observe(tracks, &lines, (header.sequence, header.time), |passage| self.site.count(cx, passage, tally));
        if self.site.ground.is_some() {
            self.site.histories.observe(tracks, header.time);
        }
        if frame.size() == picture && picture.area() > 0 {
            let after = Duration::from_secs_f32(cx.get(&STOPPED_AFTER));
            self.stops.observe(tracks, frame.rgb().planes()[1], header.time, after, tally);
        }
        if lines.is_empty()
            && let Some(ends) =
                self.proposal.observe((tracks, picture), road, tally.watched.as_secs_f32(), cx.get(&PROPOSE_AFTER))
        {
            self.site.layout.proposed = Some(ends);
            self.take_settings(cx);
            tally.raise(Event { line: Some(Name::new(MAIN)), ..Event::new(EventKind::LineProposed) });
        }
        self.conclude(cx, tally)
    }

    fn finish(&mut self, cx: &mut Context<'_>, tally: &mut Tally) -> Outcome {
        tally.start();
        self.passages.finish(|passage| self.site.count(cx, passage, tally));
        if tally.crossings.is_empty() { Outcome::Nothing } else { self.conclude(cx, tally) }
    }
}
