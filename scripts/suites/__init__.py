"""The parts of scripts/library_suites.py."""
