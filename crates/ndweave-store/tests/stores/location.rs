use std::io::ErrorKind;
use std::path::Path;

use ndweave_store::Location;

use crate::common::{at, fails};

#[test]
fn nothing_is_decoded() {
    for text in [
        "a b/%20.npy",
        "c://drive.npy",
        "runs/s3://a.npy",
        "s3://my.data.v2/run/a%2Fb?c#d+é.npy",
        "hdfs://host:8020/a%20b.npy",
        "hdfs://[::1]:8020/a.npy",
        "hdfs://name/a.npy",
        "hdfs:///a.npy",
    ] {
        assert_eq!(at(text).to_string(), text);
        assert_eq!(at(text).extension(), Some("npy"));
    }
    assert_eq!(at("FILE:///a%20b"), at("/a%20b"));
    assert_eq!(at("file://localhost/a"), at("/a"));
    assert_eq!(at("s3://my.data.v2/run.1/weights").extension(), None);
}

#[test]
fn a_password_is_refused_and_not_repeated() {
    for (text, kind, words) in [
        ("s3://id:hunter2@bucket/key", ErrorKind::InvalidInput, "AWS_SECRET_ACCESS_KEY"),
        ("s3://id:hunter2/more@bucket/key", ErrorKind::InvalidInput, "AWS_SECRET_ACCESS_KEY"),
        ("hdfs://me:hunter2@host:8020/a", ErrorKind::InvalidInput, "HADOOP_USER_NAME"),
        ("file://me:hunter2@host/a", ErrorKind::InvalidInput, "three slashes"),
        ("https://host/a?token=hunter2", ErrorKind::Unsupported, "https://"),
    ] {
        assert!(!fails(Location::parse(Path::new(text)), kind, words).contains("hunter2"));
    }
}

#[test]
fn a_url_must_name_one_file() {
    let long = format!("s3://bucket/{}", "k".repeat(1025));
    for (text, words) in [
        ("s3:///key", "s3://bucket/key"),
        ("s3://../key", "s3://bucket/key"),
        ("s3://bucket", "a file's name"),
        ("s3://bucket/folder/", "a file's name"),
        ("s3://bucket//key", "cannot hold"),
        ("s3://bucket/../other/key", "cannot hold"),
        ("hdfs://host/a\nb", "cannot hold"),
        ("hdfs://host:99999/a", "host:port"),
        ("file://relative/a", "three slashes"),
        (&long, "1024"),
    ] {
        fails(Location::parse(Path::new(text)), ErrorKind::InvalidInput, words);
    }
}

#[test]
fn a_path_is_shown_as_text() {
    assert_eq!(at("a\x1b[2J\n.npy").to_string(), r"a\u{1b}[2J\n.npy");
}

#[test]
#[cfg(not(any(feature = "s3", feature = "hdfs")))]
fn a_feature_that_is_off_is_named() {
    for (text, words) in [("s3://b/k", "feature `s3`"), ("hdfs://h/p", "feature `hdfs`")] {
        fails(ndweave_store::open(&at(text), 0), ErrorKind::Unsupported, words);
        fails(ndweave_store::create(&at(text), 0), ErrorKind::Unsupported, words);
    }
}
