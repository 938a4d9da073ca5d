//! What the tests of `ndweave` share. They are a crate apart, so that its examples build none of their dependencies.

#![expect(missing_docs, reason = "it is public only so that several test binaries can use it")]

pub mod calls;
pub mod golden;
pub mod model;
pub mod turn;
