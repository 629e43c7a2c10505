from offload.plan.vendor import Vendor

from .rules import RULES


class Toy(Vendor):
    rules = RULES

    def check(self, arch, others):
        if arch.name == "toy9":
            raise ValueError("toy9 is not made yet.\nWrite toy1.")


VENDOR = Toy
