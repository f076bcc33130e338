# Only the path differs from `table`, so that dataset.path=river.csv is enough for any table.
defaults:
  - table

path: ${bundled:fulda/fulda_climate.csv}
