# With the catchment attributes of Nearing et al. 2022.
defaults:
  - regional_lstm

attributes: [
  area_km2, elev_mean, slope_mean, frac_forest, lai_max, lai_diff, gvf_max, gvf_diff,
  soil_depth_pelletier, soil_depth_statsgo, soil_porosity, soil_conductivity, max_water_content,
  sand_frac, silt_frac, clay_frac, carbonate_rocks_frac, geol_permeability, p_mean, pet_mean,
  aridity, frac_snow, high_prec_freq, high_prec_dur, low_prec_freq, low_prec_dur
]
