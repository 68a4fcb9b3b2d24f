CREATE TABLE penguins (id INTEGER, species TEXT, mass REAL);
INSERT INTO penguins VALUES (1, 'Adelie', 4000), (2, 'Gentoo', NULL);

SELECT z.* FROM penguins p, zscore(p.id, p.species, p.mass) AS z;
