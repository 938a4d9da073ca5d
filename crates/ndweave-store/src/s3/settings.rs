//! Which server to ask, and how.

use std::io;

use reqwest::Url;

use super::credentials::Credentials;
use super::profile::Profile;
use crate::Environment;
use crate::error::invalid;
use crate::location::is_word;
use crate::remote::Patience;

#[derive(Clone, PartialEq)]
pub(super) struct Settings {
    pub bucket: String,
    pub region: String,
    pub credentials: Credentials,
    pub ca_bundle: Option<String>,
    pub patience: Patience,
    endpoint: Option<String>,
}

impl Settings {
    pub fn resolve(env: &Environment, bucket: &str) -> io::Result<Settings> {
        let profile = Profile::load(env)?;
        let first = |variables: &[&str], keys: &[&str]| {
            let variable = variables.iter().find_map(|name| env.get(name));
            variable.or_else(|| keys.iter().find_map(|key| profile.get(key)))
        };
        let region = first(&["S3_REGION", "AWS_REGION", "AWS_DEFAULT_REGION"], &["region"]);
        let region = region.unwrap_or_else(|| "us-east-1".into());
        if !is_name(&region) {
            return Err(invalid("the S3 region must be a name like us-east-1"));
        }
        let endpoint = first(
            &["S3_ENDPOINT", "AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT"],
            &["s3.endpoint_url", "endpoint_url"],
        );
        Ok(Settings {
            bucket: bucket.into(),
            region,
            endpoint: endpoint.map(|url| base_url(&url, "the S3 endpoint")).transpose()?,
            credentials: Credentials::resolve(env, &profile)?,
            ca_bundle: first(&["AWS_CA_BUNDLE"], &["ca_bundle"]),
            patience: Patience::new(env)?,
        })
    }

    /// The URL that keys are appended to, if the bucket is in `region`.
    pub fn bucket_url(&self, region: &str) -> String {
        let bucket = &self.bucket;
        let domain = if region.starts_with("cn-") { "amazonaws.com.cn" } else { "amazonaws.com" };
        // AWS's certificate covers one label, so a name with dots has to go in the path.
        let is_label = bucket.len() < 64
            && bucket.bytes().all(|b| matches!(b, b'a'..=b'z' | b'0'..=b'9' | b'-'))
            && !bucket.starts_with("xn--");
        match &self.endpoint {
            Some(endpoint) => format!("{endpoint}/{bucket}"),
            None if is_label => format!("https://{bucket}.s3.{region}.{domain}"),
            None => format!("https://s3.{region}.{domain}/{bucket}"),
        }
    }
}

/// Whether `text` could be a region or an error code, and so is safe in a host name or a message.
pub(super) fn is_name(text: &str) -> bool {
    text.len() < 64 && is_word(text, "-_") && !text.to_ascii_lowercase().starts_with("xn--")
}

/// `text` with a scheme, by default `https`, and without a final slash.
pub(super) fn base_url(text: &str, what: &str) -> io::Result<String> {
    let scheme = if text.contains("://") { "" } else { "https://" };
    let is_plain = |url: &Url| {
        matches!(url.scheme(), "http" | "https")
            && !url.as_str().contains(['@', '?', '#'])
            && url.as_str().len() < 2048
            && url.as_str().parse::<http::Uri>().is_ok()
    };
    // The text is not repeated, as it may hold a password.
    let url = Url::parse(&format!("{scheme}{text}")).ok().filter(is_plain).ok_or_else(|| {
        invalid(format!("{what} must be [http[s]://]host[:port][/path], with no user or query"))
    })?;
    Ok(url.as_str().trim_end_matches('/').into())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn url(bucket: &str, variables: &[(&str, &str)]) -> String {
        let anonymous = ("NDWEAVE_S3_CREDENTIALS", "anonymous");
        let env = variables.iter().copied().chain([anonymous]).collect();
        let settings = Settings::resolve(&env, bucket).unwrap();
        settings.bucket_url(&settings.region)
    }

    #[test]
    fn a_bucket_is_in_the_host_name_where_a_certificate_allows() {
        assert_eq!(url("data", &[]), "https://data.s3.us-east-1.amazonaws.com");
        assert_eq!(url("my.data.v2", &[]), "https://s3.us-east-1.amazonaws.com/my.data.v2");
        assert_eq!(url("Old_Name", &[]), "https://s3.us-east-1.amazonaws.com/Old_Name");
        let china = [("AWS_REGION", "eu-west-1"), ("S3_REGION", "cn-north-1")];
        assert_eq!(url("data", &china), "https://data.s3.cn-north-1.amazonaws.com.cn");
    }

    #[test]
    fn an_endpoint_is_always_obeyed() {
        let mxnet = [("S3_ENDPOINT", "store.test:9000"), ("S3_IS_AWS", "1")];
        assert_eq!(url("data", &mxnet), "https://store.test:9000/data");
        let aws = [("S3_ENDPOINT", ""), ("AWS_ENDPOINT_URL", "http://store.test/s3/")];
        assert_eq!(url("data", &aws), "http://store.test/s3/data");
    }

    #[test]
    fn a_profile_may_name_the_endpoint() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let config = "[default]\nendpoint_url = all.test\n\
            [profile lab]\nendpoint_url = all.test\nservices = own\n\
            [services own]\ns3 =\n  endpoint_url = s3.test\nsts =\n  endpoint_url = sts.test\n";
        std::fs::write(&file, config).unwrap();
        let file = ("AWS_CONFIG_FILE", file.path().to_str().unwrap());
        assert_eq!(url("data", &[file]), "https://all.test/data");
        assert_eq!(url("data", &[file, ("AWS_PROFILE", "lab")]), "https://s3.test/data");
    }
}
