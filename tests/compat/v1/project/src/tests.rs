use lenslet::{Header, Payload, payload::Size};

use super::*;

#[test]
fn only_the_bright_row_is_counted() {
    let (values, mut count) = (Values::defaults(&Glare::ABOUT), 0);
    let mut frame = Frame::with_shape(Shape::picture(8, 2));
    let mut grey = frame.write_grey(Size::new(8, 2));
    grey.row_mut(0).fill(250);
    grey.row_mut(1).fill(100);
    let mut cx = Context::new(Header::default(), &values, &mut []);
    assert_eq!(Glare::map(&mut cx, &frame, &mut count), Outcome::Ready);
    assert_eq!(count, 8);
}
