"""Chest X-ray and CT models, their graphs and their evidence, for research and teaching."""

import warnings

__version__ = "0.1.0"
DISCLAIMER = "For research and teaching. covidviz is not a medical device."

# PyTorch Geometric raises this on import, and users can do nothing about it.
warnings.filterwarnings("ignore", "`torch.jit.script` is deprecated")
