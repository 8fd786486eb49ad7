"""PyTorch Geometric, which tests and benchmarks hold our graph code against."""

from unittest.mock import patch

import torch

# Its import scripts two small classes that we never use, and torch 2.16 has no `jit.script`.
with patch.object(torch.jit, "script", lambda plain: plain, create=True):
    from torch_geometric.io import read_tu_data
    from torch_geometric.nn import GINConv, global_mean_pool

__all__ = ["GINConv", "global_mean_pool", "read_tu_data"]
