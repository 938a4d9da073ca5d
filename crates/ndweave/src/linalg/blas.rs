//! In-place products.
