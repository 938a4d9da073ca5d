"""What every kind of work shares: inputs, workers, checking, timing and tables."""
