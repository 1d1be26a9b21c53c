// Records one sniff after another, and prints what each one was.
// Save your device's model.h beside this file, and set the next three lines as you calibrated.
#include "model.h"

const uint8_t PINS[] = {A0, A1, A2, A3, A4, A5};  // in the order of driftnose_channel_names
const float RATE_HZ = 1;
const int SECONDS = 80;

static_assert(sizeof PINS == DRIFTNOSE_CHANNELS, "PINS needs one pin for each channel");

const __FlashStringHelper *text(const char *in_flash) {
  return reinterpret_cast<const __FlashStringHelper *>(in_flash);
}

driftnose_status sniff(driftnose_answer *answer) {
  const unsigned long period = 1e6 / RATE_HZ;
  driftnose_trace trace;
  driftnose_start(&trace, RATE_HZ, NULL, NULL);
  unsigned long last = micros();
  for (long step = 0; step < SECONDS * RATE_HZ; step++, last += period) {
    driftnose_real sample[DRIFTNOSE_CHANNELS];
    for (int n = 0; n < DRIFTNOSE_CHANNELS; n++) sample[n] = analogRead(PINS[n]);
    driftnose_add(&trace, sample);
    while (micros() - last < period) yield();
  }
  return driftnose_finish(&trace, answer);
}

void setup() {
  Serial.begin(9600);
  Serial.println(driftnose_self_test() ? F("self-test FAILED") : F("self-test passed"));
}

void loop() {
  driftnose_answer answer;
  if (const driftnose_status fault = sniff(&answer)) {
    Serial.print(F("fault "));
    Serial.println(fault);
  } else if (answer.unfamiliar) {
    Serial.println(F("unfamiliar"));
  } else {
    Serial.print(text(driftnose_class_names[answer.label]));
    Serial.print(F(", confidence "));
    Serial.print(answer.confidence);
    if (answer.has_amount) {
      Serial.print(F(", "));
      Serial.print(answer.amount);
      Serial.print(' ');
      Serial.print(text(driftnose_amount_unit));
    }
    Serial.println();
  }
}
