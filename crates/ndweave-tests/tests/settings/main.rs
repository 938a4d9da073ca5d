//! Tests that change process-wide settings or read process-wide counts, and so take turns.

mod expressions;
mod functions;
mod groups;
mod hoarding;
mod memory;
mod narrow;
mod ordering;
mod reductions;
mod scans;
mod selecting;
mod sparse;
mod threads;
mod weights;
