//! Einstein summation.
