"""A Chronos-2 of a few thousand random weights, saved by its own library. It has no skill."""

import os
from pathlib import Path


def tiny_chronos(folder="tiny-chronos", seed=0):
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    import torch
    from chronos import Chronos2Model

    forecasting = {
        "context_length": 512,
        "input_patch_size": 16,
        "input_patch_stride": 16,
        "output_patch_size": 16,
        "max_output_patches": 4,
        "quantiles": [0.01, *(step / 20 for step in range(1, 20)), 0.99],
        "use_arcsinh": True,
        "use_reg_token": True,
    }
    sizes = {"d_model": 8, "d_kv": 4, "d_ff": 8, "num_layers": 1, "num_heads": 2}
    config = Chronos2Model.config_class(chronos_config=forecasting, initializer_factor=0.7, **sizes)
    with torch.random.fork_rng([]):
        torch.manual_seed(seed)
        Chronos2Model(config).save_pretrained(folder)
    return Path(folder).resolve()
