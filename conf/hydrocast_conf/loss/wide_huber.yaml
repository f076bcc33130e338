# Nearer to the squared error, which NSE asks for.
defaults:
  - huber

delta: 2
