use ndweave::io::Bundle;
use ndweave::{Complex, DType, NdArray, array};
use serde_json::{Value, json};

use crate::sandbox::{HOSTILE, HOSTILE_ESCAPED, Sandbox};

fn parsed(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

fn stats(array: NdArray) -> Value {
    let sandbox = Sandbox::new();
    sandbox.save("a.npy", array);
    parsed(&sandbox.run("info --json a.npy").succeeds())[0]["arrays"][0]["stats"].take()
}

#[test]
fn the_table_has_a_row_for_each_array() {
    let sandbox = Sandbox::new();
    let heading = "model.safetensors: safetensors, 2 arrays, 32 B\n  epoch = 3\n";
    let table = "\
array  shape  dtype  min  max  mean      std  nan  inf
w      (2,3)  F32      1    6   3.5  1.70783    0    0
b      (2)    I32     -8    7  -0.5      7.5    0    0
";
    assert_eq!(sandbox.run("info model.safetensors").succeeds(), format!("{heading}{table}"));
    assert_eq!(
        sandbox.run("info --no-stats model.safetensors").succeeds(),
        format!("{heading}array  shape  dtype\nw      (2,3)  F32\nb      (2)    I32\n")
    );
}

#[test]
fn json_describes_the_files_that_can_be_read() {
    let run = Sandbox::new().run("info --json --no-stats missing.npy model.safetensors");
    assert_eq!(run.status, Some(1));
    assert!(run.stderr.contains("missing.npy"));
    let expected = json!([{
        "file": "model.safetensors",
        "format": "safetensors",
        "metadata": {"epoch": "3"},
        "arrays": [
            {"name": "w", "shape": [2, 3], "dtype": "F32", "bytes": 24},
            {"name": "b", "shape": [2], "dtype": "I32", "bytes": 8},
        ],
    }]);
    assert_eq!(parsed(&run.stdout), expected);
}

#[test]
fn statistics_are_those_of_the_finite_values() {
    let (nan, inf) = (f64::NAN, f64::INFINITY);
    for dtype in [DType::F16, DType::BF16, DType::F32, DType::F64] {
        assert_eq!(
            stats(array![1.0, nan, 3.0, inf, -inf].cast(dtype)),
            json!({"min": 1.0, "max": 3.0, "mean": 2.0, "std": 1.0, "nan": 1, "inf": 2})
        );
    }
    let none =
        |nan| json!({"min": null, "max": null, "mean": null, "std": null, "nan": nan, "inf": 0});
    assert_eq!(stats(array![nan, nan]), none(2));
    assert_eq!(stats(ndweave::zeros([0, 3], DType::I8).unwrap()), none(0));
}

#[test]
fn statistics_suit_each_kind_of_dtype() {
    fn of(min: Value, max: Value, mean: Value, std: f64) -> Value {
        json!({"min": min, "max": max, "mean": mean, "std": std, "nan": 0, "inf": 0})
    }
    assert_eq!(stats(array![true, false]), of(json!(0), json!(1), json!(0.5), 0.5));
    assert_eq!(stats(array![-128i8, 126]), of(json!(-128), json!(126), json!(-1.0), 127.0));
    assert_eq!(stats(ndweave::scalar(4u8)), of(json!(4), json!(4), json!(4.0), 0.0));
    assert_eq!(
        stats(array![u64::MAX - 2, u64::MAX]),
        of(json!(u64::MAX - 2), json!(u64::MAX), json!(u64::MAX as f64), 1.0)
    );
    assert_eq!(
        stats(array![Complex::new(4.0, 6.0), Complex::new(-2.0, -2.0)]),
        of(Value::Null, Value::Null, json!({"re": 1.0, "im": 2.0}), 5.0)
    );
}

#[test]
fn statistics_neither_overflow_nor_underflow() {
    for size in [f64::MAX, 1e-300, 5e-324] {
        let stats = stats(array![size, size, -size, -size]);
        assert_eq!((&stats["mean"], &stats["std"]), (&json!(0.0), &json!(size)));
    }
    assert_eq!(stats(array![0.1, 0.1, 0.1])["std"], 0.0);
}

#[test]
fn names_and_metadata_stay_text() {
    let sandbox = Sandbox::new();
    let bundle = Bundle::named([(HOSTILE, array![1])]).with_metadata([(HOSTILE, HOSTILE)]);
    sandbox.save_all("a.safetensors", bundle);
    let table = sandbox.run("info a.safetensors").succeeds();
    assert_eq!(table.matches(HOSTILE_ESCAPED).count(), 3);

    let json = sandbox.run("info --json a.safetensors").succeeds();
    assert!(json.chars().all(|c| matches!(c, ' '..='~' | '\n')));
    assert_eq!(parsed(&json)[0]["arrays"][0]["name"], HOSTILE);

    sandbox.run("show a.safetensors other").fails(1, HOSTILE_ESCAPED);
    let differences = sandbox.run("diff a.safetensors model.safetensors").quietly(1);
    assert!(differences.starts_with(HOSTILE_ESCAPED));
}
