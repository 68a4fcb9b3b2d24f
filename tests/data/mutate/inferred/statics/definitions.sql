CREATE MACRO half(x) AS x / 2;
CREATE VIEW busy AS SELECT code FROM history GROUP BY code HAVING count(*) > 1;
