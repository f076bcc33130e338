"""How wrong a weather forecast usually is, 1 to 14 days ahead.

The first week is the mean over four US basins of NOAA's GFS in 2007 and 2008. The second carries
its trend on.
"""

_FIRST_WEEK = (0.78, 0.76, 0.71, 0.67, 0.59, 0.50, 0.43)
RAIN_CORRELATION = (*_FIRST_WEEK, 0.35, 0.28, 0.22, 0.18, 0.14, 0.11, 0.09)
"""By day ahead, the usual correlation between the roots of forecast and observed daily rain."""
TEMP_ERROR = (1.8, 1.9, 2.1, 2.4, 2.7, 2.9, 3.4, 3.7, 4.0, 4.2, 4.4, 4.5, 4.6, 4.7)
"""By day ahead, the usual standard deviation of the error in daily mean temperature, in °C."""
