//! Streams that are made on request.

use lenslet_link::{Region, Request, TakeOptions};

use super::*;

fn asking(request: Request) -> TakeOptions {
    TakeOptions { request: Some(request), ..TakeOptions::latest() }
}

#[test]
fn equal_requests_share_a_sub_stream_until_the_last_taker_leaves() {
    let (camera, hub) = pair();
    let offer = camera.offer("frames", OfferOptions { on_request: true, ..latest() }).unwrap();
    let request = Request { region: Some(Region::Pixels([1, 2, 3, 4])), rate_hz: Some(2.5), delay: 1, encoding: None };
    let mut takers = vec![hub.take("frames", asking(request)).unwrap(), hub.take("frames", asking(request)).unwrap()];
    let region = offer.sub_stream(latest()).unwrap();
    for _ in &takers {
        let petition = offer.next_petition(LONG).unwrap();
        assert_eq!((petition.request, petition.node.as_str()), (request, "hub"));
        petition.grant(&region);
    }
    assert_eq!((offer.takers(), region.takers(), hub.peers()[0].streams.len()), (0, 2, 1));
    assert!(region.send(header(5), Some(b"part"), LONG).unwrap());
    while let Some(mut taker) = takers.pop() {
        assert_eq!(next(&mut taker), Got::Tuple(5, Some(b"part".into())));
        drop(taker);
        eventually(|| region.takers() == takers.len());
    }
}

#[test]
fn a_refusal_carries_its_reason_and_the_taker_asks_again() {
    let (camera, hub) = pair();
    let offer = camera.offer("frames", OfferOptions { on_request: true, ..latest() }).unwrap();
    let mut taker = hub.take("frames", asking(Request::default())).unwrap();
    offer.next_petition(LONG).unwrap().refuse("all 4 slots are in use");
    let error = taker.receive(LONG).unwrap_err();
    assert_eq!(error.to_string(), "node `camera` refuses the request for `frames`: all 4 slots are in use");
    offer.next_petition(LONG).unwrap().grant(&offer);
    assert!(matches!(taker.receive(LONG), Ok(Some(Event::Begin(_)))));
}

#[test]
fn unsound_and_unserved_requests_are_errors() {
    let (camera, hub) = pair();
    let _offer = camera.offer("frames", latest()).unwrap();
    assert!(hub.take("frames", asking(Request { rate_hz: Some(f64::NAN), ..Request::default() })).is_err());
    let error = hub.take("frames", asking(Request::default())).unwrap().receive(LONG).unwrap_err();
    assert!(error.is_bad_input() && error.to_string().contains("without a request"), "{error}");
}
