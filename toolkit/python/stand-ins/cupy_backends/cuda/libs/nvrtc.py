from cupy.cuda import runtime


def getVersion() -> tuple[int, int]:
    version = runtime.runtimeGetVersion()
    return version // 1000, version % 1000 // 10
