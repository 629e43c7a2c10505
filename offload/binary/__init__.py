"""Readers of the files that hold GPU code. They know nothing of a build."""
