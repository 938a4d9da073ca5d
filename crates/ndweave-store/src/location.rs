//! Paths and URLs.

use std::fmt::{self, Write};
use std::io;
use std::path::{Path, PathBuf};

use crate::error::invalid;

const MAX_BUCKET_LEN: usize = 255;
const MAX_KEY_LEN: usize = 1024;

/// Where a file is: a path, `file:///path`, `s3://bucket/key` or `hdfs://namenode/path`.
///
/// It never holds a password, so it is safe to show.
#[derive(Clone, PartialEq, Eq)]
pub struct Location(pub(crate) Place);

#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Place {
    Local(PathBuf),
    S3 {
        bucket: String,
        key: String,
    },
    Hdfs {
        /// `host`, `host:port` or a nameservice; empty for Hadoop's `fs.defaultFS`.
        name_node: String,
        /// Starts with `/`.
        path: String,
    },
}

impl Location {
    /// Splits a URL at the first `/` after its host, and decodes nothing. All else is a path.
    ///
    /// # Errors
    ///
    /// `Unsupported` for an unknown scheme, and `InvalidInput` for a malformed URL. Such a URL may
    /// hold a password: the error repeats only its scheme, and the caller should not show it.
    pub fn parse(location: &Path) -> io::Result<Location> {
        let text = location.to_string_lossy();
        let Some((scheme, rest)) = text.split_once("://").filter(|(s, _)| is_scheme(s)) else {
            return Ok(Location(Place::Local(location.to_owned())));
        };
        if location.to_str().is_none() {
            return Err(invalid("a URL must be UTF-8"));
        }
        let (host, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let place = match scheme.to_ascii_lowercase().as_str() {
            "file" => file(host, path),
            "s3" => s3(host, path),
            "hdfs" => hdfs(host, path),
            _ => Err(io::Error::new(
                io::ErrorKind::Unsupported,
                format!(
                    "{scheme}:// locations are not supported: use a path, file://, s3:// or hdfs://"
                ),
            )),
        };
        place.map(Location)
    }

    /// What follows the last dot of the file's name, in the case that it was written in.
    pub fn extension(&self) -> Option<&str> {
        let path = match &self.0 {
            Place::Local(path) => path,
            Place::S3 { key: path, .. } | Place::Hdfs { path, .. } => Path::new(path),
        };
        path.extension()?.to_str()
    }
}

/// One letter is a Windows drive.
fn is_scheme(text: &str) -> bool {
    text.len() > 1 && text.starts_with(|c: char| c.is_ascii_alphabetic()) && is_word(text, "+-.")
}

pub(crate) fn is_word(text: &str, punctuation: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || punctuation.contains(c))
}

fn file(host: &str, path: &str) -> io::Result<Place> {
    if !(host.is_empty() || host.eq_ignore_ascii_case("localhost")) || path.is_empty() {
        return Err(invalid("a file:// location is file:///absolute/path, with three slashes"));
    }
    let has_drive = cfg!(windows) && path.as_bytes().get(2) == Some(&b':');
    Ok(Place::Local(path[usize::from(has_drive)..].into()))
}

fn s3(bucket: &str, path: &str) -> io::Result<Place> {
    if !is_word(bucket, "-._") || bucket.starts_with('.') {
        return Err(invalid(
            "an s3:// location is s3://bucket/key, with only letters, digits, dots, hyphens and \
             underscores in the bucket; credentials go in AWS_ACCESS_KEY_ID and \
             AWS_SECRET_ACCESS_KEY",
        ));
    }
    check_names(path, "s3://bucket/key")?;
    let key = &path[1..];
    if bucket.len() > MAX_BUCKET_LEN || key.len() > MAX_KEY_LEN {
        return Err(invalid(format!(
            "S3 allows {MAX_BUCKET_LEN} bytes in a bucket's name and {MAX_KEY_LEN} in a key"
        )));
    }
    Ok(Place::S3 { bucket: bucket.into(), key: key.into() })
}

fn hdfs(name_node: &str, path: &str) -> io::Result<Place> {
    let host = match name_node.rsplit_once(':') {
        Some((host, port)) if port.parse::<u16>().is_ok() => host,
        _ => name_node,
    };
    let ipv6 = host.strip_prefix('[').and_then(|host| host.strip_suffix(']'));
    let is_ipv6 = ipv6.is_some_and(|address| address.parse::<std::net::Ipv6Addr>().is_ok());
    if !(name_node.is_empty() || is_word(host, "-._") || is_ipv6) {
        return Err(invalid(
            "an hdfs:// location is hdfs://host:port/path, hdfs://name/path or hdfs:///path; \
             the user goes in HADOOP_USER_NAME",
        ));
    }
    check_names(path, "hdfs://namenode/path")?;
    Ok(Place::Hdfs { name_node: name_node.into(), path: path.into() })
}

/// Refuses what a client or server would tidy into the name of another file.
fn check_names(path: &str, form: &str) -> io::Result<()> {
    if path.is_empty() || path.ends_with('/') {
        return Err(invalid(format!("a location of the form {form} must end in a file's name")));
    }
    let is_odd = |name: &str| matches!(name, "" | "." | "..") || name.contains(char::is_control);
    if path[1..].split('/').any(is_odd) {
        return Err(invalid(format!(
            "a location of the form {form} cannot hold `//`, `/./`, `/../` or a control character"
        )));
    }
    Ok(())
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            // A file's name must not drive the terminal that shows an error.
            Place::Local(path) => path.to_string_lossy().chars().try_for_each(|c| {
                if c.is_control() { write!(f, "{}", c.escape_debug()) } else { f.write_char(c) }
            }),
            Place::S3 { bucket, key } => write!(f, "s3://{bucket}/{key}"),
            Place::Hdfs { name_node, path } => write!(f, "hdfs://{name_node}{path}"),
        }
    }
}

impl fmt::Debug for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Location({self})")
    }
}
