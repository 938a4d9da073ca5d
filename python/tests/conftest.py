import os

# SciPy reads this once, as it is imported.
os.environ["SCIPY_ARRAY_API"] = "1"
