from offload.stages.hints import Hints


class ToyHints(Hints):
    def for_compile(self, printed, argv, is_portable):
        return ["A toy has no warps."] if "warpSize" in printed else []


HINTS = ToyHints()
