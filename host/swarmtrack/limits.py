"""The most that the tools accept. docs/limits.md lists them for users."""

MAX_NODES = 10_000
MAX_TAG = 65_535
MAX_ROOMS = 200
MAX_DOORS = 1000
MAX_ROOM_CORNERS = 100
MAX_FLOOR = 200  # up or down
MAX_SITE_FILE_BYTES = 1 << 20
MAX_SITE_FILE_LINES = 50_000
MAX_NODE_FILE_BYTES = 4 << 20
MAX_NODE_FILE_LINES = 25_000
MAX_RECORDING_FILE_BYTES = 256 << 20
MAX_RECORDING_FILE_LINES = 5_000_000
MAX_LINE_CHARACTERS = 65_536
MAX_NAME_CHARACTERS = 100
MAX_KEY_DEPTH = 16
MAX_TITLE_LINES = 50
MAX_COORDINATE_M = 1e8
MAX_RECORDING_S = 31 * 86_400
MAX_SWEEP_CASES = 20_000
MAX_SWEEP_RUNS = 2_000_000
MAX_TARGETS = 1000  # in an emulated run
MAX_SIMULATED_READINGS = 20_000_000
MAX_SIMULATED_PLACES = 20_000_000  # targets times periods
MAX_FREE_PLACES = 2_000_000  # of paths with `free_s` or `meet_within_m`, which are drawn and held whole
MAX_READINGS_A_PERIOD = 250_000  # a run is simulated in spans of whole periods, each with about so many
