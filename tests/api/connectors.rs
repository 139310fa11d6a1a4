//! A user's way to a broker.

use crate::everything::*;

/// Has only the items that the trait requires.
struct Least;

impl Connector for Least {
    const NAME: &'static str = "least";
    const VALUES: &'static [lenslet::connector::ValueSpec] = &[];
    const KEEPS: bool = true;

    fn open(_: &Setup<'_>, role: Role<'_>) -> Result<Self, Error> {
        let _: (usize, &str, bool) = match role {
            Role::Source { prefetch, .. } => (prefetch, "", false),
            Role::Sink { camera, is_json, .. } => (0, camera, is_json),
            _ => (0, "", false),
        };
        Ok(Self)
    }

    fn connect(&mut self) -> Result<(), Error> {
        Ok(())
    }

    fn send(&mut self, _: &[&[u8]]) -> Result<(), Error> {
        Ok(())
    }

    fn receive(&mut self, _: Duration) -> Result<Option<Delivery>, Error> {
        Ok(Some(Delivery::new(Vec::new(), 0)))
    }
}

pin! {
    Delivery::new => fn(Vec<u8>, u64) -> Delivery;
    Least::SOURCE_VALUES => &'static [ValueSpec];
    Connector::acknowledge => fn(&mut Least, u64) -> Result<(), Error>;
    Connector::set_aside => fn(&mut Least, &Delivery, &str) -> Result<(), Error>;
    Connector::is_keyed => fn(&Least) -> bool;
}

fields! {
    Delivery { bytes: Vec<u8>, receipt: u64 }
}

implement! {
    [Delivery, Role<'static>]: (Clone + Debug + Eq + Send + Sync);
    [Role<'static>]: (Copy);
    [BrokerSubscribe<Least, Frame>]: (Source<Output = Frame>);
    [BrokerCollect<Least>]: (Source<Output = Collected>);
}

#[test]
fn a_connector_gets_four_functions_under_its_name() {
    let sinks = [BrokerPublish::<Least, Frame>::ABOUT, BrokerJson::<Least, u64>::ABOUT];
    assert_eq!(sinks.map(|about| about.name), ["least_publish", "least_json"]);
    let sources = [BrokerSubscribe::<Least, Frame>::ABOUT, BrokerCollect::<Least>::ABOUT];
    assert_eq!(sources.map(|about| about.name), ["least_subscribe", "least_collect"]);
}
