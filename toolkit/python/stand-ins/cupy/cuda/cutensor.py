from cupy_backends.cuda.libs.cutensor import *  # noqa: F403

available = True
