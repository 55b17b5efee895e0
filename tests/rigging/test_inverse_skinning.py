import numpy as np
import pytest
from scipy.sparse import eye_array
from scipy.sparse.csgraph import laplacian

from skelight.geometry.surface import Surface, links_between
from skelight.rigging.inverse_skinning import solve_laplacian


@pytest.mark.parametrize("count", [1, 8, 300])
def test_the_solver_agrees_with_a_dense_one_for_any_aggregates(count):
    rng = np.random.default_rng(count)
    surface, forces = Surface(rng.random((300, 3)), None), rng.normal(size=(300, 3))
    links = links_between(surface.starts, surface.ends, 300).astype(float)
    system = (laplacian(links) + 0.01 * eye_array(300)).tocsr()
    found = solve_laplacian(system, forces, np.arange(300) % count)
    np.testing.assert_allclose(found, np.linalg.solve(system.toarray(), forces), atol=1e-4)
