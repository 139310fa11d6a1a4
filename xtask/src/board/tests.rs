use super::*;

#[test]
fn a_box_gets_the_most_exact_board() {
    for (machine, compatible, board) in [
        ("x86_64", "", "x86-64"),
        ("aarch64", "", "arm64"),
        ("aarch64", "pine64,rockpro64 rockchip,rk3399", "arm64"),
        ("aarch64", "raspberrypi,3-model-b-plus brcm,bcm2837", "pi3"),
        ("aarch64", "raspberrypi,model-zero-2-w brcm,bcm2837", "pi-zero-2"),
        ("aarch64", "raspberrypi,400 brcm,bcm2711", "pi4"),
        ("aarch64", "raspberrypi,5-model-b brcm,bcm2712", "pi5"),
        ("aarch64", "xunlong,orangepi-5 rockchip,rk3588s", "rk3588"),
        ("aarch64", "linux,dummy-virt", "qemu"),
    ] {
        let compatible: Vec<_> = compatible.split_whitespace().collect();
        assert_eq!(Board::detect(machine, &compatible).unwrap().name, board);
    }
    let refusal = |machine| Board::detect(machine, &["brcm,bcm2711"]).unwrap_err().to_string();
    assert!(refusal("armv7l").contains("install a 64-bit one") && refusal("riscv64").contains("--board"));
}

#[test]
fn a_mistake_in_a_board_is_named_with_its_line() {
    for (text, words) in [
        ("cores = 1\nmemory_mb = 64", "own.toml:1: the board has no version"),
        ("npu = true\nversion = 2", "own.toml:2: this is of version 2, newer"),
        ("version = 1\ncores = 0\nmemory_mb = 64", "own.toml:2: `cores` cannot be 0"),
        ("version = 1\ncore = 2", "own.toml:2: unknown field `core`"),
        ("version = 1\ncores = 1\nmemory_mb = 64\nfeatures = ['aes']", "own.toml:4: the feature `aes` has no sign"),
    ] {
        let message = Board::parse(&Document::new(Path::new("own.toml"), text)).unwrap_err().to_string();
        assert!(message.starts_with(words), "{message}");
    }
}
