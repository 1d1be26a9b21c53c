"""The one reader of users' files. `driftnose.files.reader.read` is the way in."""
