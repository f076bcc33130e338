"""One step down a loss, by AdamW or by Muon."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw

LARGEST_GRADIENT = 1.0
MOMENTUM, POLYNOMIAL = 0.95, (3.4445, -4.775, 2.0315)  # Muon's usual ones
ADAMS_STEP = 0.2  # of the learning rate; Muon's is scaled to it, so that one rate suits both
ADAM: dict[str, Any] = {
    "beta1": 0.9,
    "beta2": 0.999,
    "eps": 1e-8,
    "amsgrad": False,
    "maximize": False,
}


class Optimiser:
    """Muon takes the matrices of the hidden layers, if it is asked for, and AdamW all the rest.

    torch's classes import its compiler, which takes a second in every process. Its Muon also
    works in bfloat16, which on many CPUs takes longer than the rest of the training.
    """

    def __init__(self, network: nn.Module, kind: str, weight_decay: float) -> None:
        trained: list[Tensor] = [p for p in network.parameters() if p.requires_grad]
        matrices = [p for p in trained if p.ndim == 2]
        self._hidden = matrices[:-1] if kind == "muon" else []  # the last gives the outputs
        self._others = [p for p in trained if not any(p is matrix for matrix in self._hidden)]
        means, squares = ([torch.zeros_like(p) for p in self._others] for _ in range(2))
        self._moments = [means, squares, [p.new_zeros(()) for p in self._others]]
        self._momenta = [torch.zeros_like(matrix) for matrix in self._hidden]
        self._decay = weight_decay

    def step(self, loss: Tensor, rate: float) -> None:
        raw = torch.autograd.grad(loss, self._others + self._hidden, materialize_grads=True)
        gradients = [gradient.contiguous() for gradient in raw]  # the fused kernel assumes it
        norm = torch.linalg.vector_norm(torch.cat([gradient.view(-1) for gradient in gradients]))
        excess, (means, squares, steps) = (norm / LARGEST_GRADIENT).clamp(min=1), self._moments
        of_others, of_hidden = gradients[: len(self._others)], gradients[len(self._others) :]
        options = {"lr": rate, "weight_decay": self._decay, "grad_scale": excess, **ADAM}
        with torch.no_grad():
            adamw(self._others, of_others, means, squares, [], steps, fused=True, **options)
            for matrix, gradient, momentum in zip(
                self._hidden, of_hidden, self._momenta, strict=True
            ):
                clipped = gradient / excess
                momentum.lerp_(clipped, 1 - MOMENTUM)
                size = ADAMS_STEP * rate * max(matrix.shape) ** 0.5
                matrix.mul_(1 - rate * self._decay)
                matrix.sub_(_orthogonal(clipped.lerp(momentum, MOMENTUM)), alpha=size)

    def state(self) -> dict[str, Any]:
        """What a checkpoint needs to go on from here."""
        return {"moments": self._moments, "momenta": self._momenta}

    def restore(self, state: dict[str, Any]) -> None:
        self._moments, self._momenta = state["moments"], state["momenta"]


def _orthogonal(matrix: Tensor) -> Tensor:
    """The matrix with its singular values near one, by five steps of Newton and Schulz."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    linear, cubic, quintic = POLYNOMIAL
    matrix = matrix / matrix.norm().clamp(min=1e-7)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = linear * matrix + (cubic * gram + quintic * gram @ gram) @ matrix
    return matrix
