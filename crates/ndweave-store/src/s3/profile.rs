//! The files that the AWS command line keeps in `~/.aws`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::Environment;
use crate::error::invalid;

/// A nested setting is named `outer.inner`.
type Section = HashMap<String, String>;

/// The settings of the profile that `AWS_PROFILE` names, or of `default`.
pub(super) struct Profile {
    pub name: String,
    settings: Section,
}

impl Profile {
    pub fn load(env: &Environment) -> io::Result<Profile> {
        let name = env.get("AWS_PROFILE").unwrap_or_else(|| "default".into());
        let mut config = read(env, "AWS_CONFIG_FILE", "config")?;
        let mut credentials = read(env, "AWS_SHARED_CREDENTIALS_FILE", "credentials")?;
        // Later ones win.
        let sections = [
            config.remove(&name).filter(|_| name == "default"),
            config.remove(&format!("profile {name}")),
            credentials.remove(&name),
        ];
        if name != "default" && sections.iter().all(Option::is_none) {
            return Err(invalid(format!("AWS_PROFILE is {name:?}, and there is no such profile")));
        }
        let mut settings: Section = sections.into_iter().flatten().flatten().collect();
        let services = settings.get("services").map(|name| format!("services {name}"));
        settings.extend(services.and_then(|name| config.remove(&name)).unwrap_or_default());
        Ok(Profile { name, settings })
    }

    pub fn get(&self, key: &str) -> Option<String> {
        self.settings.get(key).cloned()
    }
}

fn read(env: &Environment, variable: &str, name: &str) -> io::Result<HashMap<String, Section>> {
    let home = || env.get("HOME").or_else(|| env.get("USERPROFILE"));
    let usual = || Some(Path::new(&home()?).join(".aws").join(name));
    let Some(path) = env.get(variable).map(PathBuf::from).or_else(usual) else {
        return Ok(HashMap::new());
    };
    match fs::read(&path) {
        Ok(bytes) => Ok(parse(&String::from_utf8_lossy(&bytes))),
        // A service that has dropped its privileges often keeps a home that it cannot enter.
        Err(_) if !path.exists() => Ok(HashMap::new()),
        Err(error) => Err(io::Error::new(error.kind(), format!("{}: {error}", path.display()))),
    }
}

fn parse(text: &str) -> HashMap<String, Section> {
    let mut sections = HashMap::<String, Section>::new();
    let mut section = String::new();
    // A key with no value, and its indentation. Lines that are indented further belong to it.
    let mut outer: Option<(String, usize)> = None;
    for line in text.trim_start_matches('\u{feff}').lines() {
        let indent = line.len() - line.trim_start().len();
        let line = without_comment(line).trim();
        if let Some((name, _)) = line.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            section = name.replace('"', "").split_whitespace().collect::<Vec<_>>().join(" ");
            sections.entry(section.clone()).or_default();
            outer = None;
        } else if let Some((key, value)) = line.split_once('=') {
            let (key, value) = (key.trim().to_ascii_lowercase(), value.trim());
            outer.take_if(|(_, outer_indent)| indent <= *outer_indent);
            let key = outer.as_ref().map_or(key.clone(), |(outer, _)| format!("{outer}.{key}"));
            if value.is_empty() {
                outer.get_or_insert((key, indent));
            } else {
                sections.entry(section.clone()).or_default().insert(key, value.into());
            }
        }
    }
    sections
}

/// `#` and `;` start a comment only at the start of a line or after white space.
fn without_comment(line: &str) -> &str {
    let mut marks = line.match_indices(['#', ';']).map(|(at, _)| &line[..at]);
    marks.find(|before| before.is_empty() || before.ends_with([' ', '\t'])).unwrap_or(line)
}
