"""Public starting weights, fetched when a training run asks for them."""

from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from covidviz.errors import CovidvizError, is_out_of_memory
from covidviz.models.hardware import memory_format
from covidviz.online import DownloadError, download, is_reachable

_HUB_FILE = "model.safetensors"


class NoWeightsError(CovidvizError):
    """The weights are neither cached nor reachable."""


@dataclass(frozen=True)
class Pretrained:
    """Weights on the model hub under `name`, or else at `url`.

    The hub's client says where they are. Its own download can be neither watched nor stopped.
    """

    name: str
    url: str | None = None

    def fetch(self) -> dict[str, Tensor]:
        """The weights by layer, downloaded first if they aren't here."""
        from huggingface_hub import constants  # slow to import, and prediction never needs it

        path = self._path()
        try:
            if not path.is_file():
                if constants.HF_HUB_OFFLINE:
                    raise DownloadError("HF_HUB_OFFLINE is set")
                download(self._address(), path, "the pretrained weights")
            return self._read(path)
        except DownloadError as error:
            raise NoWeightsError(
                f"The pretrained weights ({self.name}) could not be fetched: {error}. Try again "
                "when the connection works, or choose other starting weights."
            ) from error

    def load_into(self, module: nn.Module, *, prefix: str = "") -> None:
        """Fill all of `module` from the layers under `prefix`."""
        state = self.fetch()
        module.load_state_dict({key: state[prefix + key] for key in module.state_dict()})

    def is_within_reach(self) -> bool:
        """Whether they are already here, or their host answers."""
        from huggingface_hub import constants

        if self._path().is_file():
            return True
        return not constants.HF_HUB_OFFLINE and is_reachable(self._address())

    def _address(self) -> str:
        from huggingface_hub import hf_hub_url

        return self.url or hf_hub_url(self.name, _HUB_FILE)

    def _path(self) -> Path:
        """In the hub's cache if they are there, and otherwise in torch's."""
        from huggingface_hub import try_to_load_from_cache

        if not self.url and isinstance(cached := try_to_load_from_cache(self.name, _HUB_FILE), str):
            return Path(cached)
        name = Path(self.url).name if self.url else f"{self.name.replace('/', '--')}.safetensors"
        return Path(torch.hub.get_dir(), "checkpoints", name)

    def _read(self, path: Path) -> dict[str, Tensor]:
        try:
            return torch.load(path, "cpu", weights_only=True) if self.url else load_file(path)
        except Exception as error:  # unpickling junk can raise nearly anything
            if is_out_of_memory(error) or isinstance(error, PermissionError):
                raise
        path.unlink()  # such as a hotel's sign-in page, which would fail every later run too
        raise DownloadError("the file that came is damaged")


def as_colour(images: Tensor) -> Tensor:
    """Grey 0..1 as the three normalised channels that pretrained weights expect."""
    mean = images.new_tensor([0.485, 0.456, 0.406]).view(1, 3, 1, 1)
    deviation = images.new_tensor([0.229, 0.224, 0.225]).view(1, 3, 1, 1)
    return ((images - mean) / deviation).contiguous(memory_format=memory_format(images.device))
