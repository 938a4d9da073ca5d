//! Reading arrays from files.
