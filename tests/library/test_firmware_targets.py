"""The header on small processors: built for a Cortex-M, and run on a simulated ATmega328P."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

from driftnose.features.channels import Channel
from driftnose.features.recipe import Recipe
from driftnose.firmware import c_header
from driftnose.loop import Loop
from driftnose.simulation import GASES, SimulatedNose
from tests.conftest import ROOT
from tests.firmware import adc_counts, build
from tests.programs import program
from tests.simulated import gases

pytestmark = pytest.mark.system

CHANNELS = [Channel(f"MQ-{n}", "adc", 10, 5, 5, 22_000) for n in range(6)]
UNO = ["-mmcu=atmega328p", "-DF_CPU=16000000L"]
SIMAVR = ["-m", "atmega328p", "-f", "16000000"]
ARDUINO = Path("/usr/share/arduino/hardware/arduino/avr")
CORE = ["main.cpp", "HardwareSerial.cpp", "HardwareSerial0.cpp", "Print.cpp", "abi.cpp"]
CORE += ["hooks.c", "wiring.c", "wiring_analog.c"]

WHOLE = """#include "model.h"
int answer(driftnose_trace *trace, const driftnose_real *sample, driftnose_answer *result) {
    driftnose_start(trace, sample[0], sample + 1, sample + 3);
    driftnose_add(trace, sample);
    return driftnose_self_test() + driftnose_finish(trace, result);
}
"""

# Prints the self-test's status, the answer to each trace in COUNTS, and the RAM that was touched.
ON_AVR = r"""
#include <avr/interrupt.h>
#include <avr/sleep.h>
#include <stdlib.h>
#include <string.h>
#include "model.h"

static const int counts[][80][DRIFTNOSE_CHANNELS] PROGMEM = COUNTS;
extern char __heap_start;

static void say(float value) {
    char text[16], *c = text;
    for (strcat(dtostre(value, text, 6, 0), "\n"); *c; UDR0 = *c++) {
        loop_until_bit_is_set(UCSR0A, UDRE0);
    }
}

static void __attribute__((noinline)) sniff(unsigned n) {
    driftnose_real sample[DRIFTNOSE_CHANNELS];
    driftnose_trace trace;
    driftnose_answer a;
    int step, i;
    driftnose_start(&trace, 1, NULL, NULL);
    for (step = 0; step < 80; step++) {
        for (i = 0; i < DRIFTNOSE_CHANNELS; i++) sample[i] = pgm_read_word(&counts[n][step][i]);
        driftnose_add(&trace, sample);
    }
    if (driftnose_finish(&trace, &a)) return;
    say(a.label), say(a.confidence), say(a.strangeness), say(a.amount), say(a.low), say(a.high);
}

static void __attribute__((noinline)) test(void) {
    say(driftnose_self_test());
}

int main(void) {
    volatile char *byte;
    unsigned n;
    for (byte = &__heap_start; byte < (char *)SP; byte++) *byte = 0x5a;
    UCSR0B = _BV(TXEN0);
    test();
    for (n = 0; n < sizeof counts / sizeof *counts; n++) sniff(n);
    for (byte = &__heap_start; *byte == 0x5a; byte++) continue;
    say((char *)RAMEND - byte + 1);
    cli();
    sleep_mode();
    return 0;
}
"""


@pytest.fixture(scope="module", params=["transient", "steady"])
def nose(request):
    """The header of a simulated nose with amounts, new traces, and the library's answers."""
    recipe, simulated, loop = Recipe(request.param, CHANNELS), SimulatedNose(sensors=6), Loop()
    sniffs = [simulated.sniff(gas) for gas in GASES * 16]
    counts = np.array([adc_counts(sniff.samples, CHANNELS[0]) for sniff in sniffs], int)
    features = np.array([recipe(samples, 1).values for samples in counts])
    loop.add(features[4:], GASES * 15, amounts=[sniff.ppm for sniff in sniffs[4:]])
    odds, model = loop.predict_proba(new := features[:4]), loop.model
    strangeness = model.strangeness(model.scaling(new))
    answers = np.c_[odds.argmax(1), odds.max(1), strangeness, model.predict_amount(new)]
    return c_header(model, recipe=recipe, amount_unit="ppm"), counts[:4], answers


def said(output):
    """The lines that simavr shows of the serial port, without its colours and closing dots."""
    return re.findall(r"\x1b\[32m(.*?)\.+\n", output)


@pytest.mark.parametrize("compiler", ["avr-gcc", "avr-g++"])
def test_an_atmega328p_passes_the_self_test_and_answers_alike(nose, tmp_path, compiler):
    header, counts, answers = nose
    table = str(counts.tolist()).replace("[", "{").replace("]", "}")
    path = build(header, tmp_path, ON_AVR.replace("COUNTS", table), compiler, *UNO)
    run = subprocess.run([program("simavr"), *SIMAVR, path], capture_output=True, timeout=60)
    status, *numbers, stack = map(float, said(run.stderr.decode()))
    print(f"{stack:.0f} bytes of stack")
    assert status == 0
    np.testing.assert_allclose(np.reshape(numbers, answers.shape), answers, rtol=1e-3)
    assert stack < 1400


def test_the_sketch_runs_on_an_uno_with_room_to_spare(nose, tmp_path):
    sketch = (ROOT / "examples/arduino/sniff/sniff.ino").read_text()
    (tmp_path / "model.h").write_text(nose[0])
    (tmp_path / "sniff.cpp").write_text(sketch.replace("SECONDS = 80", "SECONDS = 2"))
    core = ARDUINO / "cores/arduino"
    flags = ["-Os", "-flto", "-std=gnu++11", "-w", f"-I{core}", f"-I{ARDUINO}/variants/standard"]
    sources = ["-include", "Arduino.h", "sniff.cpp", *(core / name for name in CORE)]
    subprocess.run([program("avr-gcc"), *UNO, *flags, *sources, "-lm"], cwd=tmp_path, check=True)
    sizes = subprocess.check_output([program("avr-size"), "a.out"], cwd=tmp_path).split()
    text, data, zeroed = map(int, sizes[6:9])
    print(f"{text + data} bytes of flash, {data + zeroed} of static RAM")
    assert (text + data < 27_000, data + zeroed < 256) == (True, True)

    command = ["timeout", "60", program("simavr"), *SIMAVR, "a.out"]
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=tmp_path, text=True, **pipes) as board:
        output = board.stderr.readline() + board.stderr.readline()
        board.terminate()
    assert said(output) == ["self-test passed", "unfamiliar"]  # its pins are at 0 V


@pytest.mark.parametrize(
    "target",
    [
        "arm-none-eabi-gcc -mcpu=cortex-m0plus",
        "arm-none-eabi-g++ -mcpu=cortex-m4 -mfloat-abi=hard -mfpu=fpv4-sp-d16",
    ],
)
def test_a_cortex_m_needs_no_double_precision(nose, tmp_path, target):
    path = build(nose[0], tmp_path, WHOLE, *target.split(), "-mthumb", "-Wdouble-promotion", "-c")
    needed = subprocess.check_output([program("arm-none-eabi-nm"), "-u", path], text=True)
    assert "asinhf" in needed
    assert "__aeabi_d" not in needed


def test_avr_refuses_a_model_that_needs_doubles(tmp_path, capfd):
    loop, (features, labels) = Loop(), gases(5)
    loop.add(features * 1e-60, labels)
    with pytest.raises(subprocess.CalledProcessError):
        build(c_header(loop.refresh().model), tmp_path, '#include "model.h"\n', "avr-gcc", *UNO)
    assert "change their unit" in capfd.readouterr().err
