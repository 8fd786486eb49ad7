"""Public starting weights, fetched when a training run asks for them."""

from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from covidviz.errors import CovidvizError
from covidviz.online import is_reachable

_HUB_FILE = "model.safetensors"


class NoWeightsError(CovidvizError):
    """The weights are neither cached nor reachable."""


@dataclass(frozen=True)
class Pretrained:
    """Weights on the model hub under `name`, or else at `url`."""

    name: str
    url: str | None = None

    def fetch(self) -> dict[str, Tensor]:
        # Slow to import, and prediction never needs it.
        from huggingface_hub import hf_hub_download

        try:
            if self.url:
                return torch.hub.load_state_dict_from_url(self.url, weights_only=True)
            return load_file(hf_hub_download(self.name, _HUB_FILE))
        except OSError as error:
            raise NoWeightsError(
                f"The starting weights ({self.name}) could not be fetched. Connect to the "
                "internet, or start from the shipped weights (--start shipped)."
            ) from error

    def load_into(self, module: nn.Module, *, prefix: str = "") -> None:
        """Fill all of `module` from the layers under `prefix`."""
        state = self.fetch()
        module.load_state_dict({key: state[prefix + key] for key in module.state_dict()})

    def is_within_reach(self) -> bool:
        """Whether they are already here, or their host answers."""
        from huggingface_hub import constants, try_to_load_from_cache

        if self.url:
            cached = Path(torch.hub.get_dir(), "checkpoints", Path(self.url).name).is_file()
        else:
            cached = isinstance(try_to_load_from_cache(self.name, _HUB_FILE), str)
        return cached or is_reachable(self.url or constants.ENDPOINT)


def as_input_of(module: nn.Module, images: Tensor) -> Tensor:
    """Grey 0..1 as the three normalised channels that pretrained weights expect."""
    mean = images.new_tensor([0.485, 0.456, 0.406]).view(1, 3, 1, 1)
    deviation = images.new_tensor([0.229, 0.224, 0.225]).view(1, 3, 1, 1)
    precision = next(module.parameters()).dtype
    return ((images - mean) / deviation).to(precision, memory_format=torch.channels_last)
