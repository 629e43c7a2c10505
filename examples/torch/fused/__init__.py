import torch

from . import _ops  # noqa: F401  (it registers the operator)

scaled_add = torch.ops.fused.scaled_add
