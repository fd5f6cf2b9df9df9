"""Thousands of seeded random expressions give Spark's values, types and errors."""

import math
import os
from random import Random

import pytest

import silt
from support.random_expressions import random_expression
from support.spark import error_class_of

COUNT = int(os.environ.get("SILT_EXPRESSIONS", "2000"))


def query(expression):
    return f"SELECT CAST({expression} AS STRING), typeof({expression}) FROM VALUES (0) AS t(zero)"


def outcome_on_silt(session, expression):
    try:
        return session.sql(query(expression)).fetchall()[0]
    except silt.Error as error:
        return (error.error_class.split(".")[0],)


def outcome_on_spark(spark, expression):
    try:
        return tuple(spark.sql(query(expression)).collect()[0])
    except Exception as error:
        return (error_class_of(error).split(".")[0],)


def agree(ours, theirs):
    if ours[0] in ("DIVIDE_BY_ZERO", "CAST_INVALID_INPUT") and theirs[0] in (None, "false"):
        # Spark does not evaluate an operand whose neighbour is NULL, or false under AND.
        return True
    if ours == theirs or len(ours) != len(theirs):
        return ours == theirs
    if len(ours) == 1:
        # Where two parts of an expression fail, which one is reported is not defined.
        return ours[0] != "INTERNAL_ERROR"
    # Java's maths library and C's differ in the last digit.
    both_doubles = ours[1] == theirs[1] == "double" and None not in (ours[0], theirs[0])
    return both_doubles and math.isclose(float(ours[0]), float(theirs[0]), rel_tol=1e-14)


@pytest.mark.parametrize("zone", ["UTC", "America/Los_Angeles"])
def test_random_expressions(spark, session, zone):
    spark = spark.newSession()
    for engine in (spark, session):
        engine.sql(f"SET TIME ZONE '{zone}'")
    random = Random(f"{os.environ.get('SILT_SEED', '1')} {zone}")
    differences, values, same_errors, other_errors = [], 0, 0, 0
    for expression in (random_expression(random) for _ in range(COUNT)):
        ours, theirs = outcome_on_silt(session, expression), outcome_on_spark(spark, expression)
        if not agree(ours, theirs):
            differences.append(f"{expression}\n    Silt {ours}, Spark {theirs}")
        elif len(ours) == len(theirs) == 2:
            values += 1
        elif ours == theirs:
            same_errors += 1
        else:
            other_errors += 1
            print(f"{expression}\n    Silt {ours}, Spark {theirs}")
    print(
        f"{values} equal values, {same_errors} equal errors, {other_errors} errors of another class"
    )
    if differences:
        pytest.fail("\n".join(sorted(differences, key=len)), pytrace=False)
    assert other_errors < COUNT / 100
