//! Which name node to ask, and how.

use std::collections::HashMap;
use std::io;

use hadoop_native::config::Configuration;
use hdfs_native::{Client, ClientBuilder};

use super::fault::to_io;
use crate::Environment;
use crate::error::invalid;
use crate::remote::Patience;

const DEFAULT_PORT: u16 = 8020;

pub(super) struct Cluster {
    url: String,
    config: HashMap<String, String>,
    user: Option<String>,
    pub patience: Patience,
}

impl Cluster {
    pub fn resolve(env: &Environment, name_node: &str) -> io::Result<Cluster> {
        let patience = Patience::new(env)?;
        let home = || Some(format!("{}/etc/hadoop", env.get("HADOOP_HOME")?));
        let files = Configuration::new(env.get("HADOOP_CONF_DIR").or_else(home), None)
            .map_err(|error| invalid(format!("Hadoop's configuration is unreadable: {error}")))?;
        let mut config: HashMap<_, _> = files.iter().map(|(k, v)| (k.into(), v.into())).collect();

        let name = match name_node {
            "" => default_name_node(&files)?,
            name => name,
        };
        let url = if files.get(&format!("dfs.ha.namenodes.{name}")).is_some() {
            format!("hdfs://{name}")
        } else {
            // Hadoop's default waits minutes for a standby to take over, and here there is none.
            let attempts = config.entry("dfs.client.failover.max.attempts".into());
            attempts.or_insert(patience.retries.to_string());
            let pause = config.entry("dfs.client.failover.sleep.base.millis".into());
            pause.or_insert((Patience::FIRST_PAUSE / 2).as_millis().to_string());
            match files.get(&format!("dfs.namenode.rpc-address.{name}")).unwrap_or(name) {
                address if has_port(address) => format!("hdfs://{address}"),
                host => format!("hdfs://{host}:{DEFAULT_PORT}"),
            }
        };
        if let Some(timeout) = patience.timeout {
            let keys = [
                "ipc.client.connect.timeout",
                "ipc.client.rpc-timeout.ms",
                "dfs.client.socket-timeout",
            ];
            config.extend(keys.map(|key| (key.into(), timeout.as_millis().to_string())));
        }
        Ok(Cluster { url, config, user: env.get("HADOOP_USER_NAME"), patience })
    }

    /// Must be called on the runtime, which the client keeps. It connects when first used.
    pub fn client(&self) -> io::Result<Client> {
        let mut builder = ClientBuilder::new().with_url(&self.url).with_config(&self.config);
        if let Some(user) = &self.user {
            builder = builder.with_user(user);
        }
        builder.build().map_err(to_io)
    }
}

fn default_name_node(files: &Configuration) -> io::Result<&str> {
    let url = files.get("fs.defaultFS").or(files.get("fs.default.name"));
    let name = url.and_then(|url| url.trim().strip_prefix("hdfs://")?.split('/').next());
    name.filter(|name| !name.is_empty()).ok_or_else(|| {
        invalid("it has no name node, and no fs.defaultFS in HADOOP_CONF_DIR starts with hdfs://")
    })
}

fn has_port(address: &str) -> bool {
    address.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_without_a_port_gets_hadoops_default() {
        let env = Environment::from_iter([("HADOOP_CONF_DIR", "/nonexistent")]);
        let url = |name| Cluster::resolve(&env, name).map(|cluster| cluster.url);
        assert_eq!(url("host.test").unwrap(), "hdfs://host.test:8020");
        assert_eq!(url("host.test:9000").unwrap(), "hdfs://host.test:9000");
        assert_eq!(url("[::1]").unwrap(), "hdfs://[::1]:8020");
        assert!(url("").unwrap_err().to_string().contains("fs.defaultFS"));
    }
}
