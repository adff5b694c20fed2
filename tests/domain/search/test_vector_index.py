import numpy as np

from riffle.domain.search.vector_index import VectorIndex


def unit(row):
    return (row / np.linalg.norm(row)).astype(np.float32)


def test_signs_alone_find_the_nearest_among_thousands():
    chance = np.random.default_rng(0)
    rows = chance.integers(-127, 128, (5000, 200), np.int8)
    index = VectorIndex(200)
    for start in range(0, 5000, 700):
        batch = rows[start : start + 700]
        index.add(np.arange(len(batch)) + start + 1, batch)
    query = unit(rows[4321] + chance.normal(0, 70, 200))
    assert index.estimates(query, 5001).argmax() == 4322


def test_an_owner_is_as_close_as_its_closest_vector_until_they_are_replaced():
    x, y, z = np.eye(3, dtype=np.int8) * 100
    index, wanted = VectorIndex(3), np.array([False, True, True, True])
    index.add(np.array([1, 1, 3]), np.array([x, y, z]))
    np.testing.assert_equal(index.cosines(unit(y), wanted)[0], [1, np.nan, 0])
    index.add(np.array([1]), np.array([z]))
    np.testing.assert_equal(index.cosines(unit(y), wanted)[0], [0, np.nan, 0])
