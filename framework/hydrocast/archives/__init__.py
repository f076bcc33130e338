"""From the rows of a file of weather forecasts to runs on a record's clock and step."""
