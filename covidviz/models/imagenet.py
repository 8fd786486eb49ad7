"""ImageNet starting weights, fetched when a training run asks for them."""

from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torchvision.models import AlexNet_Weights

from covidviz.errors import CovidvizError
from covidviz.online import is_reachable

VGG16 = "timm/vgg16.tv_in1k"
RESNET18 = "timm/resnet18.tv_in1k"
ALEXNET = "torchvision AlexNet_Weights.IMAGENET1K_V1"


class NoWeightsError(CovidvizError):
    """The weights are neither cached nor reachable."""


def load_imagenet_into(module: nn.Module, name: str, *, prefix: str = "") -> str:
    """Fill all of `module` from the layers under `prefix`, and return the weights' name."""
    from huggingface_hub import hf_hub_download  # slow to import, and prediction never needs it

    try:
        if name == ALEXNET:
            state = AlexNet_Weights.IMAGENET1K_V1.get_state_dict(weights_only=True)
        else:
            state = load_file(hf_hub_download(name, "model.safetensors"))
    except OSError as error:
        raise NoWeightsError(
            f"The ImageNet weights ({name}) could not be fetched. Connect to the internet, "
            "or start from the shipped weights (--start shipped)."
        ) from error
    module.load_state_dict({key: state[prefix + key] for key in module.state_dict()})
    return name


def is_within_reach(family: str) -> bool:
    """Whether a Siamese family's weights are already here, or their host answers."""
    from huggingface_hub import constants, try_to_load_from_cache

    if family == "siamese-alexnet":
        url = AlexNet_Weights.IMAGENET1K_V1.url
        return Path(torch.hub.get_dir(), "checkpoints", Path(url).name).is_file() or is_reachable(
            url
        )
    cached = isinstance(try_to_load_from_cache(VGG16, "model.safetensors"), str)
    return cached or is_reachable(constants.ENDPOINT)


def as_input_of(module: nn.Module, images: Tensor) -> Tensor:
    """Grey 0..1 as the three normalised channels that ImageNet weights expect."""
    mean = images.new_tensor([0.485, 0.456, 0.406]).view(1, 3, 1, 1)
    deviation = images.new_tensor([0.229, 0.224, 0.225]).view(1, 3, 1, 1)
    precision = next(module.parameters()).dtype
    return ((images - mean) / deviation).to(precision, memory_format=torch.channels_last)
