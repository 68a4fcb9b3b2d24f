-- Features of a loan application, for a model of default.
SELECT
    l.row_id,
    substr(l.sub_grade, 1, 1) AS grade,
    lower(l.state) || '/' || upper(substr(l.verification, 1, 3)) || '/' || l.sub_grade AS segment,
    concat(l.sub_grade, ':', l.employment, ':', l.inquiries) AS profile,
    l.state || '-' || l.delinquencies || '-' || upper(l.employment) AS history_key,
    CAST(substr(l.term, 6) AS INTEGER) AS months,
    CASE l.employment
        WHEN 'emp_lt_1' THEN 0 WHEN 'emp_1' THEN 1 WHEN 'emp_2' THEN 2 WHEN 'emp_3' THEN 3
        WHEN 'emp_4' THEN 4 WHEN 'emp_5' THEN 5 WHEN 'emp_6' THEN 6 WHEN 'emp_7' THEN 7
        WHEN 'emp_8' THEN 8 WHEN 'emp_9' THEN 9 WHEN 'emp_ge_10' THEN 10
    END AS years_employed,
    l.verification LIKE 'Not%' AS is_unverified,

    round(l.amount * l.rate * 0.01, 2) AS yearly_interest,
    round(l.amount / months, 2) AS principal_a_month,
    l.amount / l.income AS amount_to_income,
    round(l.amount * (1 + l.rate / 100) / l.income * 100, 1) AS cost_percent,
    round(l.instalment_balance, -3) AS balance_rounded,
    l.instalment_balance / nullif(l.instalment_limit, 0) AS instalment_use,
    greatest(l.instalment_limit - l.instalment_balance, 0) AS headroom,
    ln(l.income) AS log_income,
    CAST(floor(l.income / 10000) AS INTEGER) AS income_band,
    CASE
        WHEN l.income < 35000 THEN 'low'
        WHEN l.income < 60000 THEN 'modest'
        WHEN l.income < 90000 THEN 'middle'
        WHEN l.income < 150000 THEN 'high'
        ELSE 'top'
    END AS income_class,
    least(coalesce(l.revolving_use, 50), 100) / 100 AS use_clipped,
    l.revolving_use > 80 AND l.inquiries >= 2 AS is_stretched,
    l.delinquencies * 3 + l.inquiries AS black_marks,

    g.bad_rate AS grade_bad_rate,
    l.rate - g.mean_rate AS rate_above_grade,
    (l.income - s.mean_income) / s.sd_income AS income_z,
    (coalesce(v.n_bad, 0) + 30 * g.bad_rate) / (coalesce(v.n_loans, 0) + 30) AS local_bad_rate,
    coalesce(e.mean_amount, 15000) AS usual_amount,
    l.amount > e.mean_amount AS is_above_usual,
    e.mean_amount IS NULL AS is_new_segment
FROM __THIS__ AS l
JOIN grades AS g ON g.sub_grade = l.sub_grade
LEFT JOIN states AS s ON s.state = l.state
LEFT JOIN state_checks AS v ON v.state = l.state AND v.verification = l.verification
LEFT JOIN employment_checks AS e ON e.verification = l.verification AND e.employment = l.employment
WHERE l.income > 0 AND l.amount >= 2000 AND amount_to_income < 0.45
