"""The built-in readers of weather forecasts."""
