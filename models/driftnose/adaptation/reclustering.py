"""Let the target's own clusters correct a classifier's guesses. It is not in the paper."""

from driftnose import gaussians
from driftnose.arrays import Floats, Ints
from driftnose.projection import Projection

ROUNDS = 10
RIDGE = 0.3  # is added to every variance, as a share of their mean


def recluster(z: Floats, guesses: Ints, classes: int) -> Ints:
    """Fit a linear discriminant to the guesses (n,) for z (n, d), take its answers, and repeat.

    A boundary that was learned on the source can cut off the edge of a drifted cluster. The
    discriminant learns the shape of the clusters from the target, and so gives the edge back.
    """
    z = Projection.fit(z)(z)
    for _ in range(ROUNDS):
        means = gaussians.class_means(z, guesses, classes)
        covariance = gaussians.with_ridge(gaussians.scatter(z - means[guesses]), 0, RIDGE)
        model = gaussians.Gaussians(means, covariance, gaussians.presence(guesses, classes))
        guesses = model.logits(z).argmax(1)
    return guesses
