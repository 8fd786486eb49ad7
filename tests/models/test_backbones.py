"""Our own layers, which spare prediction three slow imports, against the libraries' ones."""

import pytest
import timm
import torch
from torchvision import models

from covidviz.models.families import build_network
from covidviz.models.folding import GreyConvolution
from covidviz.models.pretrained import as_colour
from covidviz.models.resnet import ResNetStages
from covidviz.models.spec import InputSettings, Spec
from covidviz.models.transformer import VisionTransformer

IMAGES = torch.rand(2, 1, 64, 64, generator=torch.Generator().manual_seed(0))


@pytest.mark.parametrize("name", ["vgg16", "alexnet"])
def test_a_convolutional_backbone_is_torchvisions(name):
    spec = Spec(family=f"siamese-{name}", modality="cxr", labels=("a", "b"), input=InputSettings())
    ours = build_network(spec).backbone
    with torch.device("meta"):
        theirs = getattr(models, name)().features[:-1]
    theirs.load_state_dict(ours.state_dict(), assign=True)
    assert torch.equal(ours(as_colour(IMAGES)), theirs(as_colour(IMAGES)))


def test_the_resnet_stages_are_torchvisions():
    theirs, ours = models.resnet18().eval(), ResNetStages(3).eval()
    ours.load_state_dict({key: theirs.state_dict()[key] for key in ours.state_dict()})
    stages = torch.nn.Sequential(*[*theirs.children()][:7])
    assert torch.allclose(ours(IMAGES)[-1], stages(as_colour(IMAGES)), atol=1e-4)


def test_the_transformer_is_timms_and_takes_weights_for_other_sizes():
    shape = {"img_size": 64, "patch_size": 16}
    theirs = timm.create_model("vit_small_patch14_dinov2", init_values=0.5, **shape).eval()
    ours = VisionTransformer(64).eval()
    ours.load_state_dict(theirs.state_dict())
    pictures, every_place = as_colour(IMAGES), torch.arange(16).expand(2, -1)
    expected = theirs.forward_features(pictures)[:, 1:]
    assert torch.allclose(
        ours.second_half(ours.first_half(pictures, every_place)), expected, atol=1e-4
    )

    other = timm.create_model("vit_small_patch14_dinov2", img_size=98).state_dict()
    expected = timm.models.vision_transformer.checkpoint_filter_fn(other, theirs)
    assert all(torch.allclose(x, expected[key]) for key, x in ours.resampled(other).items())


def test_a_first_layer_on_one_channel_gives_what_it_does_on_three():
    layer, norm = torch.nn.Conv2d(3, 8, 7, 2, 3), torch.nn.BatchNorm2d(8)
    norm(layer(as_colour(IMAGES)))  # which moves its statistics
    expected = norm.eval()(layer(as_colour(IMAGES)))
    assert torch.allclose(GreyConvolution(layer, norm, 64)(as_colour(IMAGES)), expected, atol=1e-5)
