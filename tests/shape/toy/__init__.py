"""A vendor whose GPU is the host's processor, and whose images are preprocessed text."""

NAME = "toy"
