//! Files that could lose a row, gain one or change a value, and the options that settle them.

use std::fs;

use ndweave::DType::*;
use ndweave::ErrorKind;
use ndweave::io::Csv;

use super::{NAN, load, reads, refuses};

#[test]
fn labels_that_start_like_comments_are_rows() {
    let counts = Csv::new().columns(["count"]);
    for text in [
        "colour,count\n#e41a1c,1\n#377eb8,2\n,3\n#ffff33,4\n",
        "colour,count\n#e41a1c,1\n#377eb8,2\n#000000,3\n#ffff33,4\n",
        "# made by hand, in May\nid,count\n#1001,1\n#1002,2\n# more, 7\n#1003,3\n#1004,4\n",
        "path;count\n//host/a;1\n%TEMP%;2\nb;3\n#;4\n",
        "tag count\n#rust 1\n# seen 9\nc 2\n#go 3\n#c 4\n",
        "kind\tcolour\tcount\na\t#f00\t1\n\t#0f0\t2\nb\t#00f\t3\nb\t# 4\t4\n",
    ] {
        reads(&counts, text, &[[1.0], [2.0], [3.0], [4.0]]);
        reads(&Csv::new().columns_at([-1]), text, &[[1.0], [2.0], [3.0], [4.0]]);
        refuses(&Csv::new(), text, "is not a number");
    }
    reads(&Csv::new().columns_at([1]), "#f00,1\n#0f0,\nblue,3\n", &[[1.0], [NAN], [3.0]]);
    let colours = load(&counts, "colour,count\n".to_owned() + &"#e41a1c,1\n".repeat(50_000));
    assert_eq!(colours.unwrap().dims().unwrap(), [50_000, 1]);

    for text in ["name,count\nsalt,1\n% fat,2\n", "code,count\n17,1\n#A7,2\n"] {
        refuses(&counts, text, "line 3, column 1: this line may be a comment or a row");
        reads(&counts.clone().comment(None), text, &[[1.0], [2.0]]);
    }
    reads(&counts, "#rate,100\nt,count\n#0,9\n1,1\n", &[[1.0]]);
    reads(&Csv::new(), "#rate,100\n#gain,2\n#size,7\n1,2\n#run,2\n", &[[1.0, 2.0]]);
}

#[test]
fn comments_may_end_a_line() {
    for line in ["3 4  # measured twice", "3 4 #twice", "3 4# 2 of 2", "3 4 #"] {
        let text = format!("1 2 # first\n{line}\n5 6\n");
        reads(&Csv::new(), text, &[[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]]);
    }
    reads(&Csv::new(), "x,# of y\n1,2 # a, \"b\n3,4,# c\"\n", &[[1.0, 2.0], [3.0, 4.0]]);
    reads(&Csv::new(), "1,2 # a\n3,4 # b\n", &[[1.0, 2.0], [3.0, 4.0]]);
    reads(&Csv::new(), "1 #N/A\n2 -1.#IND\n", &[[1.0, NAN], [2.0, NAN]]);
    refuses(&Csv::new(), "1 #ff0000 2\n3 #00ff00 4\n", "`Csv::columns`");
    refuses(&Csv::new(), "1,2\n3,1.#INF00\n", "line 2, column 2");
    reads(&Csv::new().columns_at([2]), "1,12 #3 High St,5\n2,# b,6\n", &[[5.0], [6.0]]);

    for prefix in ["!", ";", "--", "REM", "%"] {
        let text = "@a,1\nx,\"y@\"\n1,2@3\n@9,9\n3,4 @ z\n".replace('@', prefix);
        reads(&Csv::new().comment(prefix), text, &[[1.0, 2.0], [3.0, 4.0]]);
    }
    refuses(&Csv::new().comment("!"), "1,2\n#3,4\n", "line 2, column 1");
    refuses(&Csv::new().comment(""), "1,2\n3,4 # z\n", "`Csv::comment`");
}

#[test]
fn numbers_that_may_be_names_take_an_option() {
    let last_two = Csv::new().columns_at([-2, -1]);
    for (csv, text) in [
        (&Csv::new(), ",2023,2024\n0,5,6\n1,7,8\n"),
        (&Csv::new(), ",0.5,0.25\n30,5,6\n10,7,8\n"),
        (&Csv::new(), "2023,2024\n5.5,6.5\n7.5,8.5\n"),
        (&Csv::new(), "400,410,420\n5.5,6.5,7.5\n7.5,8.5,9.5\n"),
        (&Csv::new(), "0\n5.5\n7.5\n"),
        (&last_two, ",1,2\nAyr,5,6\nEly,7,8\n"),
        (&last_two, "id,1,2\n1,5,6\n2,7,8\n"),
        (&last_two, "town,2023,2024\nAyr,5,6\nEly,7,8\n"),
    ] {
        refuses(csv, text, "line 1, column 1: this row may be data or column names");
        for (header, rows) in [(true, 2), (false, 3)] {
            assert_eq!(load(&csv.clone().header(header), text).unwrap().dim(0).unwrap(), rows);
        }
    }
    refuses(&last_two, "Ayr,,\nEly,5,6\n", "may be data or a title");
    reads(&last_two.header(false), "Ayr,,\nEly,5,6\n", &[[NAN; 2], [5.0, 6.0]]);
    reads(&Csv::new(), ",-2,0.5\n1.5,4,6\n", &[[NAN, -2.0, 0.5], [1.5, 4.0, 6.0]]);
    reads(&Csv::new().header(true), "# 2023 2024\n5 6\n7 8\n", &[[5.0, 6.0], [7.0, 8.0]]);
    reads(&Csv::new().columns(["2024"]), "#,2023,2024\n1,5,6\n", &[[6.0]]);
}

#[test]
fn separators_between_rows_take_an_option() {
    for text in ["a,b\n1,2\n,\n3,4\n", "a\tb\n1\t2\n\t\n3\t4", "a;b\n1;2\n\"\";\"\"\n\n3;4\n"] {
        refuses(&Csv::new(), text, "line 3, column 1: this row of empty cells");
        refuses(&Csv::new(), text, "`Csv::empty_rows`");
        reads(&Csv::new().empty_rows("skip"), text, &[[1.0, 2.0], [3.0, 4.0]]);
        reads(&Csv::new().empty_rows("nan"), text, &[[1.0, 2.0], [NAN, NAN], [3.0, 4.0]]);
    }
    let framed = ",\na,b\n,\n1,2\n\n \n3,4\n,\n";
    reads(&Csv::new(), framed, &[[1.0, 2.0], [3.0, 4.0]]);
    reads(&Csv::new().empty_rows("nan"), framed, &[[NAN; 2], [1.0, 2.0], [3.0, 4.0], [NAN; 2]]);
    reads(&Csv::new(), "1\n\t\n2\n", &[[1.0], [2.0]]);
    let far = "1,2\n".repeat(100_000) + &",\n".repeat(300_000);
    assert_eq!(load(&Csv::new(), &far).unwrap().dim(0).unwrap(), 100_000);
    refuses(&Csv::new(), far + "3,4\n", "line 100001, column 1");
}

#[test]
fn the_default_dtype_rounds_no_integer() {
    let padding = "1,2\n".repeat(9);
    for cell in [
        "9007199254740993",
        "-9007199254740993",
        "+09007199254740993",
        "18446744073709551615",
        "\"9,007,199,254,740,993\"",
        "1700000000123000100",
        "89014103211118510721",
    ] {
        for text in [format!("0.5,{cell}"), format!("0.5,{cell}\n{padding}")] {
            refuses(&Csv::new(), &text, "would be rounded as a float; set `Csv::dtype`");
            assert!(load(&Csv::new().dtype(F64), &text).is_ok());
            assert!(load(&Csv::new().columns_at([0]), &text).is_ok());
        }
    }
    let text =
        "9007199254740992,-9223372036854775808,602214076000000000000000,1.2345678901234567e18";
    let nearest = [2f64.powi(53), -(2f64.powi(63)), 6.02214076e23, 1.2345678901234567e18];
    reads(&Csv::new(), format!("{text}\n{text}\n"), &[nearest; 2]);
}

#[test]
fn a_table_is_not_skipped_as_titles() {
    for (first, rows) in [("Ayr,1.5,2\n", 387), ("Ayr,1.5,2\n", 2), ("Ayr,1\n", 3), ("a b\n", 40)] {
        for second in ["\nw,x,y,z\n1,2,3,4\n", "w,x,y,z\n1,2,3,4\n"] {
            let text = first.repeat(rows) + second;
            refuses(&Csv::new(), &text, "`Csv::skip_rows`");
            reads(&Csv::new().skip_rows(rows), &text, &[[1.0, 2.0, 3.0, 4.0]]);
        }
    }
    reads(&Csv::new(), "Rate,100\nSamples,1\n\nx,y\n1,2\n", &[[1.0, 2.0]]);
}

#[test]
fn lines_are_skipped_at_either_end() {
    let preamble = "NAME\t\nMAKER\tAcme\nUSER\t\nSTEP\t-1\nPOINTS\t2\nDATA\n700\t0.25\n699\t0.5\n";
    refuses(&Csv::new(), preamble, "`Csv::skip_rows`");
    reads(&Csv::new().skip_rows(6), preamble, &[[700.0, 0.25], [699.0, 0.5]]);

    refuses(&Csv::new(), "1,2\nTotal,2\n", "`Csv::skip_footer`");
    let csv = Csv::new().skip_rows(3).skip_footer(3);
    for line_end in ["\n", "\r\n", "\r"] {
        for end in ["", "\n", "\n \n\n"] {
            let text = format!("\"7;7\n\n8,8\nx,y\n1,2\n9,9\n\n\"end{end}");
            reads(&csv, text.replace('\n', line_end), &[[1.0, 2.0]]);
        }
    }
    refuses(&Csv::new().skip_rows(1), "9\n1,2\n3,x\n", "line 3, column 2");
    for csv in [Csv::new().skip_rows(usize::MAX), Csv::new().skip_footer(usize::MAX), csv] {
        refuses(&csv, "1\n2\n3\n4\n", "no rows of numbers");
    }
}

#[test]
fn missing_values_may_be_named() {
    let text = "Year,Jan,Winter\n1901,-.25,***\n1902,.5,.125\n";
    refuses(&Csv::new(), text, "`Csv::missing`");
    reads(&Csv::new().missing([":", "***"]), text, &[[1901.0, -0.25, NAN], [1902.0, 0.5, 0.125]]);
    reads(&Csv::new().missing(["M", "#"]), "M,M\n#,NA\n1,2\n", &[[NAN; 2], [NAN; 2], [1.0, 2.0]]);
    let sentinel = Csv::new().missing(["-999"]);
    reads(&sentinel, "-999;-999,00\n-9990;0,5\n1;-999\n", &[[NAN; 2], [-9990.0, 0.5], [1.0, NAN]]);
    refuses(&sentinel.dtype(I32), "1\n-999.0\n", "a missing value, which I32 cannot hold");
}

#[test]
fn columns_are_chosen_by_position() {
    let (text, values) = ("4.5,1.25,oak\n3.5,2.75,elm\n", &[[4.5, 1.25], [3.5, 2.75]]);
    refuses(&Csv::new(), text, "`Csv::columns`");
    for csv in [Csv::new().columns_at(0..2), Csv::new().columns(["0", "-2"])] {
        reads(&csv, text, values);
        reads(&csv, format!("a,b,tree\n{text}"), values);
        reads(&csv.header(false), text, values);
    }
    refuses(&Csv::new().columns_at([3]), text, "there is no column 3 among 3");
    refuses(&Csv::new().columns_at([isize::MIN]), text, "there is no column");
    reads(&Csv::new().columns(["2024"]), ",2023,2024\n0,5,6\n", &[[6.0]]);
    reads(&Csv::new().columns(["1"]), ",0,1\n0,5,6\n", &[[6.0]]);
    refuses(&Csv::new().columns(["1"]), "1,2\n3,4\n", "`Csv::header`");
    refuses(&Csv::new().columns(["0"]).header(true), "1,2\n3,4\n", "no column is called");
}

#[test]
fn words_with_numbers_in_them_do_not_choose_the_delimiter() {
    let text = "mass,Week 1 gain,note\n3750,8.9,has 1 egg\n3800,8.4,has 2 eggs\n";
    reads(&Csv::new().columns(["mass"]), text, &[[3750.0], [3800.0]]);
    reads(&Csv::new().columns(["x"]), "2024\nname,x\na,1\nb,2\nc,3\n", &[[1.0], [2.0], [3.0]]);
}

#[test]
fn row_names_need_no_header() {
    for text in [
        "\"p\" \"q\"\n\"one\" 1.5 2\n\"two\" 3 4\n",
        "\"p\"\t\"q\"\n\"7\"\t1.5\t2\n\"9\"\t3\t4\n",
        "p q\n1 1.5 2\n2 3 4\n",
        "p,q\none,1.5,2\ntwo,3,4\n",
    ] {
        reads(&Csv::new().columns(["p", "q"]), text, &[[1.5, 2.0], [3.0, 4.0]]);
    }
    refuses(&Csv::new().columns(["p"]), "p,q\n1,5,2\n7,5,2\n", "expected 2 cells");
}

#[test]
fn labeled_tables_lose_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("table.csv");
    let labeled = |text: &str| {
        fs::write(&path, text).unwrap();
        Csv::new().load_labeled(&path)
    };
    assert_eq!(labeled("1 #fab\n2 #b\n3 c # note\n").unwrap_err().kind(), ErrorKind::Format);
    assert_eq!(labeled("1 #fab\n2 #b\n").unwrap().labels, ["#fab", "#b"]);
    assert_eq!(labeled("1,C# \n2,# b\n").unwrap().labels, ["C#", "# b"]);
    for (text, option) in [
        ("1,a\n,\n2,b\n", "empty_rows"),
        ("9007199254740993,a\n", "dtype"),
        (",a\n2,b\n", "header"),
    ] {
        assert!(labeled(text).unwrap_err().to_string().contains(option), "{text:?}");
    }
}

#[test]
fn options_are_checked_and_messages_are_short() {
    for csv in [Csv::new().empty_rows("drop"), Csv::new().comment("\n"), Csv::new().columns_at([])]
    {
        assert_eq!(load(&csv, "1,2\n").unwrap_err().kind(), ErrorKind::Value, "{csv:?}");
    }
    let long = "x".repeat(1 << 20);
    for csv in [Csv::new(), Csv::new().columns([&long[1..]]), Csv::new().empty_rows(&long)] {
        let error = load(&csv, format!("{long},y\n1,2\n3,{long}\n")).unwrap_err();
        assert!(error.to_string().len() < 1000);
    }
}
