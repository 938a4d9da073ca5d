use ndweave::io::Bundle;
use ndweave::{DType, NdArray, array, s};

use crate::sandbox::Sandbox;

fn counting(shape: &[usize]) -> NdArray {
    let size: usize = shape.iter().product();
    NdArray::from_vec((0..size as i32).collect(), shape).unwrap()
}

#[test]
fn arrays_are_chosen_by_name_and_then_by_position() {
    let sandbox = Sandbox::new();
    for key in ["b", "1", "-1"] {
        assert_eq!(sandbox.run(&format!("show model.safetensors {key}")).succeeds(), "[ 7 -8]\n");
    }
    assert_eq!(
        sandbox.run("show model.safetensors --precision 1").succeeds(),
        "w:\n[[1.0 2.0 3.0]\n [4.0 5.0 6.0]]\n\nb:\n[ 7 -8]\n"
    );
    sandbox.run("show model.safetensors 2").fails(1, "no array \"2\": it has 2 arrays (w, b)");
    sandbox.run("show model.safetensors -3").fails(1, "no array \"-3\"");

    sandbox.save_all("digits.npz", Bundle::named([("1", array![10]), ("0", array![20])]));
    assert_eq!(sandbox.run("show digits.npz 0").succeeds(), "[20]\n");
}

#[test]
fn a_slice_prints_as_it_would_from_the_whole_array() {
    let cases = [
        ("[]", s![..]),
        ("-1", s![-1]),
        ("-3:,-1", s![-3.., -1]),
        ("[5:-5:7,::-1,]", s![5..-5;7, ..;-1]),
        ("::-1", s![..;-1]),
        ("-2:3:-3,0", s![-2..3;-3, 0]),
        ("::-99999", s![..;-99999]),
        ("9:2", s![9..2]),
        ("-99999:99999,1:1", s![.., 1..1]),
        ("...,1", s![Ellipsis, 1]),
        ("...,-4,1", s![-4, 1]),
        ("None,2:,...,None", s![NewAxis, 2.., Ellipsis, NewAxis]),
        (":1001,0", s![..1001, 0]),
    ];
    let sandbox = Sandbox::new();
    for shape in [[9000, 2], [20, 1500]] {
        let whole = counting(&shape);
        sandbox.save("a.npy", whole.clone());
        for (text, index) in &cases {
            let shown = sandbox.run(&format!("show a.npy --slice {text}")).succeeds();
            assert_eq!(shown, format!("{}\n", whole.slice(index).unwrap()), "{text} of {shape:?}");
        }
    }
}

#[test]
fn scalars_and_empty_arrays_are_shown() {
    let sandbox = Sandbox::new();
    sandbox.save("scalar.npy", ndweave::scalar(2.5));
    sandbox.save("empty.npy", ndweave::zeros([0, 3], DType::F32).unwrap());
    assert_eq!(sandbox.run("show scalar.npy").succeeds(), "2.5\n");
    assert_eq!(sandbox.run("show empty.npy -s ::-1").succeeds(), "[]\n");
}

#[test]
fn a_malformed_slice_is_wrong_usage_and_one_that_does_not_fit_is_an_error() {
    let sandbox = Sandbox::new();
    let show = |slice| sandbox.run(&format!("show model.safetensors w --slice {slice}"));
    for slice in ["1..2", "1:2:3:4", "1,,2", "x:", "99999999999999999999"] {
        show(slice).fails(2, "is not an index");
    }
    show("::0").fails(2, "a step cannot be 0");
    show("-3").fails(1, "index -3 is out of range for axis 0 of shape (2,3)");
    show("0,0,0").fails(1, "too many");
}

/// A terabyte could not be read whole. The file is one hole, so it takes no room.
#[cfg(target_os = "linux")]
#[test]
fn little_of_a_huge_file_is_read() {
    use std::io::Write;

    let sandbox = Sandbox::new();
    let header = "{'descr': '|u1', 'fortran_order': False, 'shape': (1000000000, 1000)}";
    let mut file = std::fs::File::create(sandbox.path("huge.npy")).unwrap();
    file.write_all(b"\x93NUMPY\x01\x00\x76\x00").unwrap();
    writeln!(file, "{header:117}").unwrap();
    file.set_len(128 + 1_000_000_000_000).unwrap();

    assert!(sandbox.run("info --no-stats huge.npy").succeeds().contains("(1000000000,1000)"));
    assert_eq!(sandbox.run("show huge.npy -s -2:,:3").succeeds(), "[[0 0 0]\n [0 0 0]]\n");
    assert_eq!(sandbox.run("show huge.npy -s :,0").succeeds(), "[0 0 0 ... 0 0 0]\n");
}
