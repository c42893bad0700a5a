"""kwire against real Spark, on the same topics and checkpoints. docs/spark.md says what is compared."""

import pytest

pytest.register_assert_rewrite("spark.engines", "spark.outcome")
