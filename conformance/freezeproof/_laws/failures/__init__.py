"""The law of faults that go on: failed calls, second faults during recovery, and outages."""
