"""What the DET, Tippett and ECE figures draw."""

from xml.etree import ElementTree

import numpy as np
import pytest
from scipy.stats import norm

from voxtrace import InputError, metrics
from voxtrace.case.figures import svg_text
from voxtrace.case.performance_plots import det_figure, ece_figure, save_det, tippett_figure

LABELS = np.arange(2000) % 2
SCORES = np.random.default_rng(0).standard_normal(2000) + 2 * LABELS - 1


def test_det_curve_of_two_normal_distributions_is_a_line():
    x, y = det_figure({"a": (LABELS, SCORES)}).axes[0].lines[0].get_data()
    middle = (x > norm.ppf(0.05)) & (y > norm.ppf(0.05))
    np.testing.assert_allclose((x + y)[middle], -2, atol=0.2)


def test_tippett_curves_and_the_case():
    same, different, _, case = tippett_figure([1, 2], [-3, -1, 0, 1], case=4).axes[0].lines
    assert same.get_xdata()[1:-1].tolist() == [-3, -1, 0, 1, 2]
    assert same.get_ydata().tolist() == [0, 0, 0, 0, 0, 50, 100]
    assert different.get_ydata().tolist() == [100, 100, 75, 50, 25, 0, 0]
    assert case.get_xdata()[0] == 4 < case.axes.get_xlim()[1]


def test_ece_at_even_odds_is_cllr():
    x, y = ece_figure(LABELS, SCORES).axes[0].lines[0].get_data()
    assert y[x == 0] == pytest.approx(metrics.cllr(LABELS, SCORES, base=10))


def test_names_are_drawn_as_typed(tmp_path):
    name = r"_$\bad{$ --><b>"
    figure = det_figure({name: (LABELS, SCORES), "perfect": (LABELS, LABELS)}, title=name)
    assert figure.legends[0].texts[0].get_text().startswith(r"_\$\bad{\$")
    assert ElementTree.fromstring(svg_text(figure)).tag.endswith("svg")
    save_det(path := tmp_path / "det.png", {name: (LABELS, SCORES)})
    assert path.read_bytes().startswith(b"\x89PNG")
    with pytest.raises(InputError, match="must end in"):
        save_det(tmp_path / "det.doc", {name: (LABELS, SCORES)})
