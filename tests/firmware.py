"""Compile a model's header into a program, and run it."""

import subprocess

import numpy as np

from tests.programs import program

MAIN = r"""
#include <stdio.h>
#include "model.h"

int main(void) {
    double posted[DRIFTNOSE_FEATURES];
    driftnose_real features[DRIFTNOSE_FEATURES];
    float probabilities[DRIFTNOSE_CLASSES];
    int i, best;
    while (fread(posted, sizeof posted, 1, stdin)) {
        for (i = 0; i < DRIFTNOSE_FEATURES; i++) features[i] = (driftnose_real)posted[i];
        if ((best = driftnose_predict(features, probabilities)) < 0) return 1;
        for (i = 0; i < DRIFTNOSE_CLASSES; i++) printf("%g ", probabilities[i]);
        printf("\t%s\n", driftnose_labels[best]);
    }
    return 0;
}
"""


def compiled(header, folder):
    """Returns a function from features to (labels, probabilities)."""
    (folder / "model.h").write_text(header)
    (folder / "main.c").write_text(MAIN)
    flags = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-O2"]
    subprocess.run([program("gcc"), *flags, "main.c", "-o", "main", "-lm"], cwd=folder, check=True)

    def run(features):
        output = subprocess.check_output(
            folder / "main", input=np.ascontiguousarray(features).tobytes()
        )
        rows = [line.split("\t") for line in output.decode().splitlines()]
        return [label for _, label in rows], np.array([odds.split() for odds, _ in rows], float)

    return run
