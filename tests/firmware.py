"""Compile a model's header into a program, and run it."""

import json
import subprocess

import numpy as np

from tests.programs import program

STRICT = ["-pedantic", "-Wall", "-Wextra", "-Wshadow", "-Werror"]
OK, NOT_FINITE, OUT_OF_RANGE, BAD_TIMING, TOO_SHORT, TOO_LONG, MISMATCH = range(0, -7, -1)

# A program for the header of release 0.1.0.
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

# Reads traces as text: the rate, two spans (0 0 for none), the number of steps, and the samples.
SNIFFER = r"""
#include <stdio.h>
#include "model.h"

static driftnose_real next(void) {
    double value;
    return scanf("%lf", &value) == 1 ? (driftnose_real)value : -1;
}

int main(void) {
    driftnose_real rate, spans[4], sample[DRIFTNOSE_CHANNELS], features[DRIFTNOSE_FEATURES];
    driftnose_trace trace;
    driftnose_answer a;
    int i, steps, status;
    if (driftnose_self_test()) return 1;
    while ((rate = next()) >= 0) {
        for (i = 0; i < 4; i++) spans[i] = next();
        driftnose_start(&trace, rate, spans[1] ? spans : NULL, spans[3] ? spans + 2 : NULL);
        for (steps = (int)next(); steps; steps--) {
            for (i = 0; i < DRIFTNOSE_CHANNELS; i++) sample[i] = next();
            driftnose_add(&trace, sample);
        }
        printf("{\"status\": %d", status = driftnose_finish(&trace, &a));
        if (!status && !driftnose_features(&trace, features)) {
            printf(", \"label\": \"%s\"", driftnose_class_names[a.label]);
            printf(", \"confidence\": %g, \"unfamiliar\": %d", a.confidence, a.unfamiliar);
            printf(", \"strangeness\": %g", a.strangeness);
            if (a.has_amount) printf(", \"amount\": [%g, %g, %g]", a.amount, a.low, a.high);
            for (i = 0; i < DRIFTNOSE_FEATURES; i++) {
                printf("%s%.9g", i ? ", " : ", \"features\": [", features[i]);
            }
            printf("], \"flagged\": \"");
            for (i = 0; i < DRIFTNOSE_CHANNELS; i++) {
                if (trace.flagged[i]) printf("%s ", driftnose_channel_names[i]);
            }
            printf("\"");
        }
        puts("}");
    }
    return 0;
}
"""


def build(header, folder, source, compiler="gcc", *flags):
    """Compiles without a warning, as C99 or as C++, and returns the program's path."""
    (folder / "model.h").write_text(header)
    (folder / "main.c").write_text(source)
    standard = "-std=c++11" if compiler.endswith("++") else "-std=c99"
    command = [program(compiler), standard, *STRICT, "-Os", *flags, "main.c", "-o", "main", "-lm"]
    subprocess.run(command, cwd=folder, check=True)
    return folder / "main"


def sniffer(header, folder, *flags):
    """Returns a function from traces, as they would be posted, to the header's answers."""
    path = build(header, folder, SNIFFER, "gcc", *flags)

    def words(samples, rate_hz, exposure=(0, 0), recovery=(0, 0)):
        return [rate_hz, *exposure, *recovery, len(samples), *np.ravel(samples).tolist()]

    def run(*traces):
        text = " ".join(str(word) for trace in traces for word in words(**trace))
        output = subprocess.check_output(path, input=text, text=True)
        return [json.loads(line) for line in output.splitlines()]

    return run


def adc_counts(conductance, channel):
    """What a channel's ADC reads from a sensor whose conductance is given in µS."""
    across_load = 1 / (1 + 1e6 / conductance / channel.load_ohms)
    volts = channel.supply_volts * (across_load if channel.across == "load" else 1 - across_load)
    return np.round((volts / channel.reference_volts).clip(0, 1) * (2**channel.bits - 1))


def compiled(header, folder):
    """Returns a function from features to (labels, probabilities)."""
    build(header, folder, MAIN)

    def run(features):
        output = subprocess.check_output(
            folder / "main", input=np.ascontiguousarray(features).tobytes()
        )
        rows = [line.split("\t") for line in output.decode().splitlines()]
        return [label for _, label in rows], np.array([odds.split() for odds, _ in rows], float)

    return run
