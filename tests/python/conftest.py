import os

os.environ["JAX_PLATFORMS"] = "cpu"
