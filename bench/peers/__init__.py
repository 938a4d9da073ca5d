"""The workers of the other libraries on the CPU. `rust-peers` has those of Burn and candle."""
