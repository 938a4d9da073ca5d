//! The names that programs look operations up by are public, and stay.

use ndweave::{Result, array, ops};

/// A new primitive in the op table becomes public too, so the list must gain it on purpose.
#[test]
fn the_operations_are_those_listed() {
    assert_eq!(ops::names(), Vec::from_iter(include_str!("op_names.txt").lines()));
}

#[test]
fn the_standards_where_is_select() -> Result<()> {
    let operands = [array![true, false], array![1, 2], array![3, 4]];
    assert_eq!(ops::get("Where")?.name(), "select");
    assert_eq!(ops::get("where")?.apply(operands)?, array![1, 4]);
    Ok(())
}
