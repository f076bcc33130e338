# One step ahead, with that step's weather known.
defaults:
  - rolling

leads: [1]
future_weather: true
