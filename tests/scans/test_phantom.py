import numpy as np
from scipy.ndimage import binary_dilation, binary_erosion

from covidviz.graphs.pixel_graph import edge_graph
from covidviz.scans.framing import resize, to_square
from covidviz.scans.phantom import draw_phantom


def test_the_ground_glass_has_its_real_density_and_the_clear_lung_has_none(phantom):
    values = phantom.hounsfield[phantom.ground_glass]
    assert ((values >= -700) & (values <= -400)).mean() > 0.8
    assert not (phantom.ground_glass & ~phantom.lungs).any()
    clear = draw_phantom()
    assert clear.ground_glass_ml == 0 and clear.lung_ml == phantom.lung_ml
    assert -900 < np.median(clear.hounsfield[clear.lungs]) < -820


def test_the_ground_glass_is_plain_on_the_film_and_in_both_lungs(film):
    whiter = film.pixels.astype(int) - draw_phantom().xray(600).pixels > 20
    assert min(half.mean() for half in np.hsplit(whiter, 2)) > 0.04


def test_as_on_a_real_film_the_graph_finds_the_marker_and_little_of_the_lungs(phantom, film):
    nodes = edge_graph(to_square(film.pixels, (slice(0, 600),) * 2)).graph.nodes
    lungs = resize(phantom.lungs.any(1)[:, 14:-14] * np.uint8(255), 224, 224) > 127
    outline = lungs & ~binary_erosion(lungs)
    assert binary_dilation(nodes, iterations=3)[outline].mean() < 0.3
    assert nodes[20:40, 10:40].sum() > 40
