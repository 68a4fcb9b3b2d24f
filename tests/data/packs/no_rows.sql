CREATE MACRO size() AS 0;
CREATE MACRO is_odd() AS false;
