//! Side messages.

use lenslet_link::{
    SideMessage, Whom,
    limits::{MAX_MESSAGE_BYTES, MAX_UNREAD_MESSAGES},
};

use super::*;

#[test]
fn messages_wait_for_their_node_and_push_back() {
    let hub = listening("hub", Security::Loopback);
    let message = |number: usize| payload(number as u64, MAX_MESSAGE_BYTES);
    let sent = (0..).take_while(|&number| hub.send_message("camera", &message(number), SHORT).unwrap()).count();
    assert_eq!(sent, MAX_UNREAD_MESSAGES);
    assert!(hub.send_message("camera", &[0; MAX_MESSAGE_BYTES + 1], SHORT).is_err());

    let camera = dialling("camera", hub.address().unwrap(), Security::Loopback);
    for number in 0..sent {
        assert!(camera.receive_message(LONG) == Some(SideMessage { from: "hub".into(), bytes: message(number) }));
    }
    assert!(hub.send_message("camera", b"more", LONG).unwrap());
    assert_eq!(camera.receive_message(LONG).unwrap().bytes, b"more");
}

#[test]
fn a_broadcast_reaches_each_node_once_though_two_dial_each_other() {
    let (hub, left) = (listening("hub", Security::Loopback), listening("left", Security::Loopback));
    let right = dialling("right", hub.address().unwrap(), Security::Loopback);
    hub.dial(&left.address().unwrap().to_string()).unwrap();
    left.dial(&hub.address().unwrap().to_string()).unwrap();
    eventually(|| hub.counters().connections == 3 && hub.peers().len() == 2);
    [b"one", b"two"].iter().for_each(|bytes| hub.broadcast(*bytes).unwrap());
    for node in [&left, &right] {
        assert_eq!([(); 2].map(|()| node.receive_message(LONG).unwrap().bytes), [b"one", b"two"]);
        assert_eq!(node.receive_message(SHORT), None);
    }
    assert_eq!(left.peer(&Whom::Any, LONG).unwrap().node, "hub");
}
