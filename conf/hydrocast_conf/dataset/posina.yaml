defaults:
  - table

area_km2: 114.67
latitude: 45.8
