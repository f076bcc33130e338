"""One step down a loss, by AdamW or by Muon."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw

LARGEST_GRADIENT = 1.0
ADAM: dict[str, Any] = {
    "beta1": 0.9,
    "beta2": 0.999,
    "eps": 1e-8,
    "amsgrad": False,
    "maximize": False,
}


class Optimiser:
    """Muon takes the matrices of the hidden layers, if it is asked for, and AdamW all the rest.

    AdamW runs as a function: its class imports torch's compiler, a second in every process.
    """

    def __init__(self, network: nn.Module, kind: str, weight_decay: float) -> None:
        trained: list[Tensor] = [p for p in network.parameters() if p.requires_grad]
        matrices = [p for p in trained if p.ndim == 2]
        self._hidden = matrices[:-1] if kind == "muon" else []  # the last gives the outputs
        self._others = [p for p in trained if not any(p is matrix for matrix in self._hidden)]
        means, squares = ([torch.zeros_like(p) for p in self._others] for _ in range(2))
        self._moments = [means, squares, [p.new_zeros(()) for p in self._others]]
        self._decay, self._muon = weight_decay, None
        if self._hidden:  # scaled so that one learning rate suits both
            options: dict[str, Any] = {"adjust_lr_fn": "match_rms_adamw"}
            self._muon = torch.optim.Muon(self._hidden, weight_decay=weight_decay, **options)

    def step(self, loss: Tensor, rate: float) -> None:
        raw = torch.autograd.grad(loss, self._others + self._hidden, materialize_grads=True)
        gradients = [gradient.contiguous() for gradient in raw]  # the fused kernel assumes it
        norm = torch.linalg.vector_norm(torch.cat([gradient.view(-1) for gradient in gradients]))
        excess, (means, squares, steps) = (norm / LARGEST_GRADIENT).clamp(min=1), self._moments
        of_others, of_hidden = gradients[: len(self._others)], gradients[len(self._others) :]
        options = {"lr": rate, "weight_decay": self._decay, "grad_scale": excess, **ADAM}
        with torch.no_grad():
            adamw(self._others, of_others, means, squares, [], steps, fused=True, **options)
        if self._muon:
            for matrix, gradient in zip(self._hidden, of_hidden, strict=True):
                matrix.grad = gradient / excess
            self._muon.param_groups[0]["lr"] = rate
            self._muon.step()

    def state(self) -> dict[str, Any]:
        """What a checkpoint needs to go on from here."""
        return {"moments": self._moments, "muon": self._muon and self._muon.state_dict()}

    def restore(self, state: dict[str, Any]) -> None:
        self._moments = state["moments"]
        if self._muon:
            self._muon.load_state_dict(state["muon"])
