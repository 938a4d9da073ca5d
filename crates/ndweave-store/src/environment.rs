//! Where the stores' settings come from.

use std::collections::HashMap;

/// Environment variables: those of the process, or a set collected from pairs.
///
/// It has no `Debug`, as it holds secrets.
#[derive(Clone)]
pub struct Environment(Option<HashMap<String, String>>);

impl Environment {
    /// The variables of this process, read when they are needed.
    pub fn process() -> Environment {
        Environment(None)
    }

    /// The value of `name` without the white space around it, unless that leaves nothing.
    pub fn get(&self, name: &str) -> Option<String> {
        let value = match &self.0 {
            Some(variables) => variables.get(name)?.clone(),
            None => std::env::var_os(name)?.to_string_lossy().into_owned(),
        };
        Some(value.trim().to_owned()).filter(|value| !value.is_empty())
    }
}

/// The last value of a name wins.
impl<N: Into<String>, V: Into<String>> FromIterator<(N, V)> for Environment {
    fn from_iter<I: IntoIterator<Item = (N, V)>>(pairs: I) -> Environment {
        Environment(Some(pairs.into_iter().map(|(n, v)| (n.into(), v.into())).collect()))
    }
}
