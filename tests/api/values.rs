//! Declaring, setting and reading values.

use crate::everything::*;

type Text = &'static str;

const FLAG: Value<bool> = Value::flag("flag", true, "");
const WHOLE: Value<usize> = Value::whole("whole", 2, [1, 9], "").unit("px").binding(Binding::Start);
const NUMBER: Value<f32> = Value::number("number", 0.5, [0.0, 1.0], "");
const AUTO: Value<Option<f32>> = Value::number_or_auto("auto", [0.0, 1.0], "");
const SIZE: Value<[usize; 2]> = Value::size("size", [4, 3], [1, 9], "");
const RECTANGLE: Value<[f32; 4]> = Value::rectangle("rectangle", "");
const TEXT: Value<String> = Value::text("text", "word", "");
const PATH: Value<String> = Value::path("path", "file", "");
const CHOICE: Value<String> = Value::choice("choice", &["one", "other"], "");
const POINTS: Value<Vec<[f32; 2]>> = Value::points("points", [1, 2], "").within([0.0, 9.0]);
const LINES: Value<Vec<Figure>> = Value::lines("lines", "");
const POLYGONS: Value<Vec<Figure>> = Value::polygons("polygons", "");

const ABOUT: About = About::new("all", "").values(&[
    FLAG.spec(),
    WHOLE.spec(),
    NUMBER.spec(),
    AUTO.spec(),
    SIZE.spec(),
    RECTANGLE.spec(),
    TEXT.spec(),
    PATH.spec(),
    CHOICE.spec(),
    POINTS.spec(),
    LINES.spec(),
    POLYGONS.spec(),
]);

pin! {
    Value::flag => fn(Text, bool, Text) -> Value<bool>;
    Value::whole => fn(Text, usize, [usize; 2], Text) -> Value<usize>;
    Value::number => fn(Text, f64, [f64; 2], Text) -> Value<f32>;
    Value::number_or_auto => fn(Text, [f64; 2], Text) -> Value<Option<f32>>;
    Value::size => fn(Text, [usize; 2], [usize; 2], Text) -> Value<[usize; 2]>;
    Value::points => fn(Text, [usize; 2], Text) -> Value<Vec<[f32; 2]>>;
    Value::within => fn(Value<Vec<[f32; 2]>>, [f64; 2]) -> Value<Vec<[f32; 2]>>;
    Value::spec => fn(&Value<bool>) -> ValueSpec;
    [Binding::Build, Binding::Start, Binding::Live] => [Binding; 3];

    Values::defaults => fn(&About) -> Values;
    |values, value| values.get(value) => fn(&'a Values, &Value<String>) -> &'a str;
    Values::max => fn(&Values, &Value<usize>) -> usize;
    Values::set => fn(&mut Values, &str, Setting) -> Result<(), ValueError>;
    Setting::points => fn(&[[f32; 2]]) -> Setting;
    Setting::figures => fn(&[(&str, &[[f32; 2]])]) -> Setting;
    Figure::name => fn(&Figure) -> &str;
    Figure::points => fn(&Figure) -> &[[f32; 2]];
}

fields! {
    ValueSpec { name: Text, help: Text }
}

implement! {
    [Binding, ValueSpec]: (Copy + Debug + PartialEq + Send + Sync);
    [Values, Setting, Figure]: (Clone + Debug + PartialEq + Send + Sync);
    [Values]: (Default);
    [Setting]: (Display);
    [Value<bool>]: (Debug + Send + Sync);
    [ValueError]: (std::error::Error + Clone + Eq + Send + Sync);
    [bool, i32, f64, &str, [i32; 2], [u32; 2], [f32; 4], [f64; 8]]: (Into<Setting>);
}

#[test]
fn each_kind_of_value_reads_as_its_default() {
    let values = Values::defaults(&ABOUT);
    assert_eq!((values.get(&FLAG), values.get(&WHOLE), values.max(&WHOLE)), (true, 2, 9));
    assert_eq!((values.get(&NUMBER), values.get(&AUTO)), (0.5, None));
    assert_eq!((values.get(&SIZE), values.get(&RECTANGLE)), ([4, 3], [0.0, 0.0, 1.0, 1.0]));
    assert_eq!([TEXT, PATH, CHOICE].map(|value| values.get(&value)), ["word", "file", "one"]);
    assert!(values.get(&POINTS).is_empty() && values.get(&LINES).is_empty() && values.get(&POLYGONS).is_empty());
}

#[test]
fn a_setting_is_taken_only_within_its_range() {
    let (mut values, ends) = (Values::defaults(&ABOUT), [[0.0, 0.5], [1.0, 0.5]]);
    values.set("points", Setting::points(&[[7.0, 8.0]])).unwrap();
    values.set("lines", Setting::figures(&[("gate", &ends)])).unwrap();
    assert!(values.set("whole", 10).is_err());
    let line = &values.get(&LINES)[0];
    assert_eq!((values.get(&POINTS), line.name(), line.points()), (&[[7.0, 8.0]][..], "gate", &ends[..]));
    assert_eq!(values.get(&WHOLE), 2);
}
