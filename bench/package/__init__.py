"""The Python package against the same work in Rust."""
