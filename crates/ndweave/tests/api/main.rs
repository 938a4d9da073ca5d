//! Tests of the public API that leave process-wide settings alone, in one binary to link it once.
