import os
from pathlib import Path

os.environ["JAX_PLATFORMS"] = "cpu"
os.environ["JAX_NUM_CPU_DEVICES"] = "4"
os.environ["RAMIE_CACHE_DIR"] = ""

# The oracle's compilations would be most of the tests' time. So they are quick, and kept between workers and runs.
os.environ["JAX_DISABLE_MOST_OPTIMIZATIONS"] = "1"
os.environ["JAX_COMPILATION_CACHE_DIR"] = str(Path(__file__).parents[2] / "build" / "jax")
os.environ["JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS"] = "0"

# It imports Ramie, and so comes last.
from program import clean, in_a_folder_of_its_own  # noqa: F401
