//! Delimited text, as people really save it.

mod options;

use std::fs;

use ndweave::DType::{self, *};
use ndweave::io::{self, Csv};
use ndweave::{ErrorKind, NdArray, Result};

const NAN: f64 = f64::NAN;
const INF: f64 = f64::INFINITY;

fn load(csv: &Csv, content: impl AsRef<[u8]>) -> Result<NdArray> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("table.csv");
    fs::write(&path, content)?;
    csv.load(path)
}

#[track_caller]
fn reads<const N: usize>(csv: &Csv, content: impl AsRef<[u8]>, expected: &[[f64; N]]) {
    let text = String::from_utf8_lossy(content.as_ref());
    let table = load(csv, &content).unwrap_or_else(|error| panic!("{text:?}: {error}"));
    assert_eq!(*table.shape(), [expected.len(), N], "{text:?}");
    // As text, so that NaN equals NaN.
    let values = table.to_vec::<f64>().unwrap();
    assert_eq!(format!("{values:?}"), format!("{:?}", expected.as_flattened()), "{text:?}");
}

#[track_caller]
fn refuses(csv: &Csv, content: impl AsRef<[u8]>, cause: &str) {
    let error = load(csv, &content).expect_err(&String::from_utf8_lossy(content.as_ref()));
    assert_eq!(error.kind(), ErrorKind::Format);
    let message = error.to_string();
    assert!(message.contains("table.csv") && message.contains(cause), "{message}");
}

const CLEAN: &str = "x,y,z\n1.5,-2,1234.5\n0.25,4,6\n";
const VALUES: &[[f64; 3]] = &[[1.5, -2.0, 1234.5], [0.25, 4.0, 6.0]];

#[test]
fn every_form_gives_the_clean_table() {
    let forms = [
        CLEAN,
        "1.5,-2,1234.5\n0.25,4,6",
        "x\ty\tz\n1.5\t-2\t1234.5\n0.25\t4\t6\n",
        "x|y|z\n1.5|-2|1234.5\n0.25|4|6\n",
        "x;y;z\n1.5;-2;1234.5\n0.25;4;6\n",
        "x;y;z\n1,5;-2;1234,5\n0,25;4;6\n",
        "x;y;z\n1,5;−2;1.234,5\n0,25;4;6\n",
        "1,5\t-2\t1\u{a0}234,5\n0,25\t4\t6\n",
        "1,5 -2 1234,5\n0,25 4 6\n",
        "x,y,z\n1.5,-2,\"1,234.5\"\n0.25,4,6\n",
        "x,y,z\n\"1,5\",-2,\"1234,5\"\n\"0,25\",4,6\n",
        "  x    y  z\n  1.5 -2  1234.5 \n  0.25\t4  6\n",
        "Run of 3 May\n\nTime (s)  Mass (kg)  Count\n1.5 -2 1234.5\n0.25 4 6\n",
        "x, y, z\n1.5 , -2, \"1234.5\"\n0.25,\t4,\t6\t\n",
        "\"x, or \"\"X\"\"\",\"y\nwrapped\",\"z\"\n\"1.5\",\"-2\",\"1234.5\"\n\"0.25\",\" 4\",\"6\"",
        "x,y,z,\n1.5,-2,1234.5,\n0.25,4,6,\n",
        "1.5,-2,1234.5,,\n0.25,4,6\n",
        "\nx,y,z\n\n1.5,-2,1234.5\n\n  \n0.25,4,6\n,,\n\n",
        "Report,,\n,,\nx,y,z\n1.5,-2,1234.5\n0.25,4,6\n",
        "Report\n1.5,-2,1234.5\n0.25,4,6\n",
        "2024-05-03\nSamples,2\nPlace,,Size\nx,y,z\n[m],,(kg)\n1.5,-2,1234.5\n0.25,4,6\n",
        "# it's \"raw, 1,2\nx,y,z\n1.5,-2,1234.5\n#9,9,9\n% more\n0.25,4,6\n// end",
        "sep=:\nx:y:z\n1.5:-2:1234.5\n0.25:4:6\n",
        "```csv\nx,y,z\n1.5,-2,1234.5\n0.25,4,6\n```\n",
        "Na,K,2theta\n+1.5,-2.,1.2345D+03\n.25,4e0,0.6E1\n",
    ];
    for form in forms {
        for line_end in ["\n", "\r\n", "\r"] {
            reads(&Csv::new(), form.replace('\n', line_end), VALUES);
        }
    }
}

#[test]
fn encodings() {
    let marked = format!("\u{feff}{}", &CLEAN["x,y,z\n".len()..]);
    reads(&Csv::new(), &marked, VALUES);
    for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
        reads(&Csv::new(), Vec::from_iter(marked.encode_utf16().flat_map(to_bytes)), VALUES);
    }
    reads(&Csv::new(), [b"Temp \xb0C\n", CLEAN.as_bytes()].concat(), VALUES);
    refuses(&Csv::new(), b"\x93NUMPY\x01\x00v\x00{'descr': '<f8'}", "the file is binary");
}

#[test]
fn missing_and_infinite_values() {
    for word in ["", "nan", "NaN", "NA", "N/A", "#N/A", "null", "None", "?", "-1.#IND"] {
        reads(&Csv::new(), format!("{word},1\n2,{word}\n"), &[[NAN, 1.0], [2.0, NAN]]);
    }
    reads(&Csv::new(), "inf,-Inf\nInfinity,-∞\n", &[[INF, -INF], [INF, -INF]]);
    reads(&Csv::new(), "x\n1\n\"\"\n\n3\n", &[[1.0], [NAN], [3.0]]);
    reads(&Csv::new(), "x\ty\n\t2\n", &[[NAN, 2.0]]);
    reads(&Csv::new(), "x,y\n1,\n2,\n", &[[1.0, NAN], [2.0, NAN]]);
}

#[test]
fn what_is_far_down_a_long_file_still_counts() {
    let last = |text: String| load(&Csv::new(), text)?.row(-1)?.to_vec::<f64>();
    assert_eq!(last("1,2,\n".repeat(20_000) + "3,4,5\n").unwrap(), [3.0, 4.0, 5.0]);
    assert_eq!(last("1.234\t2\n".repeat(20_000) + "1.234\t0,5\n").unwrap(), [1234.0, 0.5]);
    refuses(&Csv::new(), "1,2\r\n".repeat(20_000) + "3,x\r\n", "line 20001, column 2");
}

#[test]
fn a_bad_row_is_never_skipped() {
    for (text, cause) in [
        ("oops,2\n3,4\n", r#"line 1, column 1: "oops" is not a number"#),
        ("1,oops\n3,4\n", "line 1, column 2"),
        ("NA,oops\n3,4\n", "line 1, column 2"),
        ("1O\n2\n", "line 1, column 1"),
        ("about 1.5\n2\n", "line 1, column 1"),
        ("#DIV/0!,2\n3,4\n", "line 1, column 1"),
        ("#####,2\n3,4\n", "line 1, column 1"),
        ("a;b\n1;2\n#YOK;4\n", "line 3, column 1"),
        ("1,2\n####,####\n", "line 2, column 1"),
        ("1 234,5\t5,5\n2 345,25\t6,5\n", "spaces may separate its cells or its thousands"),
        ("x\noops\n2\n", "line 2, column 1"),
        ("x,y\noops,\n3,4\n", "line 2, column 1"),
        ("x,y\nm,kg\n3,4\n", "if this line is not data"),
        ("\"x\nx\",y\n\n1,2\nTotal,2\n", "line 5, column 1"),
        ("1,2\n\nx,y\n3,4\n", "line 3, column 1"),
        ("1,2\n3,\"4", "line 2, column 2"),
        ("1,2\n\"3\"4,5\n", "line 2, column 1"),
        ("1,2,3\n4,5\n", "line 2, column 3: expected 3 cells"),
        ("1 2 \n3 \n", "line 2, column 2: expected 2 cells"),
        ("x,y\n1,5,2,5\n", "line 2, column 3: expected 2 cells"),
        ("1.5;2,5\n", "in a file with a decimal point"),
        ("0.5;12,34.5\n", "line 1, column 2"),
        ("x,s\n1,a\n2,b\n3,c\n", "`Csv::columns`"),
        ("x,y,s\n5.1,3.5,setosa\n4.9,3.0,setosa\n", "`Csv::columns`"),
        ("x,y,s\n5.1,3.5,setosa\n", "`Csv::columns`"),
        ("x,y\n", "no rows of numbers"),
        ("", "no rows of numbers"),
    ] {
        refuses(&Csv::new(), text, cause);
    }
}

#[test]
fn ambiguous_numbers_take_an_option() {
    for text in ["1,234;5\n", "1,234\t5\n", "\"1,234\",5\n"] {
        refuses(&Csv::new(), text, r#"line 1, column 1: "1,234" may mean 1234 or 1.234"#);
        reads(&Csv::new().decimal('.'), text, &[[1234.0, 5.0]]);
        reads(&Csv::new().decimal(','), text, &[[1.234, 5.0]]);
    }
    refuses(&Csv::new(), "1.234;5\n", "`Csv::decimal`");
    reads(&Csv::new(), "1.234,5,6\n", &[[1.234, 5.0, 6.0]]);

    for text in ["x\n1,5\n", "1,05\n", "1,234\n5,678\n", "1,234.5\n", "x\n1 234,5\n"] {
        refuses(&Csv::new(), text, "may be one number or several");
    }
    for text in ["1 234,50\n12 000,00\n", "1,5E-03\n2,25E-03\n"] {
        refuses(&Csv::new(), text, "may be one number or several");
    }
    reads(&Csv::new(), "1 234.5\n2 345.5\n", &[[1.0, 234.5], [2.0, 345.5]]);
    reads(&Csv::new(), "1,5\n2,50\n", &[[1.0, 5.0], [2.0, 50.0]]);
    reads(&Csv::new(), "x,y\n1,234\n", &[[1.0, 234.0]]);
    reads(&Csv::new().delimiter(','), "1,234\n", &[[1.0, 234.0]]);
    reads(&Csv::new().delimiter(';'), "1,234.5\n", &[[1234.5]]);
    reads(&Csv::new().decimal(','), "x\n1,5\n2\n", &[[1.5], [2.0]]);
}

#[test]
fn ambiguous_headers_take_an_option() {
    for text in ["id,2023,2024\n0,1.5,2\n", ",0,1\n0,1.5,2\n", "0,1,2\n0.0,1.5,2.0\n"] {
        refuses(&Csv::new(), text, "`Csv::header`");
        reads(&Csv::new().header(true), text, &[[0.0, 1.5, 2.0]]);
    }
    for text in [
        "0,1\n1.5,2.5\n",
        "0,1,2\n1.5,,1\n4.5,5.5,0\n",
        ",0,1\n7,1.5,2.5\n3,4.5,5.5\n",
        "\"\",\"2023\",\"2024\"\n\"1\",1.5,2.5\n",
    ] {
        refuses(&Csv::new(), text, "`Csv::header`");
    }
    reads(&Csv::new(), "0,1\n0.5,2.5\n1,4\n", &[[0.0, 1.0], [0.5, 2.5], [1.0, 4.0]]);
    reads(&Csv::new().header(false), ",0\n0,1\n", &[[NAN, 0.0], [0.0, 1.0]]);
    refuses(&Csv::new().header(false), CLEAN, "line 1, column 1");
    reads(&Csv::new().header(true), "# x y\n1 2\n3 4\n", &[[1.0, 2.0], [3.0, 4.0]]);
}

#[test]
fn columns_are_chosen_by_name() {
    let csv = Csv::new().columns(["z", "x"]);
    reads(&csv, CLEAN, &[[1234.5, 1.5], [6.0, 0.25]]);
    reads(&csv, "Title\nZ ,X,x\n1,2,3\n", &[[1.0, 3.0]]);
    reads(&csv, "# x z\n1 2\n", &[[2.0, 1.0]]);
    let labelled = "name,x,z\n#f00,1,2\n\"a,\nb\",3,4\n# note, 1, 2\n\"stray,5,6\nc,7,8\n";
    reads(&csv, labelled, &[[2.0, 1.0], [4.0, 3.0], [6.0, 5.0], [8.0, 7.0]]);
    refuses(&csv, "x,y\n1,2\n", r#"no column is called "z"; the first row has "x", "y""#);
    refuses(&csv, "x,z,z\n1,2,3\n", r#"column 3: a second column is called "z""#);
}

#[test]
fn integers_are_exact() {
    let text = "9223372036854775807,-9223372036854775808,9007199254740993.0,1.20e2\n";
    let table = load(&Csv::new().dtype(I64), text).unwrap();
    assert_eq!(table.as_slice::<i64>().unwrap(), [i64::MAX, i64::MIN, (1 << 53) + 1, 120]);
    let table = load(&Csv::new().dtype(U64), "18446744073709551615\n").unwrap();
    assert_eq!(table.as_slice::<u64>().unwrap(), [u64::MAX]);
}

#[test]
fn every_dtype_is_read() {
    for dtype in [Bool, I8, I16, I32, I64, U8, U16, U32, U64, F16, BF16, F32, F64, C64, C128] {
        let table = load(&Csv::new().dtype(dtype), "a,b\n0,1\nTRUE,0.0\n").unwrap();
        assert_eq!((table.dtype(), table.to_vec::<u8>().unwrap()), (dtype, vec![0, 1, 1, 0]));
    }
}

#[test]
fn cells_must_fit_the_dtype() {
    let cases: [(DType, &str); 10] = [
        (U8, "256"),
        (U8, "-1"),
        (I64, "9223372036854775808"),
        (I64, "1.00000000000000000001"),
        (I64, "1e999999999999"),
        (I32, "inf"),
        (Bool, "2"),
        (F16, "70000"),
        (F32, "1e39"),
        (F64, "1e309"),
    ];
    for (dtype, cell) in cases {
        let cause = format!("line 2, column 1: {cell:?} does not fit in {dtype}");
        refuses(&Csv::new().dtype(dtype), format!("0\n{cell}\n"), &cause);
    }
    refuses(&Csv::new().dtype(I32), "1,2\n,4\n", "a missing value, which I32 cannot hold");
}

#[test]
fn f32_rounds_once() {
    // Just above the tie between 1 and the next `f32`, by less than an `f64` can show.
    for text in ["1.0000000596046447753906251\n", "1,0000000596046447753906251;\n"] {
        let table = load(&Csv::new().dtype(F32), text).unwrap();
        assert_eq!(table.as_slice::<f32>().unwrap(), [1.0 + f32::EPSILON]);
    }
}

#[test]
fn damaged_files_never_panic() {
    let text = "é;\"b\n\"\"c\";d\r\n#N/A;−1.234,5;\"3\"\n# é\n4;5e1;6;\n".as_bytes();
    for csv in [Csv::new(), Csv::new().header(true), Csv::new().columns(["d"]).dtype(I8)] {
        for at in 0..text.len() {
            let (head, tail) = text.split_at(at);
            for damaged in [head.to_vec(), tail.to_vec(), [head, b"\"", tail].concat()] {
                match load(&csv, damaged) {
                    Ok(table) => assert_eq!(table.ndim(), 2),
                    Err(error) => assert_eq!(error.kind(), ErrorKind::Format),
                }
            }
        }
    }
}

#[test]
fn invalid_options_are_refused() {
    for csv in [
        Csv::new().delimiter('7'),
        Csv::new().delimiter('é'),
        Csv::new().decimal(';'),
        Csv::new().columns([""; 0]),
        Csv::new().columns(["x"]).header(false),
    ] {
        assert_eq!(load(&csv, CLEAN).unwrap_err().kind(), ErrorKind::Value, "{csv:?}");
    }
}

#[test]
fn locations() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("é (2).CSV");
    let name = path.display().to_string();
    let error = io::load(&path).unwrap_err();
    assert!(error.kind() == ErrorKind::Io && error.to_string().contains(&name), "{error}");
    assert_eq!(io::load(folder.path()).unwrap_err().kind(), ErrorKind::Io);

    fs::write(&path, CLEAN)?;
    for table in [io::load(&*name), io::load(format!("file://{name}")), io::load(path)] {
        assert_eq!(table?.to_vec::<f64>()?, VALUES.as_flattened());
    }
    Ok(())
}

#[test]
fn labels_may_be_text() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("table.csv");
    for text in [
        "5.1,3,sea holly\n\n4.9,2,iris\n",
        "length,petals,kind\r\n5.1,3,\"sea holly\"\r\n4.9,2,iris\r\n",
        "Flowers\n\nlength;petals;kind;\n5,1;3;sea holly;\n4,9;2;iris;\n",
    ] {
        fs::write(&path, text)?;
        let io::Labeled { values, labels, .. } = Csv::new().load_labeled(&path)?;
        assert_eq!(values, ndweave::array![[5.1, 3.0], [4.9, 2.0]], "{text:?}");
        assert_eq!(labels, ["sea holly", "iris"], "{text:?}");
    }
    Ok(())
}

#[test]
fn a_header_of_numbers_is_not_taken_for_a_labeled_row() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("table.csv");
    for text in [
        "0,1,target\n5.1,3.5,0\n4.9,2.0,2\n",
        "0,1,target\n5.1,3.5,holly\n4.9,2.0,iris\n",
        "400;410;class;\n5,1;3,5;0;\n4,9;2;2;\n",
    ] {
        fs::write(&path, text)?;
        let error = Csv::new().load_labeled(&path).expect_err(text);
        assert!(error.to_string().contains("set `Csv::header`"), "{error}");
        let with_header = Csv::new().header(true).load_labeled(&path)?;
        assert_eq!(with_header.values, ndweave::array![[5.1, 3.5], [4.9, 2.0]], "{text:?}");
        assert_eq!(Csv::new().header(false).load_labeled(&path)?.labels.len(), 3, "{text:?}");
    }
    Ok(())
}

#[test]
fn a_tsv_gets_tabs_unless_told_otherwise() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (path, csv) = (folder.path().join("table.TSV"), Csv::new().columns(["x", "y"]));
    csv.save(&path, ndweave::array![[1, 2]])?;
    assert_eq!(fs::read_to_string(&path)?, "x\ty\n1\t2\n");
    csv.delimiter('|').save(&path, ndweave::array![[1, 2]])?;
    assert_eq!(fs::read_to_string(&path)?, "x|y\n1|2\n");
    Ok(())
}
