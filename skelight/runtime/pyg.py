"""The parts of torch-geometric that skelight uses. Import this late, since it takes seconds."""

from unittest.mock import patch

import torch

# torch-geometric 2.8 calls `torch.jit.script` as it is imported, and torch 2.16 has removed it.
with patch.object(torch.jit, "script", lambda function: function, create=True):
    from torch_geometric.data import Data
    from torch_geometric.nn import DenseGCNConv, EdgeConv

__all__ = ["Data", "DenseGCNConv", "EdgeConv"]
