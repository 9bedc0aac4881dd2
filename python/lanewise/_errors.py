"""The exceptions. The extension raises each for the C++ one of the same name."""


class Error(RuntimeError):
    """The base of Lanewise's exceptions."""


class UsageError(Error, TypeError, ValueError):
    """An unknown name, a wrong argument, or an impossible shape or size."""


class CompileError(Error):
    """The source does not compile. The message holds the diagnostics."""


class DeviceError(Error):
    """A kernel crashed or failed an assertion, or the device is missing or out of memory."""


class CheckError(DeviceError):
    """The checked mode found a fault in a kernel."""


class InternalError(Error):
    """A fault in Lanewise itself."""


for _each in (Error, UsageError, CompileError, DeviceError, CheckError, InternalError):
    _each.__module__ = "lanewise"  # as tracebacks show it
