//! The names that programs look operations up by are public, and stay.

use ndweave::{Result, array, ops};

/// The list is that of the last release.
#[test]
fn no_operation_has_lost_its_name() {
    let names = ops::names();
    let lost = include_str!("op_names.txt").lines().filter(|name| !names.contains(name));
    assert_eq!(Vec::from_iter(lost), [""; 0]);
}

#[test]
fn the_standards_where_is_select() -> Result<()> {
    let operands = [array![true, false], array![1, 2], array![3, 4]];
    assert_eq!(ops::get("Where")?.name(), "select");
    assert_eq!(ops::get("where")?.apply(operands)?, array![1, 4]);
    Ok(())
}
