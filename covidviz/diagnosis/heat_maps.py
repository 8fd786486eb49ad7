"""Where a model found evidence."""

import cv2
import numpy as np
import torch

from covidviz.diagnosis.answers import clear_label
from covidviz.diagnosis.inspection import Inspection
from covidviz.models.network import Classifier, as_batch
from covidviz.scans.scan import Floats


def heat_map(network: Classifier, inspection: Inspection) -> Floats:
    """Evidence for a finding on the square, in 0..1: activation times gradient at each place.

    For the Siamese models that is Grad-CAM, and for the graph models each node's importance. The
    peak is the model's probability of a finding, so that a scan which it calls clear stays cool.
    """
    view = inspection.view(network.spec.input)
    with torch.enable_grad():
        trace = network.trace(as_batch([view.image]))
        log_probabilities = network.log_probabilities(trace.scores)[0]
        labels = network.spec.labels
        if clear := clear_label(network.spec):
            is_finding = torch.tensor([label != clear for label in labels])
        else:
            is_finding = torch.arange(len(labels)) == log_probabilities.argmax()
        finding = log_probabilities[is_finding].logsumexp(0)
        log_odds = finding - log_probabilities[~is_finding].logsumexp(0)
        (gradient,) = torch.autograd.grad(log_odds, trace.activations)

    if trace.shares_gradient:
        gradient = gradient.mean(0)
    weights = np.zeros(trace.places.shape[1:], np.float32)
    weights[trace.places[0]] = (trace.activations * gradient).sum(1).relu().detach().numpy()
    heat = view.put_back(weights) * view.put_back(view.weight.astype(np.float32))
    heat = np.asarray(cv2.GaussianBlur(heat, (0, 0), 2))
    return heat * np.float32(finding.exp().item() / (heat.max() or 1))
