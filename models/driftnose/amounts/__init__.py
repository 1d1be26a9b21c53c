"""Learn how much of each class a reading shows, and follow that through drift."""
