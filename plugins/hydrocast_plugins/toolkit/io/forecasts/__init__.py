"""What readers of weather forecasts share: the names of their columns, and their arrays."""
