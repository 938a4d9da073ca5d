//! Who we are to the server.
//!
//! Left without credentials, `object_store` asks the cloud's metadata address for them. So every
//! case is decided here, and only [`Credentials::Role`] leaves them to it.

use std::io;

use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey as Key, AwsCredential};
use object_store::client::StaticCredentialProvider;

use super::profile::Profile;
use super::settings::base_url;
use crate::Environment;
use crate::error::invalid;

/// It has no `Debug`, as it holds secrets.
#[derive(Clone, PartialEq)]
pub(super) enum Credentials {
    Keys(Keys),
    Anonymous,
    /// Where `object_store` is to fetch, and renew, those of this machine's role.
    Role(Vec<(Key, String)>),
}

#[derive(Clone, Default, PartialEq)]
pub(super) struct Keys {
    id: String,
    secret: String,
    token: Option<String>,
}

impl Credentials {
    pub fn resolve(env: &Environment, profile: &Profile) -> io::Result<Credentials> {
        match env.get("NDWEAVE_S3_CREDENTIALS").as_deref() {
            Some("anonymous") => return Ok(Credentials::Anonymous),
            Some("role") => return role(env).map(Credentials::Role),
            Some(_) => return Err(invalid("NDWEAVE_S3_CREDENTIALS must be `anonymous` or `role`")),
            None => {}
        }
        let keys = match Keys::from_variables(env)? {
            Some(keys) => Some(keys),
            None => Keys::from_profile(profile)?,
        };
        keys.map(Credentials::Keys).ok_or_else(|| {
            io::Error::new(
                io::ErrorKind::PermissionDenied,
                "there are no S3 credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY or \
                 AWS_PROFILE, or set NDWEAVE_S3_CREDENTIALS to `anonymous` for a public bucket or \
                 to `role` for this machine's role",
            )
        })
    }

    pub fn apply(&self, builder: AmazonS3Builder) -> AmazonS3Builder {
        let fixed = |Keys { id, secret, token }| {
            let credential = AwsCredential { key_id: id, secret_key: secret, token };
            std::sync::Arc::new(StaticCredentialProvider::new(credential))
        };
        match self.clone() {
            Credentials::Keys(keys) => builder.with_credentials(fixed(keys)),
            Credentials::Anonymous => {
                builder.with_credentials(fixed(Keys::default())).with_skip_signature(true)
            }
            Credentials::Role(settings) => {
                settings.into_iter().fold(builder, |b, (key, value)| b.with_config(key, value))
            }
        }
    }
}

impl Keys {
    fn from_variables(env: &Environment) -> io::Result<Option<Keys>> {
        let twin = |name| env.get(&format!("S3_{name}")).or(env.get(&format!("AWS_{name}")));
        let id = twin("ACCESS_KEY_ID");
        // The token of an overridden AWS key is of no use with another, nor for its server to see.
        let token = match env.get("AWS_ACCESS_KEY_ID") {
            Some(aws_id) if Some(&aws_id) != id.as_ref() => env.get("S3_SESSION_TOKEN"),
            _ => twin("SESSION_TOKEN"),
        };
        Keys::new(id, twin("SECRET_ACCESS_KEY"), token, "the environment")
    }

    fn from_profile(profile: &Profile) -> io::Result<Option<Keys>> {
        let origin = format!("the profile {:?}", profile.name);
        let (id, secret) = (profile.get("aws_access_key_id"), profile.get("aws_secret_access_key"));
        let keys = Keys::new(id, secret, profile.get("aws_session_token"), &origin)?;
        // Keys beside a `role_arn` are only the means to assume it.
        let others = ["role_arn", "sso_session", "sso_start_url", "credential_process"];
        let others = if keys.is_some() { &others[..1] } else { &others };
        match others.iter().find(|key| profile.get(key).is_some()) {
            None => Ok(keys),
            Some(key) => Err(io::Error::new(
                io::ErrorKind::Unsupported,
                format!(
                    "{origin} uses {key}, and only keys are read from a profile: set the \
                     variables that `aws configure export-credentials --format env` prints"
                ),
            )),
        }
    }

    fn new(
        id: Option<String>,
        secret: Option<String>,
        token: Option<String>,
        origin: &str,
    ) -> io::Result<Option<Keys>> {
        let fits_header = |text: &String| text.bytes().all(|byte| byte.is_ascii_graphic());
        let problem = match (id, secret) {
            (None, None) => return Ok(None),
            (Some(id), Some(secret)) if fits_header(&id) && token.iter().all(fits_header) => {
                return Ok(Some(Keys { id, secret, token }));
            }
            (Some(_), Some(_)) => "a key id or session token that is not printable ASCII",
            (Some(_), None) => "a key id but no AWS_SECRET_ACCESS_KEY",
            (None, Some(_)) => "a secret key but no AWS_ACCESS_KEY_ID",
        };
        Err(invalid(format!("{origin} has {problem}")))
    }
}

/// The first that is set up of a web identity (EKS), a container's role and an instance's (EC2).
fn role(env: &Environment) -> io::Result<Vec<(Key, String)>> {
    let url = |name| env.get(name).map(|url| base_url(&url, name)).transpose();
    let mut settings = Vec::new();
    if let Some(file) = env.get("AWS_WEB_IDENTITY_TOKEN_FILE") {
        let arn = env.get("AWS_ROLE_ARN").ok_or_else(|| invalid("AWS_ROLE_ARN is not set"))?;
        settings.extend([(Key::WebIdentityTokenFile, file), (Key::RoleArn, arn)]);
        settings.extend(env.get("AWS_ROLE_SESSION_NAME").map(|name| (Key::RoleSessionName, name)));
        settings.extend(url("AWS_ENDPOINT_URL_STS")?.map(|url| (Key::StsEndpoint, url)));
    } else if let Some(path) = env.get("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI") {
        // Anything but a path, appended to the address, could name another host.
        if !path.starts_with('/') || path.parse::<http::Uri>().is_err() {
            return Err(invalid("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI must be a path"));
        }
        settings.push((Key::ContainerCredentialsRelativeUri, path));
    } else if let Some(url) = url("AWS_CONTAINER_CREDENTIALS_FULL_URI")? {
        let name = "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE";
        let file = env.get(name).ok_or_else(|| invalid(format!("{name} is not set")))?;
        settings.push((Key::ContainerCredentialsFullUri, url));
        settings.push((Key::ContainerAuthorizationTokenFile, file));
    } else if env.get("AWS_EC2_METADATA_DISABLED").is_some_and(|v| v.eq_ignore_ascii_case("true")) {
        return Err(invalid("an instance's role is wanted, but AWS_EC2_METADATA_DISABLED is true"));
    } else {
        let endpoint = url("AWS_EC2_METADATA_SERVICE_ENDPOINT")?;
        settings.extend(endpoint.map(|url| (Key::MetadataEndpoint, url)));
    }
    Ok(settings)
}
