use ndweave::io::Bundle;
use ndweave::{Complex, DType, NdArray, array};

use crate::sandbox::Sandbox;

/// What `diff` prints, which must agree with its status.
fn diff(a: NdArray, b: NdArray, options: &str) -> String {
    let sandbox = Sandbox::new();
    sandbox.save("a.npy", a);
    sandbox.save("b.npy", b);
    let run = sandbox.run(&format!("diff a.npy b.npy {options}"));
    let status = i32::from(!run.stdout.is_empty());
    run.quietly(status)
}

#[test]
fn the_count_and_the_worst_difference_are_reported() {
    let a = ndweave::zeros([300, 200], DType::F32).unwrap();
    let mut b = a.clone();
    b.set([0, 1], 0.25).unwrap();
    b.set([250, 7], -1.5).unwrap();
    assert_eq!(
        diff(a, b, ""),
        "0: 2 of 60000 values differ; the worst by 1.5 at [250, 7]: 0.0 vs -1.5\n"
    );
}

#[test]
fn tolerances_are_numpys() {
    let within = |options| diff(array![9.0, 0.5], array![10.0, 0.0], options).is_empty();
    assert!(within("--atol 1") && within("--rtol 0.05 --atol 0.5"));
    assert!(!within("--atol 0.99") && !within("--rtol 100"));

    let (z, zero) = (array![Complex::new(3.0, 4.0)], array![Complex::new(0.0, 0.0)]);
    assert!(diff(z.clone(), zero.clone(), "--atol 4.9").contains("the worst by 5 "));
    assert_eq!(diff(zero, z, "--rtol 1"), "");
}

#[test]
fn nan_and_infinities_match_only_themselves() {
    let (nan, inf) = (f64::NAN, f64::INFINITY);
    assert_eq!(diff(array![nan, inf, 0.0], array![nan, inf, -0.0], ""), "");
    assert_eq!(
        diff(array![nan, 1.0, inf, 1.0], array![1.0, inf, -inf, 9.0], "--rtol 0.5"),
        "0: 4 of 4 values differ; the worst by 8 at [3]: 1.0 vs 9.0; \
         3 by NaN or infinity, the first at [0]: nan vs 1.0\n"
    );
}

#[test]
fn wide_integers_are_compared_exactly() {
    let gap = |a, b, options| diff(a, b, &format!("--ignore-dtype {options}"));
    assert!(gap(array![u64::MAX], array![u64::MAX - 1], "").contains(" by 1 at"));
    assert!(gap(array![u64::MAX], array![-1i64], "").contains(" by 18446744073709551616 at"));
    assert!(gap(array![(1i64 << 53) + 1], array![2f64.powi(53)], "").contains(" by 1 at"));
    assert!(gap(array![2f64.powi(63)], array![i64::MAX], "").contains(" by 1 at"));
    assert_ne!(gap(array![(1i64 << 53) + 1], array![0i64], "--atol 9007199254740992"), "");
    assert_eq!(gap(array![i64::MAX], array![i64::MAX - 1], "--atol 1"), "");
}

#[test]
fn dtypes_and_shapes_count() {
    assert_eq!(diff(array![1i8], array![1.0], ""), "0: dtype I8 vs F64\n");
    assert_eq!(diff(array![1i8], array![1.0], "--ignore-dtype"), "");
    assert_eq!(diff(array![1], array![[1]], ""), "0: shape (1) vs (1,1)\n");
    let empty = ndweave::zeros([0, 2], DType::F32).unwrap();
    assert_eq!(diff(empty.clone(), empty, ""), "");
    assert!(diff(ndweave::scalar(1), ndweave::scalar(2), "").ends_with("at []: 1 vs 2\n"));
}

#[test]
fn arrays_pair_by_name_if_they_can_and_otherwise_in_order() {
    let sandbox = Sandbox::new();
    sandbox.save_all("a.npz", Bundle::named([("x", array![1]), ("y", array![2])]));
    sandbox.save_all("b.npz", Bundle::named([("y", array![2]), ("z", array![1])]));
    sandbox.save_all("c.params", Bundle::unnamed([array![1], array![2], array![3]]));
    assert_eq!(sandbox.run("diff a.npz b.npz").quietly(1), "x: only in a.npz\nz: only in b.npz\n");
    assert_eq!(sandbox.run("diff a.npz c.params").quietly(1), "2: only in c.params\n");
}

#[test]
fn only_wrong_usage_has_status_2() {
    let sandbox = Sandbox::new();
    sandbox.run("diff model.safetensors missing.npy").fails(1, "missing.npy");
    sandbox.run("diff - -").fails(2, "standard input");
    for option in ["--atol -1", "--rtol nan", "--rtol inf"] {
        sandbox.run(&format!("diff a b {option}")).fails(2, "a tolerance is");
    }
}
