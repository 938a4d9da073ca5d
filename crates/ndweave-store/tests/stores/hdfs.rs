//! Against Hadoop's minicluster, with blocks of 4 MiB. Hadoop's own client is the witness.

use std::fs;
use std::io::{ErrorKind, Read, Write};
use std::net::TcpStream;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Mutex, MutexGuard, PoisonError};

use ndweave_store::{Environment, Location};

use crate::common::{self, MIB, at, check_passes, child, child_argument, fails, load, noise, save};
use crate::remote::{self, Fate, proxy, server};

/// The tests take turns, as one of them stops the data node.
fn take_turn() -> MutexGuard<'static, ()> {
    static CLUSTER: Mutex<()> = Mutex::new(());
    CLUSTER.lock().unwrap_or_else(PoisonError::into_inner)
}

fn env(variables: &[(&str, &str)]) -> Environment {
    let usual = [("HADOOP_USER_NAME", "owner"), ("HADOOP_CONF_DIR", "/nonexistent")];
    usual.iter().chain(variables).copied().collect()
}

fn file(path: &str) -> Location {
    at(format!("hdfs://{}/arrays/{path}", server("NDWEAVE_TEST_HDFS")))
}

fn hadoop(command: &str) -> Vec<u8> {
    let mut control = TcpStream::connect(server("NDWEAVE_TEST_HDFS_CONTROL")).unwrap();
    writeln!(control, "{command}").unwrap();
    let mut answer = Vec::new();
    control.read_to_end(&mut answer).unwrap();
    answer.strip_prefix(b"+").unwrap_or_else(|| panic!("{command} failed")).into()
}

fn list(directory: &str) -> String {
    String::from_utf8(hadoop(&format!("ls /arrays/{directory}"))).unwrap()
}

#[test]
#[ignore = "needs the servers of .ci/stores"]
fn keeps_the_promises_of_every_store() {
    let (_turn, env, location) = (take_turn(), env(&[]), file("promises/a"));
    common::check_ranges_from_threads(&env, &location);
    common::check_only_a_commit_replaces(&env, &location);
    common::check_versions_do_not_mix(&env, &location);
    remote::check_inside_a_runtime(&env, &location);
    assert_eq!(list("promises"), "rw-r--r-- a\n");
}

#[test]
#[ignore = "needs the servers of .ci/stores"]
fn works_across_a_fork() {
    let _turn = take_turn();
    if child_argument().is_none() {
        return check_passes(child("hdfs::works_across_a_fork", "alone"));
    }
    remote::check_across_a_fork(&env(&[]), &file("fork/1"), &file("fork/2"));
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs the servers of .ci/stores"]
fn sockets_do_not_pile_up() {
    let _turn = take_turn();
    if child_argument().is_none() {
        return check_passes(child("hdfs::sockets_do_not_pile_up", "alone"));
    }
    save(&env(&[]), &file("sockets"), b"data").unwrap();
    for _ in 0..200 {
        assert_eq!(load(&env(&[]), &file("sockets")).unwrap(), b"data");
    }
    let open = fs::read_dir("/proc/self/fd").unwrap().count();
    assert!(open < 100, "{open}");
}

#[test]
#[ignore = "needs the servers of .ci/stores"]
fn sizes_around_the_blocks() {
    let (_turn, env, name) = (take_turn(), env(&[]), "sizes/a%20b +é?#*.npy");
    for len in [0, 1, 512, 4 * MIB - 1, 4 * MIB, 4 * MIB + 1, 17 * MIB + 3] {
        let bytes = noise(len);
        save(&env, &file(name), &bytes).unwrap();
        assert!(hadoop(&format!("cat /arrays/{name}")) == bytes, "{len}");
        assert!(load(&env, &file(name)).unwrap() == bytes, "{len}");
    }
}

#[test]
#[ignore = "needs the servers of .ci/stores"]
fn what_is_not_a_file_is_an_error() {
    let (_turn, env) = (take_turn(), env(&[]));
    save(&env, &file("folder/a"), b"").unwrap();
    fails(load(&env, &file("missing")), ErrorKind::NotFound, "no such file");
    fails(load(&env, &file("folder")), ErrorKind::IsADirectory, "");
    fails(save(&env, &file("folder"), b""), ErrorKind::IsADirectory, "");
    let error = save(&env, &file("folder/a/b"), b"").unwrap_err().to_string();
    assert!(error.contains("is not a directory") && !error.contains('\n'), "{error}");
}

#[test]
#[ignore = "needs the servers of .ci/stores"]
fn permissions_are_obeyed_and_kept() {
    let (_turn, owner, other) = (take_turn(), env(&[]), env(&[("HADOOP_USER_NAME", "other")]));
    let location = file("private/a");
    save(&owner, &location, b"first").unwrap();
    hadoop("chmod 777 /arrays/private");
    hadoop("chmod 660 /arrays/private/a");
    save(&owner, &location, b"second").unwrap();
    fails(load(&other, &location), ErrorKind::PermissionDenied, "user=other");
    fails(save(&other, &location, b"third"), ErrorKind::PermissionDenied, "user=other");
    assert_eq!(list("private"), "rw-rw---- a\n");
    assert_eq!(hadoop("cat /arrays/private/a"), b"second");
}

#[test]
#[ignore = "needs the servers of .ci/stores"]
fn name_services_and_the_default_come_from_hadoops_files() {
    let (_turn, dir) = (take_turn(), tempfile::tempdir().unwrap());
    let dead = remote::listen(|_| Ok(()));
    let properties = [
        ("fs.defaultFS", "hdfs://pair/"),
        ("dfs.ha.namenodes.pair", "dead,live"),
        ("dfs.namenode.rpc-address.pair.dead", &dead),
        ("dfs.namenode.rpc-address.pair.live", &server("NDWEAVE_TEST_HDFS")),
        ("dfs.namenode.rpc-address.single", &server("NDWEAVE_TEST_HDFS")),
    ]
    .map(|(name, value)| format!("<property><name>{name}</name><value>{value}</value></property>"));
    let xml = format!("<configuration>{}</configuration>", properties.concat());
    fs::write(dir.path().join("core-site.xml"), xml).unwrap();
    let env = env(&[("HADOOP_CONF_DIR", dir.path().to_str().unwrap())]);
    save(&env, &at("hdfs:///arrays/named"), b"named").unwrap();
    for location in ["hdfs://pair/arrays/named", "hdfs://single/arrays/named"] {
        assert_eq!(load(&env, &at(location)).unwrap(), b"named");
    }
}

#[test]
#[ignore = "needs the servers of .ci/stores"]
fn a_data_node_that_stops_midway_gives_an_error() {
    let (_turn, env) = (take_turn(), env(&[("NDWEAVE_STORE_RETRIES", "1")]));
    let (location, old) = (file("data-node/a"), noise(6 * MIB));
    save(&env, &location, &old).unwrap();
    let source = env.open(&location, 0).unwrap();
    source.read_at(0, &mut [0; 100]).unwrap();
    let mut sink = env.create(&location, 0).unwrap();
    sink.write_all(&noise(10 * MIB)).unwrap();

    hadoop("stop 0");
    let read = common::read_all(&*source);
    let saved = sink.write_all(&noise(10 * MIB)).and_then(|()| sink.commit());
    hadoop("start 0");

    assert!(read.is_err() && saved.is_err());
    assert_eq!(list("data-node"), "rw-r--r-- a\n");
    assert!(common::read_all(&*source).unwrap() == old);
}

#[test]
#[ignore = "needs the servers of .ci/stores"]
fn a_name_node_that_stops_midway_gives_an_error() {
    let _turn = take_turn();
    let impatient = env(&[("NDWEAVE_STORE_RETRIES", "0"), ("NDWEAVE_STORE_TIMEOUT", "3")]);
    save(&env(&[]), &file("name-node/a"), b"old").unwrap();
    for hangs in [false, true] {
        let stopped = AtomicBool::new(false);
        let address = proxy(server("NDWEAVE_TEST_HDFS"), move |packet| {
            stopped.fetch_or(packet.has("complete"), SeqCst);
            match (stopped.load(SeqCst), hangs) {
                (false, _) => Fate::Pass,
                (true, false) => Fate::Cut,
                (true, true) => Fate::Stall,
            }
        });
        let location = at(format!("hdfs://{address}/arrays/name-node/a"));
        let error = save(&impatient, &location, &noise(5 * MIB)).unwrap_err().to_string();
        assert!(error.ends_with(".tmp could not be removed"), "{error}");
        assert!(load(&impatient, &location).is_err());
        assert_eq!(hadoop("cat /arrays/name-node/a"), b"old");
    }
}
