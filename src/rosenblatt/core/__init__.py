"""What every layer shares: errors, array types, the bare neuron, threads and paths."""
