"""What the gauges upstream add to the network's forecast."""
