-- The examples of Databricks' INSERT reference page. Run them in an empty folder:
--   silt -f examples/insert.sql

CREATE TABLE students (name VARCHAR(64), address VARCHAR(64) DEFAULT 'unknown', student_id INT)
  PARTITIONED BY (student_id);

-- VALUES, with every column, an implicit default and an explicit one.
INSERT INTO students VALUES ('Amy Smith', '123 Park Ave, San Jose', 111111);
INSERT INTO students (name, student_id) VALUES ('Grayson Miller', 222222);
INSERT INTO students VALUES ('Youna Kim', DEFAULT, 333333);
INSERT INTO students
  VALUES ('Bob Brown', '456 Taylor St, Cupertino', 444444),
    ('Cathy Johnson', '789 Race Ave, Palo Alto', 555555);
INSERT INTO students
  VALUES ('Gwyneth Zhao', '120 Main St, Rockport', 666666),
    ('Jackson Peterson', DEFAULT, 777777);
SELECT * FROM students ORDER BY student_id;

-- A query as the source.
CREATE TABLE persons AS
  VALUES ('Dora Williams', '134 Forest Ave, Menlo Park', 123456789),
    ('Eddie Davis', '245 Market St, Milpitas', 345678901) AS p(name, address, ssn);
INSERT INTO students PARTITION (student_id = 444444)
  SELECT name, address FROM persons WHERE name = "Dora Williams";

-- A table as the source.
CREATE TABLE visiting_students AS
  VALUES ('Fleur Laurent', '345 Copper St, London', 777777),
    ('Gordon Martin', '779 Lake Ave, Oxford', 888888) AS v(name, address, student_id);
INSERT INTO students TABLE visiting_students;

-- A column list, alone and with a partition.
INSERT INTO students (address, name, student_id) VALUES ('Hangzhou, China', 'Kent Yao', 11215016);
INSERT INTO students PARTITION (student_id = 11215017) (address, name)
  VALUES ('Hangzhou, China', 'Kent Yao Jr.');
SELECT * FROM students WHERE student_id >= 444444 ORDER BY student_id, name;

-- INSERT OVERWRITE of the table, of one partition, and from a table.
INSERT OVERWRITE students
  VALUES ('Ashua Hill', '456 Erica Ct, Cupertino', 111111),
    ('Brian Reed', '723 Kern Ave, Palo Alto', 222222);
INSERT OVERWRITE students PARTITION (student_id = 222222)
  SELECT name, address FROM persons WHERE name = "Dora Williams";
SELECT * FROM students ORDER BY student_id;
INSERT OVERWRITE students TABLE visiting_students;
SELECT * FROM students ORDER BY student_id;

-- A table reached by its folder.
CREATE TABLE located (name VARCHAR(64), address VARCHAR(64), student_id INT)
  PARTITIONED BY (student_id) LOCATION "./students";
INSERT INTO delta.`./students` VALUES ('Bob Brown', '456 Taylor St, Cupertino', 222222);
SELECT * FROM located;
INSERT OVERWRITE delta.`./students` VALUES ('Amy Smith', '123 Park Ave, San Jose', 111111);
SELECT * FROM located;

-- REPLACE WHERE: all of October 2022.
CREATE TABLE sales (tx_date DATE, amount INTEGER);
INSERT INTO sales
  VALUES (DATE'2022-10-01', 1234),
    (DATE'2022-10-02', 2345),
    (DATE'2022-10-03', 3456),
    (DATE'2022-11-01', 3214);
INSERT INTO sales REPLACE WHERE tx_date BETWEEN '2022-10-01' AND '2022-10-31'
  VALUES (DATE'2022-10-01', 1237),
    (DATE'2022-10-02', 2378),
    (DATE'2022-10-04', 2456),
    (DATE'2022-10-05', 6328);
SELECT * FROM sales ORDER BY tx_date;
