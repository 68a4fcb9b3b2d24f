-- The next two days of an hourly reading, and which of its values so far were odd.
SELECT
    unnest(forecast(readings, 48)),
    unnest(detect_anomalies(readings, level := 0.999))
FROM __THIS__
