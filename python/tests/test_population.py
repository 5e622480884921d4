import csv
import io

import numpy as np
import pytest

import pellicle
from support import dice, ellipsoid, noisy, program, saved, signed_content


def pear(length):
    body = ellipsoid((30, 40, 56), (14, 18, 26), (7, 10, length))
    return body | ellipsoid((30, 40, 56), (18, 24, 32), (6, 6, 6))


LENGTHS = [14, 19, 16, 18, 15, 17]
PEARS = [pear(length) for length in LENGTHS]


def test_vertices_correspond_whatever_the_orientation_and_a_failure_is_a_row():
    turned = np.rot90(np.rot90(PEARS[0], axes=(0, 2)), 2)
    found = pellicle.population([*PEARS, turned, PEARS[0] * 0])
    assert found.vertices.shape == found.aligned.shape == (8, 2562, 3)
    assert np.abs(found.aligned[0] - found.aligned[6]).mean() < 0.15
    assert abs(np.corrcoef(found.scores[:6, 0], LENGTHS)[0, 1]) > 0.98
    assert "no such shape" in found.table["error"][7]
    assert np.isnan(found.coefficients[7]).all()
    mesh = pellicle.Mesh(found.vertices[0], found.faces)
    assert signed_content(mesh) == pytest.approx(PEARS[0].sum(), rel=0.02)
    np.testing.assert_allclose(mesh.vertices.mean(0), np.argwhere(PEARS[0]).mean(0), atol=1)


def test_the_table_is_the_command_lines(tmp_path):
    paths = [saved(tmp_path / f"{at}.npy", mask) for at, mask in enumerate(PEARS)]
    rows = list(csv.DictReader(io.StringIO(program("describe", *paths, "--csv", "--order", 4))))
    table = pellicle.population(paths, order=4).table
    assert list(table) == list(rows[0])
    np.testing.assert_allclose(table["mode_1"], [float(row["mode_1"]) for row in rows], 1e-6)


def test_a_prior_of_solids_is_drawn_scored_and_fitted():
    prior = pellicle.train(PEARS, order=8)
    assert signed_content(prior.mesh(1.0)) > 0
    (score, *_) = pellicle.population([PEARS[1]], prior=prior).scores[0]
    assert abs(score) == pytest.approx(1.3, abs=0.3)
    assert dice(pellicle.segment(noisy(pear(16.5)), priors=prior).labels, pear(16.5)) > 0.96
