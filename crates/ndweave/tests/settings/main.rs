//! Tests that change process-wide settings or read process-wide counts, and so take turns.

mod expressions;
mod functions;
mod groups;
mod hoarding;
mod memory;
#[path = "../model/mod.rs"]
mod model;
mod narrow;
mod ordering;
mod reductions;
mod scans;
mod selecting;
mod sparse;
mod threads;
mod turn;
mod weights;

use turn::{for_each_seed, turn};
