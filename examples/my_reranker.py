from scipy.special import ndtri

import simcore


def score(acceptable, u):
    return 2.0 * acceptable + ndtri(u)  # acceptable answers score two deviations higher


reranker = simcore.Scorer(score)
