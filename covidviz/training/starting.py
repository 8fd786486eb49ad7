"""The weights that a run starts from."""

from typing import NamedTuple

from covidviz.errors import CovidvizError
from covidviz.models.checkpoints import Checkpoint, find_checkpoint
from covidviz.models.network import Network
from covidviz.progress import notify
from covidviz.training.recipe import Recipe


class Start(NamedTuple):
    """The starting weights, as a card names them."""

    name: str
    checkpoints: tuple[Checkpoint, ...] = ()  # whose training scans the weights have seen


def with_layers_of_start(recipe: Recipe) -> Recipe:
    """The shipped weights fit only a network with their own optional layers."""
    if recipe.start != "shipped":
        return recipe
    shipped = find_checkpoint(recipe.model, recipe.modality).card.spec
    layers = {x: getattr(shipped, x) for x in ("batch_norm", "presence")}
    for setting, value in layers.items():
        if value != getattr(recipe, setting):
            notify(f"To fit the shipped weights, {setting} is turned {'on' if value else 'off'}.")
    return recipe.model_copy(update=layers)


def start(network: Network, recipe: Recipe) -> Start:
    """Load the weights that the recipe names, and freeze the blocks that it leaves as they are."""
    if recipe.start == "none":
        return Start("random")
    network.freeze(recipe.frozen_blocks)
    if recipe.start == "imagenet":
        if network.pretrained is None:
            raise CovidvizError(f"There are no ImageNet weights for {recipe.model}.")
        network.load_pretrained(network.pretrained)
        return Start(network.pretrained.name)

    shipped = find_checkpoint(recipe.model, recipe.modality)
    state = shipped.weights()
    if shipped.card.spec.labels != network.spec.labels:
        last = next(name for name, x in network.named_modules() if x is network.class_layer())
        state = {name: x for name, x in state.items() if not name.startswith(f"{last}.")}
    network.continue_from(state)
    card = shipped.card
    name = f"{shipped.folder.name} of covidviz {card.covidviz_version} ({shipped.digest})"
    return Start(f"{name}, from {card.starting_weights}", (shipped,))
