//! Factorisations, and what is computed from them.

mod cases;
mod gallery;
mod residuals;
