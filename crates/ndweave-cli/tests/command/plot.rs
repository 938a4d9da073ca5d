use std::fs;

use ndweave::io::Bundle;
use ndweave::{Complex, DType, NdArray, array};
use roxmltree::Document;

use crate::sandbox::{HOSTILE, HOSTILE_ESCAPED, Sandbox};

/// The colour of the first line, and of bars.
const INK: &str = "#332288";

fn plot(array: NdArray, options: &str) -> String {
    let sandbox = Sandbox::new();
    sandbox.save("a.npy", array);
    sandbox.run(&format!("plot a.npy -o - {options}")).succeeds()
}

/// An attribute of each `tag` that is drawn in `colour`.
fn drawn(svg: &str, tag: &str, colour: &str, attribute: &str) -> Vec<String> {
    let document = Document::parse(svg).unwrap();
    let nodes = document.descendants().filter(|node| {
        node.has_tag_name(tag) && node.attributes().any(|attribute| attribute.value() == colour)
    });
    nodes.map(|node| node.attribute(attribute).unwrap().to_owned()).collect()
}

fn texts(svg: &str) -> Vec<String> {
    let document = Document::parse(svg).unwrap();
    let nodes = document.descendants().filter(|node| node.has_tag_name("text"));
    nodes.map(|node| node.text().unwrap().trim().to_owned()).collect()
}

#[test]
fn a_line_breaks_at_values_that_are_not_finite() {
    let svg = plot(array![1.0, 2.0, 3.0, f64::NAN, 5.0, f64::INFINITY, 1.0, 0.0], "");
    let lines = drawn(&svg, "polyline", INK, "points");
    assert_eq!(lines.iter().map(|line| line.matches(',').count()).collect::<Vec<_>>(), [3, 2]);
    assert_eq!(drawn(&svg, "circle", INK, "r").len(), 1);
    assert_eq!(texts(&svg)[1], "F64 (8); 2 NaN or infinite values left out");
}

#[test]
fn a_long_line_is_thinned_but_keeps_its_spike() {
    let mut signal = ndweave::zeros(1_000_000, DType::F32).unwrap();
    signal.set(654_321, 1.0).unwrap();
    let svg = plot(signal, "");
    assert!(svg.len() < 50_000);
    let line = &drawn(&svg, "polyline", INK, "points")[0];
    let heights: Vec<_> = line.split_whitespace().map(|p| p.split_once(',').unwrap().1).collect();
    assert_eq!(heights.iter().filter(|&&y| y != heights[0]).count(), 1);
}

#[test]
fn bars_are_as_high_as_their_counts() {
    let heights = |options| -> Vec<f64> {
        let bars = drawn(&plot(array![1, 2, 2, 4, 4, 4, 4], options), "rect", INK, "height");
        let heights: Vec<f64> = bars.iter().map(|height| height.parse().unwrap()).collect();
        heights.iter().map(|height| (7.0 * height / heights.iter().sum::<f64>()).round()).collect()
    };
    assert_eq!(heights("--kind histogram"), [1.0, 2.0, 4.0]);
    assert_eq!(heights("--bins 2"), [3.0, 4.0]);
}

#[test]
fn a_heat_map_has_row_0_at_the_top_and_is_reduced() {
    let svg = plot(array![[0.0, f64::NAN], [0.5, 1.0]], "");
    let corner = |colour| ["x", "y"].map(|at| drawn(&svg, "rect", colour, at)[0].parse().unwrap());
    let [least, missing, greatest]: [[u32; 2]; 3] = ["#440154", "#DDDDDD", "#FEE825"].map(corner);
    assert!(least[0] < missing[0] && missing[0] == greatest[0]);
    assert!(least[1] == missing[1] && missing[1] < greatest[1]);

    let svg = plot(ndweave::eye(1000, DType::U8).unwrap(), "");
    assert!(svg.len() < 2_000_000);
    assert_eq!(texts(&svg)[1], "U8 (1000,1000); means of 8 × 8 blocks");
}

#[test]
fn awkward_values_stay_on_the_canvas_with_a_scale() {
    let arrays = [
        array![0.0, 0.0],
        array![f64::MAX, f64::MAX],
        array![f64::MIN, f64::MAX],
        array![1e-40, 3e-40],
        array![0.0, 5e-324],
        array![1.0, 1.0 + f64::EPSILON],
        array![u64::MAX, u64::MAX - 1],
        array![i64::MIN, i64::MAX],
        array![true, true],
        array![Complex::new(3.0f32, 4.0)],
        ndweave::scalar(-7),
    ];
    for array in arrays {
        for kind in ["line", "histogram", "heatmap"] {
            let svg = plot(array.clone(), &format!("--kind {kind}"));
            let ticks: Vec<f64> = texts(&svg).iter().filter_map(|text| text.parse().ok()).collect();
            assert!(ticks.len() >= 2 && ticks.iter().all(|x| x.is_finite()), "{kind} of {array}");
            for node in Document::parse(&svg).unwrap().descendants() {
                let places = ["x", "y", "cx", "cy", "points"].map(|name| node.attribute(name));
                let numbers = places.iter().flatten().flat_map(|s| s.trim().split([' ', ',']));
                let mut numbers = numbers.map(|number| number.parse().unwrap());
                assert!(numbers.all(|x: i32| (0..=900).contains(&x)), "{kind} of {array}");
            }
        }
    }
}

#[test]
fn names_stay_text() {
    let sandbox = Sandbox::new();
    sandbox.save_all("a.safetensors", Bundle::named([(HOSTILE, array![1, 2])]));
    assert_eq!(texts(&sandbox.run("plot a.safetensors -o -").succeeds())[0], HOSTILE_ESCAPED);
}

#[test]
fn what_cannot_be_drawn_is_refused_and_the_old_picture_stays() {
    let sandbox = Sandbox::new();
    sandbox.run("plot model.safetensors w --kind line -o old.svg").succeeds();
    let old = fs::read_to_string(sandbox.path("old.svg")).unwrap();
    assert!(texts(&old).contains(&"column 2".to_owned()));

    sandbox.save("nan.npy", array![f32::NAN]);
    sandbox.save("cube.npy", ndweave::zeros([2, 2, 11], DType::F32).unwrap());
    let plot = |arguments| sandbox.run(&format!("plot -o old.svg {arguments}"));
    plot("model.safetensors").fails(1, "name the array");
    plot("model.safetensors w --slice 0:0").fails(1, "is empty");
    plot("nan.npy").fails(1, "no finite values");
    plot("cube.npy --kind heatmap").fails(1, "takes a matrix");
    plot("cube.npy --kind line -s 0").fails(1, "up to 10 columns");
    plot("cube.npy --kind line --bins 3").fails(2, "only a histogram");
    assert_eq!(fs::read_to_string(sandbox.path("old.svg")).unwrap(), old);

    sandbox.run("plot cube.npy -o cube.npy").fails(2, ".svg");
    sandbox.run("plot cube.npy -o s3://bucket/a.svg").fails(2, "local path");
    sandbox.run("plot cube.npy -o nowhere/a.svg").fails(1, "nowhere/a.svg");
}

#[cfg(unix)]
#[test]
fn a_picture_is_replaced_whole_and_keeps_its_links_and_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let sandbox = Sandbox::new();
    let (picture, link) = (sandbox.path("a.svg"), sandbox.path("link.svg"));
    fs::write(&picture, "old").unwrap();
    fs::set_permissions(&picture, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&picture, &link).unwrap();
    let opened_before = fs::File::open(&picture).unwrap();

    sandbox.run("plot model.safetensors b -o link.svg").succeeds();
    assert_eq!(std::io::read_to_string(opened_before).unwrap(), "old");
    assert!(link.is_symlink() && fs::read_to_string(&picture).unwrap().starts_with("<svg"));
    assert_eq!(picture.metadata().unwrap().permissions().mode() & 0o777, 0o640);

    fs::remove_file(&picture).unwrap();
    sandbox.run("plot model.safetensors b -o link.svg").succeeds();
    assert!(link.is_symlink() && picture.is_file());

    fs::write(&picture, "old").unwrap();
    let appended = fs::File::options().append(true).open(&picture).unwrap();
    let mut plot = sandbox.command("plot model.safetensors b -o /dev/stdout");
    assert!(plot.stdout(appended).status().unwrap().success());
    assert!(fs::read_to_string(&picture).unwrap().starts_with("old<svg"));
}
