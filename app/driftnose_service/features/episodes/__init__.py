"""The stretches in which a monitor smells something, and the alarms that they raise."""
