import os

os.environ["JAX_PLATFORMS"] = "cpu"
os.environ["RAMIE_CACHE_DIR"] = ""
