//! The payload of docs/streams.md.

use lenslet::{Error, Field, Payload, Shape, View, Wire};

#[derive(Default, serde::Serialize)]
pub struct Light {
    lux: f32,
}

impl Payload for Light {
    const NAME: &'static str = "light";
    const VIEW: View = View::json::<Self>();

    fn with_shape(_: Shape) -> Self {
        Self::default()
    }

    fn heap_bytes(_: Shape) -> usize {
        0
    }
}

impl Wire for Light {
    fn encode(&self, bytes: &mut Vec<u8>) {
        self.lux.put(bytes);
    }

    fn decode(&mut self, mut bytes: &[u8], _: Shape) -> Result<(), Error> {
        self.lux = Field::take(&mut bytes).ok_or_else(|| Error::failed("these bytes are no light"))?;
        Ok(())
    }
}

#[test]
fn it_travels_and_refuses_what_is_cut_short() {
    let (mut bytes, mut arrived) = (Vec::new(), Light::default());
    Light { lux: 320.5 }.encode(&mut bytes);
    assert!(arrived.decode(&bytes[1..], Shape::default()).is_err());
    arrived.decode(&bytes, Shape::default()).unwrap();
    assert_eq!(arrived.lux, 320.5);
}
