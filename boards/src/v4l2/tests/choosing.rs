//! Which camera, and which of its modes.

use rustix::io::Errno;

use super::{model::mode, *};
use crate::v4l2::{
    device::{Code, Identity, Rate, Span},
    listing, modes, names_device,
};

fn twin(port: &str, serial: &str) -> Model {
    Model::known_as(|identity| (identity.port, identity.serial) = (port.into(), serial.into()))
}

fn node(capabilities: u32) -> Model {
    Model::known_as(|identity| identity.capabilities = capabilities | Identity::STREAMING)
}

fn refusal(models: impl IntoIterator<Item = Model>, input: &str, options: Options) -> String {
    let error = Bench::open(machine_with(models), input, options).err().expect("it was not refused");
    assert!(error.is_bad_input());
    error.to_string()
}

fn best(modes: Vec<model::Mode>, [width, height]: [usize; 2], rate: f32, format: &str) -> String {
    let device = machine_with([Model { modes, ..Model::webcam() }]).open("/dev/video0".as_ref()).unwrap();
    let options = Options { size: Size::new(width, height), rate, format: format.into(), ..options() };
    modes::best(&*device, &options).unwrap().to_string().replace(" a second", "")
}

#[test]
fn the_best_mode_fills_the_size_and_rate_with_the_least_work() {
    let webcam = || {
        vec![
            mode(b"H264", 640, 480, &[30]),
            mode(b"GREY", 320, 240, &[30]),
            mode(b"MJPG", 320, 240, &[30]),
            mode(b"MJPG", 640, 480, &[60, 30]),
            mode(b"MJPG", 1280, 720, &[30]),
            mode(b"MJPG", 8000, 6000, &[30]),
            mode(b"YUYV", 320, 180, &[30]),
            mode(b"YUYV", 640, 480, &[30, 15, 5]),
            mode(b"YUYV", 1280, 720, &[10]),
        ]
    };
    assert_eq!(best(webcam(), [320, 240], 30.0, "auto"), "YUYV 640x480 at 30");
    assert_eq!(best(webcam(), [320, 180], 30.0, "auto"), "YUYV 320x180 at 30");
    assert_eq!(best(webcam(), [640, 480], 12.0, "auto"), "YUYV 640x480 at 15");
    assert_eq!(best(webcam(), [640, 480], 60.0, "auto"), "MJPG 640x480 at 60");
    assert_eq!(best(webcam(), [1280, 720], 30.0, "auto"), "MJPG 1280x720 at 30");
    assert_eq!(best(webcam(), [1280, 720], 10.0, "auto"), "YUYV 1280x720 at 10");
    assert_eq!(best(webcam(), [8000, 6000], 30.0, "auto"), "MJPG 1280x720 at 30");
    assert_eq!(best(webcam(), [320, 240], 30.0, "MJPG"), "MJPG 320x240 at 30");
    assert_eq!(best(webcam(), [640, 480], 30.0, "GREY"), "GREY 320x240 at 30");
}

#[test]
fn ranges_of_sizes_and_rates_are_met_as_nearly_as_they_allow() {
    let sizes = Span::Between { min: Size::new(32, 32), max: Size::new(1000, 1000), step: Size::new(16, 2) };
    let rates = Span::Between { min: Rate { frames: 1, seconds: 1 }, max: Rate { frames: 90, seconds: 1 }, step: () };
    let sensor = || vec![(Code(*b"NV12"), sizes, vec![rates])];
    assert_eq!(best(sensor(), [330, 241], 12.5, "auto"), "NV12 336x242 at 12.5");
    assert_eq!(best(sensor(), [2000, 10], 200.0, "auto"), "NV12 992x32 at 90");
}

#[test]
fn a_driver_that_lists_no_sizes_or_rates_is_asked_for_what_is_wanted() {
    let mut bench = Bench::of(Model {
        modes: vec![mode(b"UYVY", 2, 2, &[])],
        refuses: Some(("sizes", Errno::NOTTY)),
        ..Model::webcam()
    });
    assert_eq!(bench.next().layout().size, options().size);
}

#[test]
fn what_can_never_work_is_refused_at_start_with_its_remedy() {
    let with = |modes| Model { modes, ..Model::webcam() };
    let receiver = Model::known_as(|identity| {
        identity.driver = "unicam".into();
        identity.capabilities |= Identity::MEDIA_CONTROLLER;
    });
    for (model, words) in [
        (node(Identity::METADATA), "metadata node"),
        (node(Identity::CODEC), "a codec"),
        (Model { refuses: Some(("open", Errno::NOTTY)), ..Model::webcam() }, "not a video device"),
        (with(vec![mode(b"pRAA", 8, 6, &[30]), mode(b"RG10", 8, 6, &[30])]), "rpicam-vid"),
        (receiver, "rpicam-vid"),
        (with(vec![mode(b"H264", 8, 6, &[30])]), "gives H264, and only YUYV"),
        (with(vec![mode(b"YUYV", 5000, 6, &[30])]), "raise `max_size`"),
        (Model { adjust: |granted| granted.size.width = 5000, ..Model::webcam() }, "raise `max_size`"),
        (Model { adjust: |granted| granted.field = 5, ..Model::webcam() }, "one field above the other"),
    ] {
        let message = refusal([model], "/dev/video0", options());
        assert!(message.starts_with("/dev/video0: ") && message.contains(words), "{message}");
    }
    let message = refusal([Model::webcam()], "camera:", Options { format: "MJPG".into(), ..options() });
    assert!(message.ends_with("no MJPG; set `format` to \"auto\" or one of YUYV"), "{message}");
    for input in ["camera:front", "camera:colour=red", "camera:serial=", "camera:name=a,prot=b"] {
        assert!(refusal([], input, options()).contains("picks no camera"), "{input}");
    }
}

#[test]
fn a_camera_is_picked_by_its_keys_among_twins_and_other_nodes() {
    let models = || [node(Identity::METADATA), twin("usb-1", "A"), twin("usb-2", "B"), node(Identity::CODEC)];
    for (input, path) in [
        ("camera:serial=B", "video2"),
        ("camera:port=usb-1", "video1"),
        ("camera:name=Acme Cam, HD, port=usb-2", "video2"),
    ] {
        assert_eq!(Bench::open(machine_with(models()), input, options()).unwrap().said(path), 1, "{input}");
    }
    assert!(refusal(models(), "camera:", options()).ends_with("\"camera:serial=A\" or \"camera:serial=B\""));
    let message = refusal([twin("usb-1", "A"), twin("usb-2", "A")], "camera:serial=A", options());
    assert!(message.ends_with("\"camera:port=usb-1\" or \"camera:port=usb-2\""), "{message}");
}

#[test]
fn a_reopen_picks_afresh_and_refuses_to_guess() {
    let mut bench = Bench::open(machine_with([twin("usb-1", "A")]), "camera:serial=A", options()).unwrap();
    bench.machine.unplug();
    bench.machine.plug(0, twin("usb-1", "B"));
    assert_eq!(bench.frame_within(5 * SECOND), None);
    bench.machine.plug(1, twin("usb-2", "A"));
    bench.machine.plug(2, twin("usb-3", "A"));
    assert_eq!((bench.frame_within(5 * SECOND), bench.said("several cameras match")), (None, 1));
    bench.machine.unplug();
    drop(bench.next());
    assert_eq!(bench.said("at /dev/video1 gives"), 1);
}

#[test]
fn devices_are_told_from_other_inputs() {
    assert!(
        ["/dev/video7", "/dev/v4l/by-id/usb-x", "/dev/front_door", "camera:", "camera:serial=1"]
            .into_iter()
            .all(names_device)
    );
    assert!(!["video0", "camera.mp4", "-", "/dev/stdin", "/dev/fd/63", "demo:traffic"].into_iter().any(names_device));
}

#[test]
fn the_list_gives_stable_names_modes_and_controls() {
    let mut webcam = twin("usb-1", "A7");
    webcam.modes = [b"YUYV", b"MJPG", b"H264"].map(|code| mode(code, 640, 480, &[30, 15])).into();
    webcam.controls.truncate(4);
    let locked = Model { refuses: Some(("open", Errno::ACCESS)), ..Model::webcam() };
    let expected = r#"/dev/video0: Acme Cam, HD
  serial A7, port usb-1, index 0, driver uvcvideo
  In a config: input = "camera:serial=A7"
  Modes in YUYV, MJPG:
    640x480    at 30, 15 a second
  Not read: H264
  Controls, as in controls = "NAME=VALUE, NAME=VALUE":
    brightness            -64 to 64; now 0, default 0
    gain                  16 to 116; now 32, default 32
    power_line_frequency  1 (50_hz), 2 (60_hz); now 1, default 1

/dev/video1 is a camera's metadata node, which gives no pictures.
/dev/video2: this user may not open the camera"#;
    let list = listing::describe(&machine_with([webcam, node(Identity::METADATA), locked]));
    assert!(list.starts_with(expected), "{list}");
    assert!(listing::describe(&machine_with([])).starts_with("No camera was found"));
}
