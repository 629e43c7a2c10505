import re

from offload.gpus.rules import Arch, Rules

from . import NAME


class ToyRules(Rules):
    name = NAME
    maker = "Toy"
    prefixes = ("toy",)
    examples = ("toy1",)
    code_format = "txt"
    formats = ("fatbin",)

    def parse(self, word):
        return Arch(word) if re.fullmatch(r"toy\d", word) else None


RULES = ToyRules()
