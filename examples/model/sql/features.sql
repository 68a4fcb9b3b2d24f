-- Training and serving both call this, so they cannot disagree.
CREATE MACRO features(length_mm, depth_mm, mass_g) AS [length_mm / depth_mm, ln(mass_g), length_mm];
