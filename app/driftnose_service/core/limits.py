"""How much one request may hold. docs/api.md lists these."""

BODY_BYTES = 64 * 2**20
SIGN_IN_BYTES = 2**14  # the limit before authentication
# These bound the cost of parsing, and leave room for the longest trace with a time for each step.
BODY_VALUES = 4_100_000
BODY_LISTS = 2_100_000
BODY_FIELDS = 1_000_000
OBJECT_FIELDS = 64  # more than any call's object has
ITEMS = 10_000  # readings, vectors, labels or ids in one request
TRACES = 1_000
TRACE_VALUES = 2_000_000  # time steps × sensors; 16 sensors for 10 minutes at 100 Hz are 960,000
FEATURES = 4_096
CHANNELS = 512  # columns of a trace
CLASSES = 200
CLASSES_FROM_DEVICES = 100  # so that labels from faulty firmware leave room for the experts'
AMOUNT = 1e18
NAME_LENGTH = 200
NOTE_LENGTH = 2_000
METADATA_BYTES = 16 * 2**10
METADATA_DEPTH = 16
PAGE = 1_000
LARGEST_ID = 2**63 - 1
