use std::fs;

use ndweave::io::{Bundle, Format, Reader};
use ndweave::sparse::{self, Matrix};
use ndweave::{Complex, DType, array};

use crate::sandbox::Sandbox;

#[test]
fn every_format_is_written_and_read_back() {
    let sandbox = Sandbox::new();
    sandbox.save("a.npy", array![[1.5, -2.0], [0.1, 4e30]]);
    for &format in Format::ALL.iter().filter(|&&format| format != Format::Dl4j) {
        sandbox.run(&format!("convert a.npy out --format {format}")).succeeds();
        sandbox.run("diff a.npy out").succeeds();
        if format != Format::Tsv {
            assert_eq!(Reader::open(sandbox.path("out")).unwrap().format(), format);
        }
    }
}

#[test]
fn names_order_and_metadata_are_kept_or_missed_aloud() {
    let sandbox = Sandbox::new();
    sandbox.run("convert model.safetensors turned.safetensors b 0").succeeds();
    let turned = sandbox.load_all("turned.safetensors");
    assert_eq!(turned.names().unwrap(), ["b", "w"]);
    assert_eq!(turned.metadata()["epoch"], "3");

    let run = sandbox.run("convert model.safetensors model.params");
    assert_eq!(run.stderr, "warning: mxnet does not keep the metadata (1 key)\n");
    assert_eq!(sandbox.load_all("model.params").names().unwrap(), ["w", "b"]);

    let run = sandbox.run("convert model.params b.npy b");
    assert_eq!(
        (run.status, &*run.stderr),
        (Some(0), "warning: npy does not keep the name \"b\"\n")
    );
    assert_eq!(sandbox.load_all("b.npy").arrays(), [array![7, -8]]);

    let run = sandbox.run("convert model.params model.bin");
    assert_eq!(run.stderr, "warning: nd4j does not keep the 2 names\n");
    let run = sandbox.run("convert b.npy b.csv");
    assert!(run.stderr.contains("keep the dtype I32") && run.stderr.contains("keep the shape (2)"));
}

#[test]
fn unnamed_arrays_get_numpys_names() {
    let sandbox = Sandbox::new();
    sandbox.save_all("list.params", Bundle::unnamed([array![1], array![2.0].cast(DType::BF16)]));
    sandbox.run("convert list.params list.npz").succeeds();
    assert_eq!(sandbox.load_all("list.npz").names().unwrap(), ["arr_0", "arr_1"]);
    sandbox.run("diff list.params list.npz").succeeds();
}

#[test]
fn a_file_is_converted_in_place() {
    let sandbox = Sandbox::new();
    let before = sandbox.load_all("model.safetensors");
    sandbox.run("convert model.safetensors model.safetensors --dtype BF16").succeeds();
    let after = sandbox.load_all("model.safetensors");
    assert_eq!(after.arrays(), before.arrays());
    assert!(after.arrays().iter().all(|array| array.dtype() == DType::BF16));

    let lossy = "convert model.safetensors ./model.safetensors --format npz";
    sandbox.run(lossy).fails(1, "does not keep the metadata (1 key), and OUT is IN");
    assert_eq!(sandbox.load_all("model.safetensors"), after);
}

#[test]
fn a_cast_warns_if_it_does_more_than_round() {
    let sandbox = Sandbox::new();
    let cases = [
        (array![0.1, 1e6, f64::INFINITY, f64::NAN], "f16", "F16 cannot hold 1 of 4 values"),
        (array![0.5, -1.0, 256.0, f64::NAN], "u8", "U8 cannot hold 3 of 4 values"),
        (array![u64::MAX, u64::MAX / 2], "i64", "I64 cannot hold 1 of 2 values"),
        (array![Complex::new(1.0, 1.0)], "f64", "F64 cannot hold 1 of 1 value"),
    ];
    for (array, dtype, warning) in cases {
        sandbox.save("a.npy", array);
        let run = sandbox.run(&format!("convert a.npy b.npy --dtype {dtype}"));
        assert_eq!((run.status, run.stderr), (Some(0), format!("warning: 0: {warning}\n")));
    }
    sandbox.save("mask.npy", array![true, false]);
    sandbox.run("convert mask.npy bytes.npy --dtype u8").succeeds();
}

#[test]
fn a_refused_conversion_leaves_the_old_file() {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path("old.npy"), "old").unwrap();
    sandbox.run("convert model.safetensors old.npy").fails(1, "npy holds one array");
    sandbox.run("convert model.safetensors old.npy bias").fails(1, "no array \"bias\"");
    sandbox.run("convert missing.npy old.npy").fails(1, "missing.npy");
    sandbox.run("convert model.safetensors old.npy --format dl4j").fails(2, "possible values");
    assert_eq!(fs::read(sandbox.path("old.npy")).unwrap(), b"old");

    sandbox.run("convert model.safetensors model.xyz").fails(2, "--format");
    sandbox.run("convert model.safetensors -").fails(2, "--format");
}

#[test]
fn a_dash_is_standard_input_or_output() {
    let sandbox = Sandbox::new();
    let piped =
        sandbox.command("convert model.safetensors - --format npz").output().unwrap().stdout;
    sandbox.feed("diff - model.safetensors", &piped).succeeds();
    assert_eq!(sandbox.feed("show - w -s 1,1:", &piped).succeeds(), "[5. 6.]\n");
    assert_eq!(sandbox.feed("convert - - --format tsv", b"1.5,2.5\n").succeeds(), "1.5\t2.5\n");
    sandbox.feed("info -", &piped[..piped.len() / 2]).fails(1, "standard input");
}

#[test]
fn flags_settle_what_text_leaves_open() {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path("frame.csv"), ",0,1\n0,1.5,2.5\n").unwrap();
    sandbox.run("convert frame.csv a.npy").fails(1, "set `--header`");
    sandbox.run("convert --header frame.csv a.npy").succeeds();
    assert_eq!(sandbox.load_all("a.npy").arrays(), [array![[0.0, 1.5, 2.5]]]);
    sandbox.run("diff --header a.npy frame.csv").succeeds();

    let flags = "--columns y,x --delimiter : --decimal ,";
    let run =
        sandbox.feed(&format!("convert - - --format csv {flags}"), b"town:x:y\nAyr:1,234:2\n");
    assert_eq!(run.succeeds(), "2.0,1.234\n");
}

#[test]
fn the_longest_integers_are_exact_or_missed_aloud() {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path("ids.csv"), "9007199254740993\n").unwrap();
    sandbox.run("convert ids.csv a.npy --dtype i64").succeeds();
    assert_eq!(sandbox.load_all("a.npy").arrays(), [array![[(1i64 << 53) + 1]]]);

    sandbox.save("a.npy", array![2f64.powi(63), 1.0]);
    let run = sandbox.run("convert a.npy b.npy --dtype i64");
    assert_eq!(run.stderr, "warning: 0: I64 cannot hold 1 of 2 values\n");
}

#[test]
fn flags_for_text_are_refused_where_no_input_is_text() {
    let sandbox = Sandbox::new();
    sandbox.save("a.npy", array![[1.0, 2.0]]);
    let commands = [
        "convert a.npy out.csv",
        "show a.npy",
        "plot a.npy -o -",
        "diff a.npy a.npy",
        "info a.npy model.safetensors",
    ];
    for command in commands {
        for flag in ["--header", "--columns x", "--delimiter ;", "--decimal ,"] {
            sandbox.run(&format!("{command} {flag}")).fails(2, "no input is delimited text");
        }
    }
    assert!(!sandbox.path("out.csv").exists());

    fs::write(sandbox.path("a.txt"), "1:2\n").unwrap();
    assert!(sandbox.run("info a.npy a.txt --delimiter :").succeeds().contains("a.txt: csv"));
    sandbox.run("show missing.csv --header").fails(1, "missing.csv");
}

#[test]
fn flags_that_no_file_could_satisfy_are_wrong_usage() {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path("a.csv"), "x,y\n1,2\n").unwrap();
    for command in ["convert a.csv a.npy", "info a.csv", "diff a.csv a.csv"] {
        let run = |flags| sandbox.run(&format!("{command} {flags}"));
        run("--decimal x").fails(2, "the decimal mark");
        run("--delimiter 1").fails(2, "cannot be the delimiter");
        run("--columns x --header=false").fails(2, "without a header");
        run("--columns z").fails(1, "no column is called");
    }
    sandbox.run("info - -").fails(2, "standard input");
    sandbox.run("show a.csv --slice ...,...").fails(2, "only one ...");
}

#[test]
fn a_bad_location_is_not_blamed_on_the_format() {
    let run = Sandbox::new().run("convert model.safetensors file://relative.npz");
    assert!(!run.stderr.contains("--format"));
    run.fails(1, "three slashes");
}

#[cfg(unix)]
#[test]
fn a_pipe_with_a_name_is_read_once() {
    let sandbox = Sandbox::new();
    let feed = |arguments| sandbox.feed(arguments, b"x,y\n1,2\n").succeeds();
    assert_eq!(feed("show /dev/stdin --columns y"), "[[2.]]\n");
    assert!(feed("info /dev/stdin --header").contains("(1,2)"));
    feed("convert /dev/stdin a.npy --dtype i64");
    assert_eq!(sandbox.load_all("a.npy").arrays(), [array![[1, 2]]]);
}

#[test]
fn a_sparse_matrix_stays_sparse_where_the_format_allows() -> ndweave::Result<()> {
    let sandbox = Sandbox::new();
    sparse::save(
        sandbox.path("a.npz"),
        Matrix::from_coo(array![1.5, -2.0], [0, 2], [1i64 << 39, 0], [3, 1 << 40])?,
    )?;
    sandbox.run("convert a.npz a.mtx").succeeds();
    sandbox.run("convert a.mtx a.params --dtype f32").succeeds();
    sandbox.run("convert a.params b.npz").succeeds();
    let b = sparse::load(sandbox.path("b.npz"))?;
    assert_eq!((b.shape(), b.dtype(), b.values()), ([3, 1 << 40], DType::F32, &array![1.5, -2.0]));
    for file in ["a.npz", "a.mtx", "a.params"] {
        let listing = sandbox.run(&format!("info {file}")).succeeds();
        assert!(listing.contains("1 array") && listing.contains("sparse, 2 stored"), "{listing}");
    }
    assert!(sandbox.run("info --json a.npz").succeeds().contains("\"nnz\": 2"));

    sparse::save(sandbox.path("c.npz"), Matrix::from_dense(array![[0, 7]])?)?;
    for (arguments, wanted) in [
        ("out.npy", array![[0, 7]]),
        ("out.npz --dense", array![[0, 7]]),
        ("out.npz data", array![7]),
    ] {
        sandbox.run(&format!("convert c.npz {arguments}")).succeeds();
        assert_eq!(sandbox.load_all(&arguments[..7]).arrays(), [wanted]);
    }
    Ok(())
}
