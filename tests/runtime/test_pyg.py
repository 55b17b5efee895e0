import torch


def test_torch_geometric_imports_and_leaves_torch_as_it_was():
    had_script = hasattr(torch.jit, "script")
    from skelight.runtime.pyg import DenseGCNConv

    assert DenseGCNConv(2, 5)(torch.ones(1, 3, 2), torch.ones(1, 3, 3)).shape == (1, 3, 5)
    assert hasattr(torch.jit, "script") == had_script
