//! Tests of products.
