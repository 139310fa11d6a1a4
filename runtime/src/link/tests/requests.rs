//! Regions, rates and delays.

use lenslet_link::{Config, Endpoint, Event, Region, Request, TakeOptions, Taker};
use lenslet_operators::raster::{Band, Projection, Reference};

use super::*;

fn corners(corners: [[f32; 2]; 2]) -> (&'static str, Setting) {
    ("pixels", Setting::points(&corners))
}

fn assert_shows(part: &Frame, number: u64, [left, top, width, height]: [usize; 4]) {
    let expected = (top..top + height).flat_map(|y| (left..left + width).map(move |x| pixel(number, x, y)));
    assert_eq!(part.size(), Size::new(width, height));
    assert!(part.grey().unwrap().rows().flatten().copied().eq(expected), "frame {number}");
}

#[test]
fn nested_regions_a_rate_and_a_delay_are_exact() {
    let address = free_address();
    let mut publisher = Publisher::<Frame>::at(&address, &[lossless(), ("wait_for", 4.into())]);
    let asked = [
        (vec![("region", [0.25, 0.0, 0.75, 0.5].into())], [10, 0, 30, 15], 1, 0),
        (vec![corners([[12.0, 3.0], [17.0, 9.0]]), ("size", [5, 6].into())], [12, 3, 5, 6], 1, 0),
        (vec![corners([[13.0, 4.0], [15.0, 5.0]]), ("delay", 2.into())], [13, 4, 2, 1], 1, 2),
        (vec![("rate", 10.into())], [0, 0, 40, 30], 3, 0),
    ];
    thread::scope(|scope| {
        for (settings, area, step, delay) in asked {
            let mut taker = subscriber::<Frame>(&address, &[settings, vec![lossless()]].concat());
            scope.spawn(move || {
                for number in (delay..90).step_by(step) {
                    assert_eq!(taker.next(), Ok(Reading::At(header(number).time)));
                    assert_shows(&taker.payload, number - delay, area);
                }
                assert_eq!(taker.next(), Ok(Reading::End));
            });
        }
        (0..90).for_each(|number| publisher.send(number, frame(number)));
        publisher.sink.close().unwrap();
    });
}

fn ask(endpoint: &Endpoint, request: Request) -> Result<Taker, String> {
    let mut taker = endpoint.take("it", TakeOptions { request: Some(request), ..TakeOptions::latest() }).unwrap();
    let answer = taker.receive(Duration::from_secs(60)).map_err(|error| error.to_string())?;
    assert!(matches!(answer, Some(Event::Begin(_))));
    Ok(taker)
}

#[test]
fn equal_requests_share_a_slot_until_the_last_leaves() {
    let address = free_address();
    let _publisher = Publisher::<Frame>::at(&address, &[("slots", 1.into())]);
    let endpoint = Endpoint::start(Config { dial: vec![address], ..Config::new("viewer") }).unwrap();
    let [one, other] = [1, 2].map(|delay| Request { delay, ..Request::default() });
    let mut takers = vec![ask(&endpoint, one).unwrap(), ask(&endpoint, one).unwrap()];
    while let Some(_leaving) = takers.pop() {
        let refusal = ask(&endpoint, other).err().unwrap();
        assert!(refusal.ends_with("all 1 of its slots are in use; wait for one, or raise its `slots`"), "{refusal}");
    }
    ask(&endpoint, other).unwrap();
}

#[test]
fn what_cannot_be_served_is_refused_with_the_reason() {
    let (frames, counts) = (free_address(), free_address());
    let _publishers = (Publisher::<Frame>::at(&frames, &[]), Publisher::<u64>::at(&counts, &[lossless()]));
    let region = |region| Request { region: Some(region), ..Request::default() };
    for (address, request, reason) in [
        (&frames, Request { delay: 5, ..Request::default() }, "raise its `max_delay`"),
        (&frames, region(Region::Pixels([40, 0, 1, 1])), "outside its 40x30 pixels"),
        (&frames, region(Region::Fractions([0.5, 0.0, 0.6, 1.0])), "outside its 40x30 pixels"),
        (&frames, region(Region::Degrees([0.0, 0.0, 1.0, 1.0])), "no geographic reference"),
        (&counts, region(Region::Pixels([0, 0, 1, 1])), "no picture"),
    ] {
        let endpoint = Endpoint::start(Config { dial: vec![address.clone()], ..Config::new("viewer") }).unwrap();
        let refusal = ask(&endpoint, request).err().unwrap();
        assert!(refusal.contains(reason), "{refusal}");
    }
    let error = subscriber::<u64>(&counts, &[("rate", 1.into())]).next().unwrap_err();
    assert!(error.to_string().ends_with("set `lossless = true`"), "{error}");
}

#[test]
fn a_delayed_band_in_degrees_starts_while_the_undelayed_one_is_left_unread() {
    // Large enough for the shortest queue.
    let (address, size) = (free_address(), Size::new(720, 360));
    let (bound, shape) = ([size.width as u32, size.height as u32], Shape::picture(size.width, size.height));
    let band = move |number: u64| {
        let mut band = Band::<u8>::with_shape(shape);
        let mut legend = band.legend();
        legend.reference = Reference::new(Projection::LatLon, [-180.0, -90.0, 180.0, 90.0]);
        band.write(size, legend).iter_mut().enumerate().for_each(|(at, sample)| *sample = pixel(number, at, 0));
        band
    };
    let settings = [("listen", (*address).into()), lossless(), ("wait_for", 2.into())];
    let mut publisher = Publisher::<Band<u8>>::of(shape, &[&settings]).unwrap();
    let degrees = ("degrees", Setting::points(&[[-10.0, 20.0], [5.0, 30.0]]));
    let _unread = subscriber::<Band<u8>>(&address, &[lossless(), ("size", bound.into())]);
    let mut delayed = subscriber::<Band<u8>>(&address, &[lossless(), degrees, ("delay", 4.into())]);
    let sending = thread::spawn(move || {
        (0..5).for_each(|number| publisher.send(number, band(number)));
        publisher
    });
    assert_eq!(delayed.next(), Ok(Reading::At(header(4).time)));
    let (whole, mut part) = (band(0), band(0));
    whole.cut(whole.locate([-10.0, 20.0, 5.0, 30.0]).unwrap(), &mut part);
    assert!(encoded(&delayed.payload) == encoded(&part) && part.size().area() < size.area() / 100);
    sending.join().unwrap();
}
