"""Times the service beside a floor measured in the same run. See docs/speed.md."""
